"""Turns the Chinese of a question into the words that English code uses, word by word.

The glossary has the words of programming. The embedding table knows thousands more, each of which
is taken for the glossary's nearest English word, if one is near.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.search.embedder import TABLE_PATH, shipped_table
from ctxmode_index.search.stems import stem

GLOSSARY_PATH = TABLE_PATH.with_name("glossary.txt")
TRADITIONAL_PATH = TABLE_PATH.with_name("traditional.txt")
LONGEST_ENTRY = 6
NEAR = 0.8  # the cosine from which four guesses in five are right

# A run is cut where it costs least. A character that is part of a word outside the glossary should
# not be read alone: 荷包 (a purse) is no package. One that only joins words most often is alone.
JOINER_COST, ENTRY_COST, CHARACTER_COST, IN_TABLE_COST = 9, 10, 11, 19
UNKNOWN_COSTS = {1: 20, 2: 28}  # by length
JOINERS = "的和与或在是了并"

_CHINESE = re.compile("[\u3400-\u9fff]+")
_COMMENT = re.compile("#.*")
_PUNCTUATION = str.maketrans("，、。？！：；（）“”「」", ',,.?!:;()""""')


def in_english(question: str) -> str:
    """The question with each Chinese word replaced by its likeliest meaning, or by nothing."""
    if not _CHINESE.search(question):
        return question

    def translate(run: re.Match[str]) -> str:
        return " ".join(["", *(meanings[0] for meanings in _meanings(run[0])), ""])

    lines = _CHINESE.sub(translate, question).translate(_PUNCTUATION).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines)


def simplified(text: str) -> str:
    """The text with simplified characters in place of traditional ones."""
    return text if text.isascii() else text.translate(_simplifications())


def synonyms(question: str) -> list[list[str]]:
    """The meanings of each word that `in_english` translates, starting with the one it takes."""
    return [list(meanings) for run in _CHINESE.findall(question) for meanings in _meanings(run)]


@cache
def glossary() -> dict[str, str]:
    """Each word's meanings as they are written: with commas between them, and _ for a space."""
    entries = _COMMENT.sub("", GLOSSARY_PATH.read_text(encoding="utf-8")).split()
    pairs = (entry.split("=") for entry in entries)
    return {word: meanings for words, meanings in pairs for word in words.split(",")}


@lru_cache(maxsize=1024)
def _meanings(run: str) -> list[list[str]]:
    entries, words = _simplified_glossary(), _segment(simplified(run))
    found = (entries[word] if word in entries else _guess(word) for word in words)
    return [entry.replace("_", " ").split(",") for entry in found if entry]


def _segment(run: str) -> Iterator[str]:
    """The run's words. Of cuts that cost the same, the one with longer words at the end wins."""
    entries = _simplified_glossary()
    is_in_table = shipped_table().holds(map("".join, pairwise(run)))

    def cost(start: int, end: int) -> float:
        word = run[start:end]
        if word not in entries:
            is_known = len(word) == 2 and is_in_table[start]
            return IN_TABLE_COST if is_known else UNKNOWN_COSTS.get(len(word), np.inf)
        if len(word) == 1:
            return JOINER_COST if word in JOINERS else CHARACTER_COST
        return ENTRY_COST

    best = [(0.0, 0)]  # for each prefix: its cost, and where its last word starts
    for end in range(1, len(run) + 1):
        starts = range(max(0, end - LONGEST_ENTRY), end)
        best.append(min((best[start][0] + cost(start, end), start) for start in starts))
    cuts = [len(run)]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return (run[start:end] for start, end in pairwise(reversed(cuts)))


def _guess(word: str) -> str | None:
    (vector,) = shipped_table().vectors_of([word])
    if len(word) == 1 or not vector.any():  # a character alone has too many senses
        return None
    english, directions = _english_words()
    nearness = directions @ vector
    return english[nearness.argmax()] if nearness.max() > NEAR * np.linalg.norm(vector) else None


@cache
def _english_words() -> tuple[list[str], NDArray[np.float32]]:
    """The glossary's English words, and a unit vector for each."""
    english = sorted(set(re.findall("[a-z]{3,}", " ".join(glossary().values()))))
    vectors = shipped_table().vectors_of(map(stem, english))
    return english, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1)


@cache
def _simplified_glossary() -> dict[str, str]:
    """Its Japanese words share some characters with traditional Chinese."""
    words = simplified(" ".join(glossary())).split()
    return dict(zip(words, glossary().values(), strict=True))


@cache
def _simplifications() -> dict[int, int]:
    pairs = "".join(_COMMENT.sub("", TRADITIONAL_PATH.read_text(encoding="utf-8")).split())
    return str.maketrans(pairs[::2], pairs[1::2])
