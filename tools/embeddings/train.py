"""Trains the seed so that a description lands beside its code."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from pairs import Pair
from scipy.sparse import csr_array
from seed import Seed
from torch.nn.functional import cross_entropy, embedding_bag, normalize

from ctxmode_index.search.embedder import COUNT_WEIGHTS
from ctxmode_index.search.terms import count_terms, part_term


@dataclass(frozen=True)
class Recipe:
    epochs: int = 3
    batch: int = 1024
    run: int = 128  # a batch is made of runs from one package, which are the hard negatives
    most_pairs_of_a_package: int = 4000  # in an epoch
    temperature: float = 0.08
    # So often, a term on both sides is hidden from the code, and only synonyms can make the match.
    shared_term_dropout: float = 0.4
    pull_to_seed: float = 5e-4
    offset_rate: float = 3e-3
    weight_rate: float = 1e-2
    projection_rate: float = 1e-3


def train(
    seed: Seed, packages: Sequence[Sequence[Pair]], dimensions: int, recipe: Recipe
) -> torch.Tensor:
    """One vector for each of the seed's stems, as long as the stem is important."""
    pairs = [pair for package in packages for pair in package]
    descriptions = _bags([pair.description for pair in pairs], seed.stems)
    code = _bags([pair.code for pair in pairs], seed.stems)
    batches = list(_batches([len(package) for package in packages], recipe))

    model = _Model(seed, dimensions)
    optimiser = torch.optim.Adam(
        [
            {"params": [model.offsets], "lr": recipe.offset_rate},
            {"params": [model.log_weights], "lr": recipe.weight_rate},
            {"params": [model.projection], "lr": recipe.projection_rate},
        ],
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
    chance = np.random.default_rng(0)
    for batch in batches:
        questions, answers = descriptions[batch], code[batch]
        shared = answers * (questions > 0)
        shared.data *= chance.random(shared.nnz) < recipe.shared_term_dropout
        scores = model.similarities(questions, answers - shared) / recipe.temperature
        right = torch.arange(len(batch))
        loss = cross_entropy(scores, right) + recipe.pull_to_seed * model.drift()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return model.vectors(torch.arange(len(seed.stems))).detach()


class _Model:
    """All stems share the projection, so those that the pairs lack move with their neighbours."""

    def __init__(self, seed: Seed, dimensions: int) -> None:
        self._seed = seed
        self.projection = torch.eye(seed.directions.shape[1], dimensions, requires_grad=True)
        self.offsets = torch.zeros(len(seed.stems), dimensions, requires_grad=True)
        self.log_weights = torch.zeros(len(seed.stems), requires_grad=True)

    def vectors(self, rows: torch.Tensor) -> torch.Tensor:
        projected = normalize(self._seed.directions[rows] @ self.projection)
        weights = self._seed.weights[rows] * self.log_weights[rows].exp()
        return normalize(projected + self.offsets.index_select(0, rows)) * weights[:, None]

    def similarities(self, questions: csr_array, answers: csr_array) -> torch.Tensor:
        used = np.union1d(questions.indices, answers.indices)
        vectors = self.vectors(torch.from_numpy(used).long())
        return _pool(questions[:, used], vectors) @ _pool(answers[:, used], vectors).T

    def drift(self) -> torch.Tensor:
        return self.offsets.square().sum() + self.log_weights.square().sum() / 4


def _pool(bags: csr_array, vectors: torch.Tensor) -> torch.Tensor:
    rows, starts = torch.from_numpy(bags.indices), torch.from_numpy(bags.indptr[:-1])
    weights = torch.from_numpy(bags.data)
    return normalize(embedding_bag(rows, vectors, starts, mode="sum", per_sample_weights=weights))


def _bags(texts: list[str], stems: list[str]) -> csr_array:
    """Texts by stems, holding the weights that the embedder gives to their counts."""
    counts = count_terms(texts, is_code=False)
    terms = np.array([part_term(stem) for stem in stems], np.uint32)
    order = terms.argsort()
    known = np.isin(counts.terms, terms)
    columns = order[terms.searchsorted(counts.terms[known], sorter=order)]
    weights = COUNT_WEIGHTS[counts.counts[known]]
    return csr_array((weights, (counts.texts[known], columns)), shape=(len(texts), len(stems)))


def _batches(sizes: list[int], recipe: Recipe) -> Iterator[list[int]]:
    chance = random.Random(0)
    for _ in range(recipe.epochs):
        runs, first = [], 0
        for size in sizes:
            taken = min(size, recipe.most_pairs_of_a_package)
            numbers = chance.sample(range(first, first + size), taken)
            runs += [numbers[at : at + recipe.run] for at in range(0, taken, recipe.run)]
            first += size
        chance.shuffle(runs)
        epoch = [number for run in runs for number in run]
        for at in range(0, len(epoch) - recipe.batch + 1, recipe.batch):
            yield epoch[at : at + recipe.batch]
