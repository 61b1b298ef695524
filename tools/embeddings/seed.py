"""Chooses the English vocabulary, and gives each stem the teacher's vector and a weight."""

import gzip
import math
import re
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from pairs import Pair
from teacher import ENGLISH, Teacher
from torch.nn.functional import normalize

from ctxmode_index.search.terms import part_term, parts

MOST_STEMS = 36_000
DICTIONARY_REACH = 2  # ranks a dictionary's word above the private jargon of any one package
FORMS_OF_A_STEM = 3
HALF_WEIGHT_SHARE = 0.02  # a stem found in this share of all pairs weighs one half
KEYWORD_SHARE = 0.15
KEYWORDS = Path(__file__).with_name("keywords.txt")
TIKTOKEN_VOCABULARY = Path(__file__).parents[2] / "server/ctxmode/data/cl100k_base.tiktoken.gz"

_FORM = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|(?<!\d)\d{2,3}(?!\d)")
_WHOLE_WORD = re.compile(rb"( [A-Za-z]|[A-Z])[a-z]{2,}")


@dataclass(frozen=True)
class Seed:
    """One row for each stem, the most widely used first."""

    stems: list[str]
    spellings: list[str]  # each stem's commonest form
    is_english: list[bool]  # rather than an abbreviation or a fragment
    directions: torch.Tensor  # unit vectors, centred, along their principal axes in order
    weights: torch.Tensor

    def vectors(self, dimensions: int) -> torch.Tensor:
        return normalize(self.directions[:, :dimensions]) * self.weights[:, None]


def make_seed(packages: Sequence[Sequence[Pair]]) -> Seed:
    teacher = Teacher(*ENGLISH)
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    reach: Counter[str] = Counter()
    for pairs in packages:
        found = Counter(form for pair in pairs for form in _forms(pair))
        stems = {form: stem for form in found for stem in parts(form)}
        for form, stem in stems.items():
            forms[stem][form] += found[form]
        reach.update(set(stems.values()))

    # Ordinary English too: a question's off-topic words must pull it away from all code.
    english = {word for word in teacher.tokens() if word.isascii() and word.isalpha()}
    for word in english | _tiktoken_words():
        for stem in parts(word):
            forms[stem][word] += 1
            reach[stem] = max(reach[stem], DICTIONARY_REACH)

    ranked = sorted(forms, key=lambda stem: (-reach[stem], -forms[stem].total(), stem))
    distinct = {part_term(stem): stem for stem in reversed(ranked)}
    chosen = [stem for stem in ranked if distinct[part_term(stem)] == stem][:MOST_STEMS]
    spellings = [_commonest(forms[stem]) for stem in chosen]

    pair_count = sum(map(len, packages))
    keywords = set(parts(re.sub("#.*", "", KEYWORDS.read_text(encoding="utf-8"))))
    shares = torch.tensor(
        [max(forms[s].total() / pair_count, KEYWORD_SHARE * (s in keywords)) for s in chosen]
    )
    return Seed(
        chosen,
        [each[0][0] for each in spellings],
        [len(each[0][0]) > 2 and each[0][0] in english for each in spellings],
        _along_principal_axes(_average(teacher, spellings)),
        HALF_WEIGHT_SHARE / (HALF_WEIGHT_SHARE + shares),
    )


def _forms(pair: Pair) -> set[str]:
    return {form.lower() for form in _FORM.findall(f"{pair.description} {pair.code}")}


def _tiktoken_words() -> set[str]:
    """The words of trades and languages that the packages miss, such as invoice and println."""
    tokens = map(b64decode, gzip.decompress(TIKTOKEN_VOCABULARY.read_bytes()).split()[::2])
    return {token.decode().strip().lower() for token in tokens if _WHOLE_WORD.fullmatch(token)}


def _commonest(forms: Counter[str]) -> list[tuple[str, int]]:
    return sorted(forms.items(), key=lambda each: (-each[1], len(each[0]), each))[:FORMS_OF_A_STEM]


def _average(teacher: Teacher, spellings: list[list[tuple[str, int]]]) -> torch.Tensor:
    flat = [(row, form, count) for row, forms in enumerate(spellings) for form, count in forms]
    rows, forms, counts = zip(*flat, strict=True)
    weighted = teacher.encode(forms) * torch.tensor([math.sqrt(each) for each in counts])[:, None]
    sums = torch.zeros(len(spellings), weighted.shape[1])
    return normalize(sums.index_add_(0, torch.tensor(rows), weighted))


def _along_principal_axes(vectors: torch.Tensor) -> torch.Tensor:
    """The axes are those of the commoner stems, which are what code is mostly made of."""
    common = vectors[: len(vectors) // 4]
    mean = common.mean(dim=0)
    axes = torch.linalg.svd(common - mean, full_matrices=False).Vh
    return normalize((vectors - mean) @ axes.T)
