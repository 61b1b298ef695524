"""Finds vendors' tokens wherever they stand: whole, half typed, or split over lines or literals."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from ctxmode_index.policy.redaction.prefixes import INFIXES, PREFIXES, SHAPES
from ctxmode_index.policy.redaction.values import (
    JUDGED_LENGTH,
    Finder,
    Found,
    Span,
    compiled,
    looks_generated,
    looks_random,
)

LONGEST_HEAD = 60
JUDGED_PIECES = 3
TELLING_PREFIX = 5  # characters: no name begins so by chance

# The next of two literals that make one string, or a line that was continued or wrapped.
_NEXT_PIECE = r"""
    ["'`] [ \t]{0,8}+ (?: \+ | \.\.? | & | \|\| | \\ )?+ \s{0,120}+ (?: \+ [ ]?+ )?+ [bru]? ["'`]
    (?P<literal> [\w.+/=~-]{1,4000}+ ) (?= ["'`\n] | \Z )
  | \\?\n [ \t]{0,80}+ (?: (?:\#|//|\*|>) [ ] )?+
    (?P<line> [\w.+/~-]{1,4000}+ ={0,2}+ ) (?= [\\"'`\n] | [ ](?![=:+|-]) | \Z )
"""
_FIRST_PIECE = rf"[\w.+/=~-]{{0,{JUDGED_LENGTH}}}+ (?={_NEXT_PIECE})"
_WORD = r"""
    (?: [A-Za-z\d]{1,5} | ed25519
      | (?![A-Za-z\d]{20}) (?: [a-z]*+ \d{0,4}+ [a-z]*+ | [A-Z]*+ \d{0,4}+ [A-Z]*+ )
      | (?: [a-z]{2,15}+ | [A-Z]{2,5} )? \d{0,3}+
        (?: [A-Z][a-z]{2,15}+ \d{0,2}+ | To | By | Of | In | Id )++ [A-Z]{0,4}+
    ) (?![A-Za-z\d])
"""
_ROUGHLY_A_TOKEN = r"""
    (?=[\w-]{10}) [\w-]*? (?: \d{3} | [A-Za-z\d]{14} )
  | (?=[\w-]{20}) (?=[\w-]*?[a-z]) [\w-]*?[A-Z]
"""
# As in a string, a URL or a terminal's log. Each ends in a letter or digit that is of no word.
_ESCAPE = r"(?: \\. | %.. | (?: \x1b | \\(?:e|033|x1[bB]|u001[bB]) ) \[ [\d;]*+ [A-Za-z] ) \Z"
LONGEST_ESCAPE = 24
_NAME = rf"(?> [\W_]*+ {_WORD} )*+ [\W_]*+"


def _token(body: str, is_shaped: bool, text: str, prefix: str, hit: int) -> Found:
    before = text[hit - 1 : hit]
    is_within_a_word = before.isalnum() and before.isascii()
    if is_within_a_word and not compiled(_ESCAPE).search(text, max(0, hit - LONGEST_ESCAPE), hit):
        return None
    pattern, start = compiled(body, re.ASCII), hit + len(prefix)
    if end := _end_of_body(pattern, is_shaped, prefix, text, start):
        return chain([(hit, end)], _pieces(text, end), _aws_secret_key(text, prefix, end))
    if not (run := compiled(_FIRST_PIECE, re.ASCII).match(text, start)):
        return None if is_shaped else ()
    pieces = islice(_pieces(text, run.end()), JUDGED_PIECES)
    joined = run[0] + "".join(text[start:end] for start, end in pieces)
    if not _end_of_body(pattern, is_shaped, prefix, joined, 0):
        return ()
    return chain([(hit, run.end())], _pieces(text, run.end()))


def _end_of_body(
    pattern: re.Pattern[str], is_shaped: bool, prefix: str, text: str, start: int
) -> int | None:
    if not is_shaped:
        judged = pattern.match(text, start, start + JUDGED_LENGTH)
        if not judged or not _is_token(prefix, judged[0]):
            return None
    match = pattern.match(text, start)
    return match.end() if match else None


def _pieces(text: str, position: int) -> Iterator[Span]:
    """What seems to continue a token that stops at this offset."""
    while match := compiled(_NEXT_PIECE, re.ASCII).match(text, position):
        if match["line"] and not looks_generated(match["line"]):
            return
        yield match.span("literal" if match["literal"] else "line")
        position = match.end()


def _aws_secret_key(text: str, prefix: str, key_id_end: int) -> Iterator[Span]:
    """A secret key has no prefix, but it tends to follow its id, as an argument or a column."""
    pattern = r"\W{1,40}? ([A-Za-z0-9+/]{40}) (?![A-Za-z0-9+/])"
    if prefix in ("AKIA", "ASIA") and (match := compiled(pattern).match(text, key_id_end)):
        yield match.span(1)


def _is_token(prefix: str, body: str) -> bool:
    if len(prefix) >= TELLING_PREFIX and compiled(_ROUGHLY_A_TOKEN).match(body):
        return True
    # Not `hf_hub_download` or `sk-fading-circle`.
    return not compiled(_NAME, re.ASCII).fullmatch(body) or looks_random(body)


def _infixed(head: str, tail: str, text: str, _: str, hit: int) -> Found:
    pattern = compiled(tail, re.ASCII)
    if not (after := pattern.match(text, hit, hit + JUDGED_LENGTH)):
        return None
    before = compiled(head + r"\Z", re.ASCII).search(text, max(hit - LONGEST_HEAD, 0), hit)
    return [(before.start(), (pattern.match(text, hit) or after).end())] if before else ()


FINDERS: dict[str, Finder] = {
    **{p: partial(_token, body, False) for body, some in PREFIXES.items() for p in some.split()},
    **{p: partial(_token, body, True) for some, body in SHAPES.items() for p in some.split()},
    **{p: partial(_infixed, *parts) for some, parts in INFIXES.items() for p in some.split()},
}
