"""Patterns with the syntax of .gitignore, which may come from a repository that means harm."""

import re
import warnings
from collections.abc import Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

from pathspec import GitIgnoreSpec

MATCH_SECONDS = 1.0


def glob_spec(lines: Iterable[str], *, ignore_case: bool = False) -> GitIgnoreSpec:
    """Raises ValueError for a malformed line. Matching raises TimeoutError if it is too slow."""
    # With a dozen wildcards `re` can take years. Most workspaces have no globs, and skip this.
    import regex

    try:
        with warnings.catch_warnings(action="ignore"):
            spec = GitIgnoreSpec.from_lines(lines, backend="simple")
        patterns: Any = spec.patterns
        for pattern in (each for each in patterns if each.regex):
            # A file's name may hold a line end.
            compiled = regex.compile(pattern.regex.pattern, regex.S | regex.I * ignore_case)
            pattern.regex = SimpleNamespace(search=partial(compiled.search, timeout=MATCH_SECONDS))
    except (re.error, regex.error) as error:
        raise ValueError(error) from None
    return spec
