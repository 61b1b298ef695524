"""Redacts the credentials in source text.

A credential gives itself away by its own shape (`tokens`, `keys`), by where it stands
(`connections`, `directives`, `calls`, `sql`) or by the name that it is assigned to (`assignments`).
One pass finds the keywords, and patterns run only there. A finder does bounded work unless it finds
something, and the work is counted: what lies past the limit is dropped, never let through.
"""

from functools import cache
from itertools import islice

from ahocorasick_rs import BytesAhoCorasick, Implementation

from ctxmode_index.policy.redaction import (
    assignments,
    calls,
    connections,
    directives,
    keys,
    sql,
    tokens,
)
from ctxmode_index.policy.redaction.values import REDACTED, Finder, Span

UNEXAMINED = "[REDACTED from here on: too many possible credentials to examine]"

MOST_ROUNDS = 4
MOST_STEPS = 300_000  # of one round. A keyword takes one, and so does each piece of a credential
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
    automaton, rules = _rules()
    for start in range(0, len(text), SCANNED_AT_ONCE):
        chunk = text[start : start + SCANNED_AT_ONCE + LONGEST_KEYWORD]
        # One byte a character, since `str.lower` and UTF-8 would both shift the offsets.
        data = chunk.encode("ascii", "replace").lower()
        for index, offset, _ in automaton.find_matches_as_indexes(data, overlapping=True):
            keyword, find, in_any_case = rules[index]
            hit = start + offset
            steps += 1
            if (
                (in_any_case or text.startswith(keyword, hit))
                and offset < SCANNED_AT_ONCE
                and hit >= covered[in_any_case]
                and (found := find(text, keyword, hit)) is not None
            ):
                steps += STEPS_TO_JUDGE
                for span in islice(found, MOST_STEPS):
                    spans.append(span)
                    covered[in_any_case] = max(covered[in_any_case], span[1])
                    steps += 1
            if steps > MOST_STEPS:
                return _cut_short(text, spans, hit)
    return _replaced(text, spans)


@cache
def _rules() -> tuple[BytesAhoCorasick, list[tuple[str, Finder, bool]]]:
    """The automaton, and for each of its keywords the finder and whether any case will do."""
    exact = tokens.FINDERS | keys.FINDERS | connections.FINDERS | directives.FINDERS
    in_any_case = assignments.FINDERS | calls.FINDERS | sql.FINDERS
    rules = [(*each, False) for each in exact.items()]
    rules += [(*each, True) for each in in_any_case.items()]
    keywords = [keyword.lower().encode() for keyword, _, _ in rules]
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
