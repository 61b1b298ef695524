"""An inverted index in five arrays, and BM25 over several of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.syntax.terms import TermCounts

SATURATION = 1.2  # BM25's k1
LENGTH_PENALTY = 0.75  # BM25's b
MOST_ROWS = 1 << 24


class Postings(NamedTuple):
    """The rows that hold `terms[n]` are `rows[offsets[n] : offsets[n + 1]]`."""

    terms: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    rows: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    lengths: NDArray[np.uint32]  # how many terms each row holds

    @classmethod
    def invert(cls, counts: TermCounts, row_count: int) -> "Postings":
        assert row_count <= MOST_ROWS
        # Sorting one packed key is many times faster than sorting three columns by a fourth.
        keys = counts.terms.astype(np.uint64) << np.uint64(32)
        keys |= counts.texts << np.uint32(8) | counts.counts
        keys.sort()
        terms = (keys >> np.uint64(32)).astype(np.uint32)
        starts = np.flatnonzero(np.diff(terms, prepend=~terms[:1]))
        return cls(
            terms[starts],
            np.append(starts, len(keys)),
            keys.astype(np.uint32) >> np.uint32(8),
            keys.astype(np.uint8),
            np.bincount(counts.texts, counts.counts, row_count).astype(np.uint32),
        )

    @classmethod
    def merge(cls, sources: Sequence[tuple["Postings", NDArray[np.bool_]]]) -> "Postings":
        """Keep the marked rows of each source, and number them anew in order."""
        columns, row_count = [], 0
        for postings, keep in sources:
            kept = keep[postings.rows]
            new_rows = (np.cumsum(keep) + (row_count - 1)).astype(np.uint32)
            terms = np.repeat(postings.terms, np.diff(postings.offsets))
            columns.append((new_rows[postings.rows[kept]], terms[kept], postings.counts[kept]))
            row_count += int(keep.sum())
        return cls.invert(TermCounts(*map(np.concatenate, zip(*columns, strict=True))), row_count)


class Matches(NamedTuple):
    """One entry for each time that a row holds a term that was asked for."""

    terms: NDArray[np.intp]  # positions in the terms that were asked for
    rows: NDArray[np.intp]
    counts: NDArray[np.uint8]


@dataclass(frozen=True)
class WordScores:
    scores: NDArray[np.float64]  # for each row
    rarity: NDArray[np.float64]  # for each term that was asked for


class WordIndex:
    """Several segments' postings as one run of rows, of which only the live ones exist.

    Statistics are taken over live rows alone, so a masked row cannot move a score.
    """

    def __init__(self, postings: Sequence[Postings], live: NDArray[np.bool_]) -> None:
        self._postings = postings
        self._live = live
        self._lengths = np.concatenate([np.zeros(0, np.uint32), *(p.lengths for p in postings)])
        self.row_count = int(np.count_nonzero(live))
        self._mean_length = max(1.0, int((self._lengths * live).sum()) / max(1, self.row_count))

    def matches(self, terms: NDArray[np.uint32]) -> Matches:
        found = [Matches(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.uint8))]
        first_row = 0
        for postings in self._postings:
            starts = postings.offsets[postings.terms.searchsorted(terms)]
            sizes = postings.offsets[postings.terms.searchsorted(terms, "right")] - starts
            at = concatenated_ranges(starts, sizes)
            rows = postings.rows[at].astype(np.intp) + first_row
            found.append(Matches(np.arange(len(terms)).repeat(sizes), rows, postings.counts[at]))
            first_row += len(postings.lengths)
        positions, rows, counts = map(np.concatenate, zip(*found, strict=True))
        live = self._live[rows]
        return Matches(positions[live], rows[live], counts[live])

    def bm25(self, terms: NDArray[np.uint32], weights: NDArray[np.float64]) -> WordScores:
        found = self.matches(terms)
        holders = np.bincount(found.terms, minlength=len(terms)).clip(1)
        rarity = np.log1p((self.row_count - holders + 0.5).clip(0) / (holders + 0.5))
        length = self._lengths[found.rows] * (LENGTH_PENALTY / self._mean_length)
        gain = found.counts / (found.counts + SATURATION * (1 - LENGTH_PENALTY + length))
        gain *= (rarity * weights * (SATURATION + 1))[found.terms]
        return WordScores(np.bincount(found.rows, gain, len(self._live)).astype(float), rarity)


def concatenated_ranges(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(start, start + size)` for each pair, end to end."""
    numbers: NDArray[np.int64] = (starts - sizes.cumsum() + sizes).repeat(sizes)
    return numbers + np.arange(len(numbers))
