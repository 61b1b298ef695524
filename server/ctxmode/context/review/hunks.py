"""Chooses the lines of a file's diff to show, under their true headers, and writes them out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ctxmode.context.formats.blocks import gap_before
from ctxmode.context.headers import excerpts, headers_of
from ctxmode.context.review.file_diff import NEW, OLD, FileDiff, line_count
from ctxmode_index.document import ELLIPSIS, Document

NO_LINE_END = "\\ No newline at end of file"
REWRITTEN_SHARE = 0.3  # a function with so much of it new is shown whole, as a short one is
SHORT_LINE = 30  # characters
FEWEST_OF_A_HUNK = 6  # lines; with less room than that, a later hunk is not begun


class DiffLine(NamedTuple):
    """A line of a diff, with the rows that the two sides have reached there. These sort."""

    old: int
    new: int
    mark: str  # "-", "+" or a space

    def row(self, side: int) -> int:
        return self.new if side == NEW else self.old

    @property
    def following(self) -> tuple[int, int]:
        return self.old + (self.mark != "+"), self.new + (self.mark != "-")


class Context(NamedTuple):
    """How much is shown around the changed lines."""

    lines: int = 0
    longest_whole: int = 0  # a changed function of up to so many lines is shown whole


def changed_lines(diff: FileDiff, most: int | None = None) -> list[DiffLine]:
    """The changed lines, or the first so many. A hunk that is cut shows the start of each side."""
    removed, added, lines = set(diff.removed), set(diff.added), list[DiffLine]()
    for old, new in diff.hunks:
        room = diff.size if most is None else most - len(lines)
        gone, come = [row for row in old if row in removed], [row for row in new if row in added]
        if lines and room < min(FEWEST_OF_A_HUNK, len(gone) + len(come)):
            break
        gone = gone[: max(room // 2, room - len(come))]
        lines += (DiffLine(row, new.start, "-") for row in gone)
        lines += (DiffLine(old.stop, row, "+") for row in come[: room - len(gone)])
    return lines


def in_context(diff: FileDiff, changed: list[DiffLine], context: Context) -> list[DiffLine]:
    """The lines in order, with what surrounds them and the headers that they stand under."""
    shown = set(changed)
    if diff.old and diff.new:
        shown.update(_lines_at(diff, _surroundings(diff, diff.new, changed, context), NEW))
        shown.update(_lines_at(diff, _short_gaps(diff.new, shown, context), NEW))
    # A header that one side needs may need another on the other side.
    for side, document in (NEW, diff.new), (OLD, diff.old), (NEW, diff.new):
        if document:
            rows = {line.row(side) for line in shown if line.mark != "+-"[side]}
            own = (line.row(side) for line in changed if line.mark == "-+"[side])
            shown.update(_lines_at(diff, _headers(document, rows, own) - rows, side))
    return sorted(shown)


def written(diff: FileDiff, lines: list[DiffLine], *, is_cut_short: bool) -> str:
    """The diff's text. A gap names the line of the latest version at which it goes on."""
    text, expected = [], lines[0][:2]
    for line in lines:
        if line[:2] != expected:
            text.append(gap_before(line.new if diff.new else line.old))
        document, row = (diff.old, line.old) if line.mark == "-" else (diff.new, line.new)
        assert document
        content = document.lines[row]
        text.append(line.mark + content if content or line.mark != " " else "")
        if row == len(document.lines) - 1 and line.mark != " " and diff.old and diff.new:
            text.append(NO_LINE_END)
        expected = line.following
    return "\n".join(text + [ELLIPSIS] * is_cut_short)


def _surroundings(
    diff: FileDiff, new: Document, changed: list[DiffLine], context: Context
) -> set[int]:
    """Rows near the changes. They stay within a changed function, and bring in no other."""
    rows, added = set[int](), defaultdict[range, float](float)
    told = {
        diff.hunk_at(c.new, NEW) if c.mark == "+" else diff.hunk_at(c.old, OLD) for c in changed
    }
    for hunk in (each.new for each in told) if context.lines else ():
        for edge, step in (hunk.start - 1, -1), (hunk.stop, 1):
            inner = edge - step if hunk else edge
            function = _function_at(new, inner)
            if not hunk and function != _function_at(new, edge - step):
                function = function if diff.old and _is_within_function(diff, edge) else None
            near = []
            for row in range(edge, edge + step * context.lines, step):
                if not 0 <= row < line_count(new) or _function_at(new, row) != function:
                    break
                near.append(row)
            while near and not new.lines[near[-1]].strip():
                near.pop()
            rows.update(near)
            if function:
                added[function] += len(hunk) / 2  # a hunk has two edges
    for function, count in added.items() if context.longest_whole else ():
        if len(function) <= max(context.longest_whole, count / REWRITTEN_SHARE):
            rows.update(function)
    return rows


def _short_gaps(new: Document, lines: Iterable[DiffLine], context: Context) -> Iterator[int]:
    """The rows of gaps that are hardly worth their mark."""
    for above, below in pairwise(sorted(lines)):
        old, start = above.following
        rows = range(start, below.new)
        if below.old - old == len(rows) <= 1 + context.lines:
            characters = sum(len(new.lines[row].strip()) for row in rows)
            yield from rows if characters <= SHORT_LINE * (1 + context.lines) else ()


def _is_within_function(diff: FileDiff, edge: int) -> bool:
    """Whether lines went from the very start or end of the function at a row that has stayed."""
    assert diff.old
    row = next(_lines_at(diff, [edge], NEW)).old
    was = _function_at(diff.old, row) or range(0)
    beside = (next(_lines_at(diff, [each], OLD)) for each in (row - 1, row + 1) if each in was)
    return any(line.mark == "-" for line in beside)


def _function_at(document: Document, row: int) -> range | None:
    """The rows of the outermost function there."""
    functions = [s for s in document.lineage(document.symbol_at(row)) if s.is_function]
    return range(functions[-1].start, functions[-1].stop) if functions else None


def _headers(document: Document, rows: Collection[int], changed: Iterable[int]) -> set[int]:
    # A decorator or a doc comment belongs to the definition below it.
    below = {s.head for row in changed if (s := document.symbol_at(row)) and row < s.head}
    said = below.union(row for row in rows if document.lines[row].strip())
    said |= headers_of(document, rows)
    return set(next(excerpts(document, said, (), set())).rows) if said else said


def _lines_at(diff: FileDiff, rows: Iterable[int], side: int) -> Iterator[DiffLine]:
    for row in rows:
        old, new = hunk = diff.hunk_at(row, side)
        if row in hunk[side]:
            yield DiffLine(old.stop, row, "+") if side else DiffLine(row, new.start, "-")
        else:
            below = row - hunk[side].stop
            yield DiffLine(old.stop + below, new.stop + below, " ")
