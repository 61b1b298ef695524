"""Patterns with the syntax of .gitignore, which may come from a repository that means harm."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.pattern import RegexMatchResult
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

MATCH_SECONDS = 1.0


def glob_spec(lines: Iterable[str], *, ignore_case: bool = False) -> GitIgnoreSpec:
    """Compiles the lines, or raises ValueError. Matching raises TimeoutError if it is too slow."""
    factory = partial(_TimedPattern, ignore_case=ignore_case)
    with warnings.catch_warnings(action="ignore"):
        return GitIgnoreSpec.from_lines(lines, factory, backend="simple")


class _TimedPattern(GitIgnoreSpecPattern):
    """A pattern that matches with a deadline. With a dozen wildcards, `re` can take years."""

    def __init__(self, line: str, *, ignore_case: bool) -> None:
        import regex  # most workspaces have no globs, and skip this

        flags = regex.S | regex.I * ignore_case  # a file's name may hold a line end
        try:
            super().__init__(line)
            self._timed: Any = self.regex and regex.compile(self.regex.pattern, flags)
        except (re.error, regex.error) as error:
            raise ValueError(error) from None

    def match_file(self, file: str | bytes) -> RegexMatchResult | None:
        match = self._timed and self._timed.search(file, timeout=MATCH_SECONDS)
        return RegexMatchResult(match) if match else None
