"""An inverted index in five arrays, and BM25 over several of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.caching import cached_property
from ctxmode_index.search.sparse import first_of_equals
from ctxmode_index.search.terms import TermCounts

SATURATION = 1.2  # BM25's k1
LENGTH_PENALTY = 0.75  # BM25's b
MOST_ROWS = 1 << 24
_KEY = "<u8"  # a term, a row and a count, from the highest bits down
LONG_RUN = 200  # rows for each term, from which slices are copied faster than rows are picked


class Postings(NamedTuple):
    """The rows that hold `terms[n]` are `rows[offsets[n] : offsets[n + 1]]`."""

    terms: NDArray[np.uint32]
    offsets: NDArray[np.int64]
    rows: NDArray[np.uint32]
    counts: NDArray[np.uint8]
    lengths: NDArray[np.uint32]  # how many terms each row holds

    @classmethod
    def invert(cls, counts: TermCounts, row_count: int) -> "Postings":
        lengths = np.bincount(counts.texts, counts.counts, row_count).astype(np.uint32)
        return cls._sorted(_keys(counts), lengths)

    def ranges(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each term's rows start, and how many there are."""
        if not len(self.terms):
            return np.zeros(len(terms), np.int64), np.zeros(len(terms), np.int64)
        places = self.terms[:-1].searchsorted(terms)
        starts = self.offsets[places]
        return starts, (self.offsets[places + 1] - starts) * (self.terms[places] == terms)

    @classmethod
    def merge(cls, sources: Sequence[tuple["Postings", NDArray[np.bool_]]]) -> "Postings":
        """Keep the marked rows of each source, and number them anew in order."""
        keys = np.empty(sum(len(postings.rows) for postings, _ in sources), _KEY)
        size = row_count = 0
        for postings, keep in sources:
            rows = (np.cumsum(keep) + (row_count - 1)).astype(np.uint32)[postings.rows]
            terms = np.repeat(postings.terms, np.diff(postings.offsets))
            own = _keys(TermCounts(rows, terms, postings.counts))
            own = own if keep.all() else own[keep[postings.rows]]
            keys[size : size + len(own)] = own
            size, row_count = size + len(own), row_count + int(keep.sum())
        lengths = np.concatenate([postings.lengths[keep] for postings, keep in sources])
        return cls._sorted(keys[:size], lengths)

    @classmethod
    def _sorted(cls, keys: NDArray[np.uint64], lengths: NDArray[np.uint32]) -> "Postings":
        assert len(lengths) <= MOST_ROWS
        keys.sort()
        rest, terms = keys.view("<u4").reshape(-1, 2).T
        starts = np.flatnonzero(first_of_equals(terms))
        offsets = np.append(starts, len(keys))
        return cls(terms[starts], offsets, rest >> np.uint32(8), rest.astype(np.uint8), lengths)


def _keys(counts: TermCounts) -> NDArray[np.uint64]:
    """Sorting one packed key is many times faster than sorting three columns by a fourth."""
    halves = np.empty((len(counts.terms), 2), "<u4")
    halves[:, 0], halves[:, 1] = counts.texts << np.uint32(8) | counts.counts, counts.terms
    return halves.view(_KEY).ravel()


class Matches(NamedTuple):
    """One entry for each time that a row holds a term that was asked for."""

    terms: NDArray[np.intp]  # positions in the terms that were asked for
    rows: NDArray[np.intp]
    counts: NDArray[np.uint8]

    def at(self, kept: NDArray[np.intp] | NDArray[np.bool_]) -> "Matches":
        return Matches(self.terms[kept], self.rows[kept], self.counts[kept])


@dataclass(frozen=True)
class Bm25:
    """What each match adds to its row's score, so that terms can be weighed in several ways."""

    matches: Matches
    gains: NDArray[np.float64]
    idf: NDArray[np.float64]  # for each term that was asked for
    row_count: int

    def scores(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        gains = self.gains * weights[self.matches.terms]
        return np.bincount(self.matches.rows, gains, self.row_count).astype(float, copy=False)


class WordIndex:
    """Several segments' postings as one run of rows, of which only the live ones exist.

    Statistics are taken over live rows alone, so a masked row cannot move a score.
    """

    def __init__(self, postings: Sequence[Postings], live: NDArray[np.bool_]) -> None:
        self._postings = postings
        self._live = live
        borders = pairwise(accumulate((len(each.lengths) for each in postings), initial=0))
        self._are_whole = [live[start:stop].all() for start, stop in borders]

    def matches(self, terms: NDArray[np.uint32]) -> Matches:
        empty = np.zeros(0, np.intp)
        found, first_row = [Matches(empty, empty, np.zeros(0, np.uint8))], 0
        for postings, is_whole in zip(self._postings, self._are_whole, strict=True):
            starts, sizes = postings.ranges(terms)
            if total := int(sizes.sum()):
                if total > LONG_RUN * len(terms):
                    runs = list(map(slice, starts.tolist(), (starts + sizes).tolist()))
                    rows = np.concatenate([postings.rows[run] for run in runs])
                    counts = np.concatenate([postings.counts[run] for run in runs])
                else:
                    at = concatenated_ranges(starts, sizes)
                    rows, counts = postings.rows[at], postings.counts[at]
                rows = np.add(rows, first_row, dtype=np.intp)
                found.append(Matches(np.arange(len(terms)).repeat(sizes), rows, counts))
                if not is_whole and not (live := self._live[rows]).all():
                    found[-1] = found[-1].at(live)
            first_row += len(postings.lengths)
        return (
            found[1] if len(found) == 2 else Matches(*map(np.concatenate, zip(*found, strict=True)))
        )

    def bm25(self, terms: NDArray[np.uint32]) -> Bm25:
        found = self.matches(terms)
        holders = np.bincount(found.terms, minlength=len(terms)).clip(1)
        idf = np.log1p((np.count_nonzero(self._live) - holders + 0.5).clip(0) / (holders + 0.5))
        gains = found.counts / (found.counts + self._damping[found.rows])
        gains *= (idf * (SATURATION + 1))[found.terms]
        return Bm25(found, gains, idf, len(self._live))

    @cached_property
    def _damping(self) -> NDArray[np.float64]:
        lengths = np.concatenate([np.zeros(0, np.uint32), *(p.lengths for p in self._postings)])
        mean = max(1.0, int((lengths * self._live).sum()) / max(1, int(self._live.sum())))
        return np.asarray(
            SATURATION * (1 - LENGTH_PENALTY) + lengths * (SATURATION * LENGTH_PENALTY / mean)
        )


def concatenated_ranges(starts: NDArray[np.int64], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """`range(start, start + size)` for each pair, end to end."""
    numbers: NDArray[np.int64] = (starts - sizes.cumsum() + sizes).repeat(sizes)
    return numbers + np.arange(len(numbers))
