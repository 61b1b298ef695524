"""Lets long work be cancelled, or paused for more urgent work, between two of its steps."""

from collections.abc import Callable
from contextvars import ContextVar

# Whoever runs a request on a thread sets this there.
on_checkpoint: ContextVar[Callable[[], None]] = ContextVar("on_checkpoint", default=lambda: None)


def checkpoint() -> None:
    """Raises CancelledError if this thread's request was cancelled. It may wait: hold no lock."""
    on_checkpoint.get()()
