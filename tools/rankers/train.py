"""Trains rankers on recorded history, and writes their weights into the package. Needs torch."""

import argparse
import multiprocessing
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tools.rankers.examples import EXAMPLES
from tools.rankers.record import load

from ctxmode.context.rank.network import WEIGHTS, as_matrix


class Recipe(NamedTuple):
    widths: tuple[int, int]
    epochs: int
    kept_negatives: float  # the others are dropped, and these weigh more to make up for them
    decay: float
    members: int = 1  # networks that are trained apart and averaged, since each overfits a little


RECIPES = {
    "symbols": Recipe((64, 24), epochs=8, kept_negatives=0.15, decay=0.05, members=3),
    "lines": Recipe((64, 24), epochs=12, kept_negatives=0.15, decay=0.02),
    "chunks": Recipe((48, 16), epochs=8, kept_negatives=0.25, decay=0.3),
}
BATCH = 2048
LEARNING_RATE = 4e-3


class Data(NamedTuple):
    names: list[str]
    features: np.ndarray  # a row for each candidate
    labels: np.ndarray
    weights: np.ndarray


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="+", type=Path, help="files that record.py wrote")
    parser.add_argument("--only", choices=list(RECIPES), action="append")
    parser.add_argument("--without", default="^$", help="a pattern for signals to leave out")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    for ranker in args.only or RECIPES:
        with multiprocessing.get_context("spawn").Pool(maxtasksperchild=1) as pool:
            parts = pool.map(partial(examples_in, ranker), sorted(args.records), chunksize=1)
        np.savez(args.output / f"{ranker}.npz", **fit(parts, RECIPES[ranker], args.without))


def examples_in(ranker: str, record: Path) -> Data:
    rng, share = np.random.default_rng(0), RECIPES[ranker].kept_negatives
    names, columns = [], []
    for moment in load(record):
        for features, labels in EXAMPLES[ranker](moment):
            names = list(features)
            kept = (labels > 0) | ((labels == 0) & (rng.random(len(labels)) < share))
            matrix = as_matrix(features, names, len(labels)).T[kept]
            columns.append((matrix, labels[kept], np.where(labels[kept] > 0, 1, 1 / share)))
    return Data(
        names, *(np.concatenate(each, dtype=np.float32) for each in zip(*columns, strict=True))
    )


def fit(parts: Sequence[Data], recipe: Recipe, without: str) -> dict[str, np.ndarray]:
    features, labels, weights = (np.concatenate([part[n] for part in parts]) for n in (1, 2, 3))
    names = [name for name in parts[0].names if not re.search(without, name)]
    features = features.compress(np.isin(parts[0].names, names), axis=1)
    means, scales = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float) + 0.05
    features -= means
    features /= scales
    data = Data(names, features, labels, weights / weights.mean())
    members = [_fit_member(data, recipe, seed) for seed in range(recipe.members)]
    print(f"{len(names)} signals, {len(labels):,} examples, {int((labels > 0).sum()):,} positive")

    # Side by side, the members are one wider network that gives their mean.
    weights0, biases0, weights1, biases1, weights2, biases2 = zip(*members, strict=True)
    first = np.vstack(weights0) / scales  # with the scaling, so that it takes raw signals
    unlinked = np.zeros_like(weights1[0])
    stored = {
        "means": means,
        "weights0": first,
        "biases0": np.concatenate(biases0) - first @ means,
        "weights1": np.block([[w if w is own else unlinked for w in weights1] for own in weights1]),
        "biases1": np.concatenate(biases1),
        "weights2": np.hstack(weights2) / len(members),
        "biases2": np.mean(biases2, axis=0),
    }
    return {"names": np.array(names)} | {k: v.astype(np.float32) for k, v in stored.items()}


def _fit_member(data: Data, recipe: Recipe, seed: int) -> list[np.ndarray]:
    """The weights and biases of each layer in turn."""
    import torch
    from torch import nn

    torch.manual_seed(seed)
    torch.set_num_threads(1)
    inputs, targets, emphasis = map(torch.from_numpy, data[1:])
    first, second = recipe.widths
    layers = [nn.Linear(len(data.names), first), nn.Linear(first, second), nn.Linear(second, 1)]
    nn.init.constant_(layers[-1].bias, -6)
    model = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    groups = [
        {"params": [layer.weight for layer in layers], "weight_decay": recipe.decay},
        {"params": [layer.bias for layer in layers], "weight_decay": 0},
    ]
    optimiser = torch.optim.AdamW(groups)
    steps = recipe.epochs * -(-len(targets) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    for _ in range(recipe.epochs):
        for batch in torch.randperm(len(targets)).split(BATCH):
            logits = model(inputs[batch])[:, 0]
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits, targets[batch], emphasis[batch]
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return [parameter.detach().numpy() for parameter in model.parameters()]


if __name__ == "__main__":
    main()
