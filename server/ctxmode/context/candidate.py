"""What a source offers to the packer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxmode.context.request import Source
from ctxmode_index.document import Document
from ctxmode_index.syntax.outline import Symbol

LONGEST_SIGNATURE = 30  # lines


class Form(NamedTuple):
    """One way of showing a candidate, and what showing it so is worth."""

    rows: Sequence[int]
    worth: float


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    source: Source
    file: int
    document: Document
    focus: range  # what it is about. Candidates with one file and focus share an item
    symbol: Symbol | None
    forms: Sequence[Form]  # from the shortest to the fullest
    score: float
    reason: str
    guarantee: float = 0  # the share of the budget that it may take before any other is weighed
    gives_way: bool = False  # it is a sketch, whose lines go to any item that shows them in place


def signature_rows(symbols: Iterable[Symbol]) -> list[int]:
    return [row for s in symbols for row in range(s.head, min(s.body, s.head + LONGEST_SIGNATURE))]
