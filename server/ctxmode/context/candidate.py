"""What sources offer to the packer: lines of a file, or something from a conversation."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxmode.context.formats.blocks import Block
from ctxmode.protocol.answer import MemoryItem
from ctxmode.protocol.request import Source
from ctxmode_index.document import Document
from ctxmode_index.search import LONGEST_SIGNATURE, FileKey
from ctxmode_index.syntax.outline import Symbol

FEWEST_CANDIDATES, MOST_CANDIDATES = 12, 1000


class Variant(NamedTuple):
    """One way of showing a candidate, from its signature alone up to its whole body.

    Utility is on one scale for all sources: about the chance that the model needs these lines.
    """

    rows: Sequence[int]
    utility: float


class OldSide(NamedTuple):
    """The mark of a candidate whose document is the version that a review compares with."""

    file_key: FileKey
    row_now: int | None  # where its symbol now starts, if it still exists


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """Lines of one file that a source offers, in variants of growing size."""

    source: Source
    file: int  # the searcher's number for it; negative for a document that is not in there
    document: Document
    # The rows that it is about. Candidates of one file and focus share an item, and those with
    # none share the file's listing: one heading over several signatures and short passages.
    focus: range | None
    symbol: Symbol | None
    variants: Sequence[Variant]  # from the shortest to the fullest
    score: float
    reason: str
    guarantee: int = 0  # tokens that it may take before any other is weighed
    features: Callable[[], dict[str, float]] = dict  # worked out only to explain an answer
    guaranteed_share: float = 0  # of the room, on top of those tokens
    old_side: OldSide | None = None
    is_outline: bool = False  # it has a focus, and yet only lists what is in there

    @property
    def is_listing(self) -> bool:
        """Whether it lists lines, which then go to any item that shows them in their place."""
        return self.focus is None or self.is_outline


@dataclass(frozen=True, eq=False)
class Quota:
    """The most tokens that some candidates may take between them."""

    tokens: int


class MemoryVariant(NamedTuple):
    """One wording of a fact, a summary or a message."""

    item: MemoryItem
    title: str  # its heading in the text
    files: Callable[[], Collection[FileKey]] = frozenset  # those that it is about
    is_turn: bool = False  # one of the last messages, which a chat format gives as it was said

    @property
    def block(self) -> Block:
        item = self.item
        role = item.role if self.is_turn else None
        return Block(item.source, None, None, self.title, "", item.text, is_memory=True, role=role)


@dataclass(frozen=True, eq=False)
class MemoryCandidate:
    """Something from a conversation, which gets its first variant that its quotas have room for.

    One with no quota is a pin, and is always taken.
    """

    variants: Callable[[], Iterable[MemoryVariant]]  # the fullest first; few are ever looked at
    quotas: tuple[Quota, ...] = ()
    only_with: "MemoryCandidate | None" = None  # it is passed over unless that one was taken
    only_without: "MemoryCandidate | None" = None


def how_many(budget: int, tokens_each: int) -> int:
    """How many candidates a source should offer: rather more than can fit."""
    return min(MOST_CANDIDATES, max(FEWEST_CANDIDATES, budget // tokens_each))


def cut(
    variants: Sequence[Variant], rows: range, share: float, *, keep: bool = False
) -> list[Variant]:
    """The variants without the rows, or with those alone."""
    return [
        Variant([r for r in variant.rows if (r in rows) == keep], variant.utility * share)
        for variant in variants
    ]


def signature_rows(symbols: Iterable[Symbol]) -> list[int]:
    return [row for s in symbols for row in range(s.head, min(s.body, s.head + LONGEST_SIGNATURE))]
