"""What a conversation is made of. Times are milliseconds since 1970."""

from typing import Literal, NamedTuple

from ctxmode.conversation.label import Label
from ctxmode.protocol.conversations import USUAL_PRIORITY, Namespace, Role

Standing = Literal["current", "superseded", "forgotten"]
TextSpan = tuple[int, int]


class Message(NamedTuple):
    """One turn of a conversation."""

    number: int  # its place in the conversation, from 1
    role: Role
    text: str
    label: Label
    time: int
    is_partial: bool = False  # an answer that broke off


class Fact(NamedTuple):
    """Something to keep in mind, under a key by which a later value supersedes it."""

    namespace: Namespace
    key: str
    value: str
    label: Label
    time: int
    expires: int | None = None
    priority: float = USUAL_PRIORITY
    is_pinned: bool = False
    role: Role | None = None  # who said it, if it was picked up from a message
    message: int | None = None
    start: int = 0  # where in that message
    stop: int = 0
    standing: Standing = "current"
    task: int = 0
    id: int = 0

    @property
    def name(self) -> tuple[Namespace, str]:
        return self.namespace, self.key

    def has_expired(self, now: int) -> bool:
        return self.expires is not None and self.expires <= now


class Summary(NamedTuple):
    """A stretch of messages in at most 1,000 characters."""

    text: str
    details: tuple[str, ...]  # the names and numbers that the text had no room for
    first: int  # the numbers of the messages that it begins and ends with
    last: int
    level: int  # 0 for one of messages, and one more for each merge
    author: Literal["extract", "model"]


class Head(NamedTuple):
    """A conversation's own row."""

    id: int  # never used again, so it tells a deleted conversation from its namesake
    revision: int  # rises with every change to its messages, facts or task
    task: int
    task_start: int  # how many messages came before the current task
    version: int
    last_label: Label | None  # the mode and scope of its last request
