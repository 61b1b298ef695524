"""Redacts the credentials in source text.

A credential gives itself away by its own shape (`credential_tokens`, `credential_keys`,
`credential_connections`) or by the name that it is assigned to (`credential_assignments`). Either
way, one pass finds the keywords and patterns run only there. A finder does bounded work unless it
finds something, and the work is counted: what lies past the limit is dropped, never let through.
"""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ctxmode_index.policy.redaction import assignments, connections, keys, tokens
from ctxmode_index.policy.redaction.values import REDACTED, Finder, Span

UNEXAMINED = "[REDACTED from here on: too many possible credentials to examine]"

MOST_ROUNDS = 4
MOST_STEPS = 300_000  # of one round. A keyword takes one, and so does each part of a credential
STEPS_TO_JUDGE = 10  # for a keyword that a glance cannot dismiss
SCANNED_AT_ONCE = 1 << 16
LONGEST_KEYWORD = 40


def redact(text: str) -> str:
    """Replaces each credential's value by `[REDACTED]`; quotes and line ends stay as they are."""
    # A redaction changes what its neighbours look like, so the result is examined again.
    for _ in range(MOST_ROUNDS):
        before, text = text, _redact_once(text)
        if text == before or text.rstrip("\n").endswith(UNEXAMINED):
            break
    return text


def _redact_once(text: str) -> str:
    spans: list[Span] = []
    steps = 0
    # Apart, since an assigned value may hold a private key's header, whose body is yet to come.
    covered = [0, 0]
    for hit, (keyword, find, is_name) in _hits(text):
        steps += 1
        is_new = hit >= covered[is_name] and (is_name or text.startswith(keyword, hit))
        if is_new and (found := find(text, keyword, hit)) is not None:
            steps += STEPS_TO_JUDGE
            for span in islice(found, MOST_STEPS):
                spans.append(span)
                covered[is_name] = max(covered[is_name], span[1])
                steps += 1
        if steps > MOST_STEPS:
            return _cut_short(text, spans, hit)
    return _replaced(text, spans)


class _Rule(NamedTuple):
    keyword: str
    find: Finder
    is_name: bool  # and so it may be in any case


def _hits(text: str) -> Iterator[tuple[int, _Rule]]:
    automaton, rules = _rules()
    for start in range(0, len(text), SCANNED_AT_ONCE):
        part = text[start : start + SCANNED_AT_ONCE + LONGEST_KEYWORD]
        # One byte a character, since `str.lower` and UTF-8 would both shift the offsets.
        data = part.encode("ascii", "replace").lower()
        for index, hit, _ in automaton.find_matches_as_indexes(data, overlapping=True):
            if hit < SCANNED_AT_ONCE:
                yield start + hit, rules[index]


@cache
def _rules() -> tuple[BytesAhoCorasick, list[_Rule]]:
    shapes = tokens.FINDERS | keys.FINDERS | connections.FINDERS
    rules = [_Rule(*each, is_name=False) for each in shapes.items()]
    rules += [_Rule(*each, is_name=True) for each in assignments.FINDERS.items()]
    keywords = [rule.keyword.lower().encode() for rule in rules]
    return BytesAhoCorasick(keywords, implementation=Implementation.DFA), rules


def _replaced(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return REDACTED.join([*kept, text[position:]]) if kept else text


def _cut_short(text: str, spans: list[Span], hit: int) -> str:
    """A keyword that was not reached may belong to a credential that began before it."""
    end = max(hit - keys.LONGEST_KEY, 0)
    head = _replaced(text[:end], [span for span in spans if span[0] < end])
    return head + UNEXAMINED + "\n" * text.count("\n", end)
