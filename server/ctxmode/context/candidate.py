"""What a source offers to the packer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxmode.protocol.request import Source
from ctxmode_index.document import Document
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.search.tables import LONGEST_SIGNATURE
from ctxmode_index.syntax.outline import Symbol

FEWEST_OFFERS, MOST_OFFERS = 12, 1000


class Variant(NamedTuple):
    """One way of showing a candidate, and what showing it so is worth.

    Worth is on one scale for all sources: about the chance that the model needs these lines.
    """

    rows: Sequence[int]
    utility: float


class OldSide(NamedTuple):
    """Marks a candidate whose document is the version that a review compares with."""

    file_key: FileKey
    row_now: int | None  # where its symbol now starts, if it still exists


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    source: Source
    file: int  # in the view's snapshot; negative for a document that is not in it
    document: Document
    # The rows that it is about. Candidates of one file and focus share an item, and those with
    # none share the file's sketch: one heading over several signatures and short passages.
    focus: range | None
    symbol: Symbol | None
    variants: Sequence[Variant]  # from the shortest to the fullest
    score: float
    reason: str
    guarantee: int = 0  # tokens that it may take before any other is weighed
    features: Callable[[], dict[str, float]] = dict  # worked out only to explain an answer
    old_side: OldSide | None = None
    is_outline: bool = False  # it has a focus, and yet is a sketch of that

    @property
    def is_sketch(self) -> bool:
        return self.focus is None or self.is_outline


def offers_for(budget: int, tokens_each: int) -> int:
    """How many candidates a source should offer: rather more than can fit."""
    return min(MOST_OFFERS, max(FEWEST_OFFERS, budget // tokens_each))


def cut(
    variants: Sequence[Variant], rows: range, share: float, *, keep: bool = False
) -> list[Variant]:
    """The forms within the rows, or without them."""
    return [
        Variant([r for r in variant.rows if (r in rows) == keep], variant.utility * share)
        for variant in variants
    ]


def signature_rows(symbols: Iterable[Symbol]) -> list[int]:
    return [row for s in symbols for row in range(s.head, min(s.body, s.head + LONGEST_SIGNATURE))]
