"""Splits a lookup's target into the several that it may hold."""

import shlex
from contextlib import suppress


def words_of(target: str) -> list[str]:
    """As a shell splits them, but a backslash is kept: Windows and PHP separate names by it."""
    lexer = shlex.shlex(target, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    with suppress(ValueError):
        return [word for word in lexer if word] or [target]
    return [target]
