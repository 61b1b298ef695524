"""Redacts the credentials in source text.

A credential gives itself away by its own shape (`credential_formats`) or by the name that it is
assigned to (`credential_assignments`). Either way, one pass finds the keywords and patterns run
only there. A finder does bounded work unless it finds something, and what it finds is not
searched again, so the whole is linear.
"""

from collections.abc import Callable, Iterable
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ctxmode_index.workspace import credential_assignments, credential_formats
from ctxmode_index.workspace.credential_values import REDACTED, Span

__all__ = ["REDACTED", "redact"]

MOST_ROUNDS = 4

_Finder = Callable[[str, str, int], Iterable[Span]]


def redact(text: str) -> str:
    """Replaces each credential's value by `[REDACTED]`; quotes and line ends stay as they are."""
    # A redaction changes what its neighbours look like, so the result is examined again.
    for _ in range(MOST_ROUNDS):
        redacted = _redact_once(text)
        if redacted == text:
            break
        text = redacted
    return text


def _redact_once(text: str) -> str:
    # Formats go first: a private key's header must still be there when its body is looked for.
    data = _one_byte_a_character(text)
    redacted = _replace(text, data, credential_formats.KEYWORDS, credential_formats.find)
    if redacted is not text:
        data = _one_byte_a_character(redacted)
    return _replace(
        redacted, data.lower(), credential_assignments.KEYWORDS, credential_assignments.find
    )


def _replace(text: str, data: bytes, keywords: tuple[str, ...], find: _Finder) -> str:
    kept = []
    position = 0
    for index, hit, _ in _automaton(keywords).find_matches_as_indexes(data, overlapping=True):
        if hit < position:
            continue
        for start, end in find(text, keywords[index], hit):
            if start >= position:
                kept.append(text[position:start])
                position = end
    return REDACTED.join([*kept, text[position:]]) if kept else text


def _one_byte_a_character(text: str) -> bytes:
    """Bytes whose offsets are those of `text`, which `str.lower` and UTF-8 would both shift."""
    return text.encode("ascii", "replace")


@cache
def _automaton(keywords: tuple[str, ...]) -> BytesAhoCorasick:
    patterns = [keyword.encode() for keyword in keywords]
    return BytesAhoCorasick(patterns, implementation=Implementation.DFA)
