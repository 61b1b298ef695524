"""A number for each of some terms, looked up many at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Terms = NDArray[np.uint32]
Floats = NDArray[np.float64]

MANY_TERMS = 2000


class SparseVector(NamedTuple):
    """A number for each of some terms, which are sorted."""

    terms: Terms  # ascending
    values: Floats

    @classmethod
    def of(
        cls, terms: Terms, weights: Floats | None = None, combine: Any = np.add
    ) -> "SparseVector":
        """The weights of equal terms are combined by a ufunc. Without any, terms are counted."""
        if weights is None:
            unique, counts = np.unique(terms, return_counts=True)
            return cls(unique, counts.astype(float))
        order = terms.argsort()
        terms = terms[order]
        starts = np.flatnonzero(first_of_equals(terms))
        return cls(terms[starts], combine.reduceat(weights[order], starts))

    def at(self, terms: Terms) -> Floats:
        """Zero for a term that it does not have."""
        if not len(self.terms):
            return np.zeros(terms.shape)
        if terms.size > MANY_TERMS > len(self.terms):
            return self._at_many(terms)
        return self._search(terms)

    def _search(self, terms: Terms) -> Floats:
        places = self.terms[:-1].searchsorted(terms)
        found: Floats = self.values[places] * (self.terms[places] == terms)
        return found

    def _at_many(self, terms: Terms) -> Floats:
        """Terms are hashes, so their low bits rule most out, far sooner than a search does."""
        is_held = np.zeros(1 << 16, bool)
        is_held[self.terms.astype(np.uint16)] = True
        found, may_be_held = np.zeros(terms.shape), is_held.take(terms.astype(np.uint16))
        found[may_be_held] = self._search(terms[may_be_held])
        return found


def first_of_equals(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """Marks where each run of equal values starts."""
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return is_first
