"""A line diff: difflib's, on stretches that are cut to a size at which it is quick.

Long stretches are cut at the lines that both sides have once and in the same order, as in a
patience diff. So the cost grows with the length of the texts, and not with its square.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from operator import ne
from typing import NamedTuple

from ctxmode_index.cancellation import checkpoint
from ctxmode_index.document import common_ends, indent_of

MOST_PAIRS = 10_000  # of lines, in a stretch that difflib is given
MOST_CUTS = 8  # within each other; what is still too long then counts as replaced


class Difference(NamedTuple):
    """Rows of the old text, and those that stand in their place. One side may be empty."""

    old: range
    new: range

    def shifted(self, rows: int) -> "Difference":
        return Difference(*(range(side.start + rows, side.stop + rows) for side in self))


def differences(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    """In order, with at least one equal line between any two."""
    found = list(_within(old, new, Difference(range(len(old)), range(len(new))), MOST_CUTS))
    for at, (gone, come) in enumerate(found):
        if not gone or not come:
            lines, side = (old, 0) if gone else (new, 1)
            first = found[at - 1][side].stop + 1 if at else 0
            stop = found[at + 1][side].start - 1 if at + 1 < len(found) else len(lines)
            found[at] = found[at].shifted(_best_shift(lines, gone or come, range(first, stop)))
    return found


def _within(
    old: Sequence[str], new: Sequence[str], stretch: Difference, cuts: int
) -> Iterator[Difference]:
    these, those = (text[r.start : r.stop] for text, r in zip((old, new), stretch, strict=True))
    prefix, suffix = common_ends(these, those)
    gone, come = (rows[prefix : len(rows) - suffix] for rows in stretch)
    if not gone or not come:
        yield from [Difference(gone, come)] * bool(gone or come)
        return
    checkpoint()
    these, those = old[gone.start : gone.stop], new[come.start : come.stop]
    if len(these) * len(those) <= MOST_PAIRS:
        yield from (Difference(gone[a:b], come[c:d]) for a, b, c, d in _unequal(these, those))
    elif anchors := cuts and _longest_rising(_pairs(these, those)):
        a = c = 0
        for b, d in [*anchors, (len(these), len(those))]:
            if a < b or c < d:
                yield from _within(old, new, Difference(gone[a:b], come[c:d]), cuts - 1)
            a, c = b + 1, d + 1
    else:
        yield Difference(gone, come)


def _unequal(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int, int]]:
    """Lines that were edited in place are told so, unless that takes more: as of swapped values."""
    opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    found = [(a, b, c, d) for tag, a, b, c, d in opcodes if tag != "equal"]
    if len(old) != len(new) or sum(map(ne, old, new)) > sum(b - a for a, b, _, _ in found):
        return found
    runs = groupby(range(len(old)), lambda row: old[row] != new[row])
    edited = (list(rows) for is_edited, rows in runs if is_edited)
    return [(rows[0], rows[-1] + 1, rows[0], rows[-1] + 1) for rows in edited]


def _pairs(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The rows of the lines that each side has once; failing those, of all equal lines in turn."""
    rows: dict[str, deque[int]] = defaultdict(deque)
    for row, line in enumerate(new):
        rows[line].append(row)
    counts = Counter(old)
    unique = [
        (r, rows[line][0]) for r, line in enumerate(old) if counts[line] == 1 == len(rows[line])
    ]
    return unique or [(r, rows[line].popleft()) for r, line in enumerate(old) if rows[line]]


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second rows rise as their first ones do."""
    tops: list[int] = []
    lengths = []
    for _, row in pairs:
        lengths.append(length := bisect_left(tops, row))
        tops[length : length + 1] = [row]
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(tops) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]


def _best_shift(lines: Sequence[str], rows: range, bounds: range) -> int:
    """Where equal lines let a run slide, it starts a paragraph, and as far left as it can."""
    start, stop = rows.start, rows.stop
    while start > bounds.start and lines[start - 1] == lines[stop - 1]:
        start, stop = start - 1, stop - 1
    starts = [start]
    while stop < bounds.stop and lines[start] == lines[stop]:
        start, stop = start + 1, stop + 1
        starts.append(start)

    def awkwardness(row: int) -> tuple[bool, int, int]:
        follows_text = row > 0 and bool(lines[row - 1].strip()) and bool(lines[row].strip())
        return follows_text, indent_of(lines[row]), -row

    return min(starts, key=awkwardness) - rows.start
