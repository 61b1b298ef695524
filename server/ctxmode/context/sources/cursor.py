"""The cursor's own lines."""

from collections.abc import Iterator

from ctxmode.context.candidate import Candidate
from ctxmode.context.neighbourhood import selection_alone
from ctxmode.context.sources.base import SourceInput


def candidates(given: SourceInput) -> Iterator[Candidate]:
    if given.neighbourhood:
        yield given.neighbourhood


def selection(given: SourceInput) -> Iterator[Candidate]:
    """The only source of mode `reset`."""
    cursor = given.scoped.cursor
    if cursor and cursor.selected_text.strip() and "cursor" in given.sources:
        yield selection_alone(cursor)
