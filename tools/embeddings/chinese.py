"""Places Chinese words, and Japanese words written in kanji, among the English vectors."""

import re
from pathlib import Path

import torch
from glossary import CHARACTER_WEIGHT
from packages import pinned
from seed import Seed
from teacher import MULTILINGUAL, Teacher
from torch.nn.functional import normalize

DICTIONARY_WORDS = 5000
TEACHER_WORDS = 7000
ENGLISH_WORDS = 12_000
TRANSLATIONS = 4
CROWD = 10
RIVALS = 50
CERTAIN_LEAD = 0.28
TEMPERATURE = 0.04
GUESS_WEIGHT = 0.7  # of the teacher's translation, against the glossary's

_WORD = re.compile("[\u4e00-\u9fff]{1,2}")


def translate(seed: Seed, vectors: torch.Tensor, cache: Path) -> dict[str, torch.Tensor]:
    """Each word's vector is a blend of the English `vectors` that it most likely means."""
    teacher = Teacher(*MULTILINGUAL)
    tokens = [token.lstrip("\u2581") for token in teacher.tokens()]
    known = list(dict.fromkeys(filter(_WORD.fullmatch, tokens)))[:TEACHER_WORDS]
    words = list(dict.fromkeys(_commonest_in_dictionary(cache) + known))

    rows = [row for row, is_english in enumerate(seed.is_english) if is_english][:ENGLISH_WORDS]
    english = [seed.spellings[row] for row in rows]
    similarities = _centred(teacher.encode(words)) @ _centred(teacher.encode(english)).T
    # Some English words are near everything; each is marked down by how crowded it is.
    similarities -= similarities.topk(CROWD, dim=0).values.mean(dim=0) / 2
    best = similarities.topk(TRANSLATIONS)
    shares = (best.values / TEMPERATURE).softmax(dim=1)
    blends = (shares[:, :, None] * vectors[rows][best.indices]).sum(dim=1)

    # A word that the teacher cannot place is about equally near to many, and should weigh little.
    leads = best.values[:, 0] - similarities.topk(RIVALS).values.mean(dim=1)
    blends *= (leads / CERTAIN_LEAD).clamp(max=1).square()[:, None]
    return {
        word: blend * (CHARACTER_WEIGHT if len(word) == 1 else GUESS_WEIGHT)
        for word, blend in zip(words, blends, strict=True)
    }


def _centred(vectors: torch.Tensor) -> torch.Tensor:
    return normalize(vectors - vectors.mean(dim=0))


def _commonest_in_dictionary(cache: Path) -> list[str]:
    (package,) = pinned("words")
    ((_, text),) = package.files(cache, lambda path: path.endswith("/dict.txt"))
    entries = [line.split() for line in text.splitlines()]
    counts = {word: int(count) for word, count, *_ in entries if _WORD.fullmatch(word)}
    return sorted(counts, key=lambda word: -counts[word])[:DICTIONARY_WORDS]
