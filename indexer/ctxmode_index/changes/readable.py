"""Commits as a request may know them: less what the policy or its scope keeps out."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, Protocol

from ctxmode_index.document import Document


class ReadableCommit(NamedTuple):
    """A commit that touched at least one file that may be read."""

    id: str
    time: int
    author: str
    # Not yet redacted. None if it also touched another file, which the message may well quote.
    message: str | None
    merged: list[tuple[str, str]]  # the author and message of the last few that it brought in
    files: dict[str, str]  # by today's paths, each with "new", "deleted", "renamed" or nothing
    paths: frozenset[str]  # all the names of those files, then and now
    symbols_in: Callable[[str], list[str]]  # those of a wanted file in which it left lines


class Commits(Protocol):
    """One folder's first-parent commits. Each list has the latest first, and is read lazily."""

    def within(self, allows: Callable[[str], bool]) -> "Commits":
        """The same for a reader who may know of these paths alone."""

    def about(self, is_wanted: Callable[[str], bool]) -> Iterator[ReadableCommit]:
        """Those that touched any of the wanted files."""

    def behind(self, document: Document, rows: Collection[int]) -> Iterator[ReadableCommit]:
        """Those that touched these lines, or what stood in their place."""

    def deleted(self) -> list[str]:
        """The files that HEAD has, and that are gone since."""
