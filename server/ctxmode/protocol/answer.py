"""The result of `context/assemble`, as docs/protocol.md describes it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal, TypedDict

from msgspec import Struct

from ctxmode.protocol.request import Range, Source
from ctxmode_index.changes.timeline import State

_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_MILLISECOND = 253_402_300_799_999  # of the year 9999; git takes any number for a date


class Item(Struct, frozen=True, rename="camel", omit_defaults=True):
    source: Source
    path: str
    uri: str
    range: Range
    symbol: str | None
    text: str
    tokens: int
    score: float
    changed_at: str | None
    change: State | None
    reason: str
    side: Literal["old"] | None = (
        None  # its range counts in the version that a review compares with
    )


class MemoryItem(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A fact, a summary or a message: an item that is in no file."""

    source: Source
    text: str
    tokens: int
    score: float
    reason: str
    changed_at: str | None = None
    role: str | None = None
    messages: tuple[int, int] | None = None  # the first and last that it comes from
    namespace: str | None = None
    key: str | None = None
    pinned: bool = False
    superseded: bool = False


class ChatMessage(TypedDict):
    role: str
    content: str


class Omission(Struct, frozen=True):
    path: str
    symbol: str | None
    reason: str


class Weighing(Struct, frozen=True):
    """How one candidate fared."""

    source: Source
    path: str
    line: int
    symbol: str | None
    score: float
    tokens: int
    outcome: str
    signals: dict[str, float]


class IndexState(Struct, frozen=True):
    complete: bool


class Answer(Struct, frozen=True, rename="camel", omit_defaults=True):
    text: str
    tokens: int
    context_version: int
    index: IndexState
    items: Sequence[Item | MemoryItem]
    omitted: list[Omission]
    explanation: list[Weighing] | None = None
    messages: list[ChatMessage] | None = None


@lru_cache(maxsize=1024)
def iso_time(milliseconds: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=min(milliseconds, _LAST_MILLISECOND))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
