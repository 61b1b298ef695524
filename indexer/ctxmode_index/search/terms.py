"""Splits text into the terms that BM25 counts and the embedder pools.

A term is a 32-bit hash, so segments need no shared vocabulary. An even term is a *part*: one
stemmed piece of an identifier, or one or two Chinese or Japanese characters. An odd term is a
*name*: a whole identifier, spelled exactly.
"""

import re
import threading
import unicodedata
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

LONGEST_WORD = 80  # longer runs of letters are data, which nobody searches for
REMEMBERED_WORDS = 100_000
REMEMBERED_LINES = 15_000

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUN = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+|\d+")
_SEPARATORS_TO_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else 32 for byte in range(256)
)
_STOP_WORDS = frozenset(
    """an and are as at be been but by do does for from had has have how if in into is it its me
    my of on or our self so that the their them then there these they this those to us was we
    were what when where which while who why will with would you your""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class TermCounts:
    """How often each term occurs in each of several texts, ordered by text and then by term."""

    texts: NDArray[np.uint32]
    terms: NDArray[np.uint32]
    counts: NDArray[np.uint8]


def count_terms(texts: Iterable[str], *, is_code: bool) -> TermCounts:
    """Counts each text's terms. In prose, only words that look like identifiers are names."""
    lookup = (_CODE_WORDS if is_code else _PROSE_WORDS).__getitem__
    packed = [b"".join(map(lookup, words(text))) for text in texts]
    terms = np.frombuffer(b"".join(packed), np.uint32)
    numbers = np.arange(len(packed), dtype=np.uint64) << np.uint64(32)
    keys = np.repeat(numbers, [len(each) // 4 for each in packed]) | terms
    keys, counts = np.unique(keys, return_counts=True)
    return TermCounts(
        (keys >> np.uint64(32)).astype(np.uint32),
        keys.astype(np.uint32),
        np.minimum(counts, 255).astype(np.uint8),
    )


def line_terms(lines: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Every term of some lines of code in reading order, each with the index of its line."""
    packed = list(map(_LINES.__getitem__, lines))
    sizes = np.fromiter(map(len, packed), np.intp, len(packed)) >> 2
    return np.arange(len(packed)).repeat(sizes), np.frombuffer(b"".join(packed), np.uint32)


def words(text: str) -> list[bytes]:
    """The runs of word characters, as UTF-8: several times faster than a regular expression."""
    return text.encode(errors="replace").translate(_SEPARATORS_TO_SPACES).split()


def parts(word: str) -> list[str]:
    """The stemmed pieces of a word: `parseHTTPHeaders` gives parse, http and header."""
    if word.isascii() and len(word) <= LONGEST_WORD:
        return list(filter(None, map(_stem, _PART.findall(word))))
    found: list[str] = []
    for unspaced, spaced in _RUN.findall(unicodedata.normalize("NFKC", word)):
        if unspaced:
            found += [*unspaced, *(unspaced[at : at + 2] for at in range(len(unspaced) - 1))]
        elif len(spaced) <= LONGEST_WORD:
            found += filter(None, map(_stem, _PART.findall(spaced)))
    return found


def part_terms(word: str) -> list[int]:
    """The term of each of a word's `parts`."""
    if word.isascii() and len(word) <= LONGEST_WORD:
        return list(filter(None, map(_piece_term, _PART.findall(word))))
    return list(map(part_term, parts(word)))


def part_term(part: str) -> int:
    return crc32(part.encode()) & ~1


def name_term(name: str) -> int:
    return crc32(name.encode()) | 1


@lru_cache(maxsize=REMEMBERED_WORDS)
def _piece_term(piece: str) -> int:
    return part_term(_stem(piece))  # zero for no part at all


def _stem(piece: str) -> str:
    """The stem of a piece of a word; empty for a stop word or a single letter."""
    piece = piece.casefold()
    if len(piece) < 2 or piece in _STOP_WORDS:
        return ""
    return str(_THIS_THREAD.stemmer.stemWord(piece)) if piece.isascii() else piece


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.stemmer = Stemmer("english", 0)  # it has state


class _Words(dict[bytes, bytes]):
    """Each word's terms, packed, so that a text's terms are one join."""

    def __init__(self, *, all_are_names: bool) -> None:
        self._all_are_names = all_are_names

    def __missing__(self, encoded: bytes) -> bytes:
        word = encoded.decode()
        terms = part_terms(word)
        for _, name in [("", word)] if word.isascii() else _RUN.findall(word):
            is_compound = "_" in name or not (name[1:].islower() and name.isalpha())
            if 1 < len(name) <= LONGEST_WORD and (self._all_are_names or is_compound):
                terms.append(name_term(name))
        if len(self) >= REMEMBERED_WORDS:
            self.clear()
        packed = self[encoded] = array("I", terms).tobytes()
        return packed


class _Lines(dict[str, bytes]):
    """Each line's terms, packed. One keystroke is ranked on much the same lines as the last."""

    def __missing__(self, line: str) -> bytes:
        if len(self) >= REMEMBERED_LINES:
            self.clear()
        packed = self[line] = b"".join(map(_CODE_WORDS.__getitem__, words(line)))
        return packed


_THIS_THREAD = _PerThread()
_LINES = _Lines()
_CODE_WORDS = _Words(all_are_names=True)
_PROSE_WORDS = _Words(all_are_names=False)
