"""The results of the conversation requests, as docs/conversations.md describes them."""

from typing import Self

from msgspec import Struct

from ctxmode.context.scope import ResolvedScope
from ctxmode.conversation.label import Label
from ctxmode.conversation.records import Fact, Message, Summary
from ctxmode.protocol.answer import iso_time
from ctxmode.protocol.conversations import Namespace, Role
from ctxmode.protocol.request import Mode
from ctxmode.redaction import redact_prose

WITHHELD = "[withheld for as long as a file that it is about is excluded]"


class _Result(Struct, frozen=True, rename="camel"):
    pass


class FactName(_Result, frozen=True):
    """What a fact is filed under."""

    namespace: Namespace
    key: str


class Recorded(_Result, frozen=True):
    """The result of `context/record`."""

    message: int
    facts: list[FactName]  # those that were picked up from it


class Remembered(_Result, frozen=True):
    """The result of `context/remember`."""

    superseded: bool
    evicted: list[FactName]


class Forgotten(_Result, frozen=True):
    """The result of `context/forget`."""

    forgotten: int


class Switched(_Result, frozen=True):
    """The result of `context/switchTask`."""

    context_version: int


class Deleted(_Result, frozen=True):
    """The result of `context/deleteSession`."""

    deleted: bool


class FactEntry(_Result, frozen=True):
    """A fact as it is listed and exported."""

    namespace: Namespace
    key: str
    value: str
    pinned: bool
    priority: float
    paths: list[str]
    role: Role | None
    message: int | None
    changed_at: str
    expires_at: str | None
    superseded: bool

    @classmethod
    def of(cls, fact: Fact, *, is_superseded: bool) -> Self:
        return cls(
            *fact.name,
            fact.value,
            bool(fact.is_pinned),
            fact.priority,
            _paths(fact.label),
            fact.role,
            fact.message,
            iso_time(fact.time),
            iso_time(fact.expires) if fact.expires else None,
            is_superseded,
        )


class Facts(_Result, frozen=True):
    """The result of `context/facts`."""

    facts: list[FactEntry]
    rules: list[str]


class MessageEntry(_Result, frozen=True):
    """A message as it is exported."""

    number: int
    role: Role
    text: str
    paths: list[str]
    mode: Mode
    scope: dict[str, object] | None
    recorded_at: str
    partial: bool

    @classmethod
    def of(cls, message: Message, *, is_withheld: bool) -> Self:
        if is_withheld:
            message = message._replace(text=WITHHELD, label=Label(message.label.mode))
        label = message.label
        return cls(
            *message[:3],
            _paths(label),
            label.mode,
            _scope(label.scope) if label.scope else None,
            iso_time(message.time),
            bool(message.is_partial),
        )


class SummaryEntry(_Result, frozen=True):
    """A summary as it is exported."""

    text: str
    details: tuple[str, ...]
    messages: tuple[int, int]
    level: int
    author: str

    @classmethod
    def of(cls, summary: Summary) -> Self:
        span = summary.first, summary.last
        return cls(summary.text, summary.details, span, summary.level, summary.author)


class Export(_Result, frozen=True):
    """A whole conversation, as `session export` prints it."""

    session_id: str
    context_version: int
    task_start: int
    messages: list[MessageEntry]
    facts: list[FactEntry]
    summaries: list[SummaryEntry]


class SessionEntry(_Result, frozen=True):
    """A conversation as it is listed."""

    session_id: str
    workspace: str
    messages: int
    facts: int
    changed_at: str | None


class Sessions(_Result, frozen=True):
    """The result of `context/sessions`."""

    sessions: list[SessionEntry]


def _paths(label: Label) -> list[str]:
    return sorted(file_key.path for file_key in label.files)


def _scope(scope: ResolvedScope) -> dict[str, object]:
    fields = {
        "workingSet": scope.working_set,
        "definitions": scope.definitions,
        "folders": sorted(scope.folders or ()),
        "paths": sorted(
            redact_prose(each.text) for patterns in scope.includes for each in patterns
        ),
        "exclude": sorted(redact_prose(each.text) for each in scope.excludes),
    }
    return {name: value for name, value in fields.items() if value}
