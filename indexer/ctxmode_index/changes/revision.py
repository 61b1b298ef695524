"""Outlines an edited text without parsing the definitions that the edit left alone.

In a run of unchanged definitions that stand side by side, all but the first and the last are
blanked, which leaves valid code. If the parser finds those two as they were, the edit has not
reached the ones between, and they are copied from the earlier outline.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ctxmode_index.document import Document, common_ends, indent_of
from ctxmode_index.syntax.outline import NONE, Outline, Structure, Symbol
from ctxmode_index.syntax.parse import outline_from, outline_of, structure_of

SHORT_TEXT = 60  # lines; it is parsed whole


class _Run(NamedTuple):
    """Places in the earlier outline's symbols. Those from `second` to before `last` are copied."""

    first: int
    second: int
    last: int
    rows: range  # theirs, in the earlier version
    shift: int  # how many rows further down they now stand


def revised_outline(text: str, earlier: Document, *, seconds: float) -> Outline:
    """Raises TimeoutError as `outline_of` does."""
    lines, language = text.split("\n"), earlier.language
    is_worthwhile = language.grammar and len(lines) > SHORT_TEXT
    if is_worthwhile and (runs := list(_Runs(earlier, lines).among(NONE))):
        hollow = lines.copy()
        for *_, rows, shift in runs:
            hollow[rows.start + shift : rows.stop + shift] = [""] * len(rows)
        parsed = structure_of("\n".join(hollow), language, seconds)
        if filled := _filled(parsed, runs, earlier.outline):
            return outline_from(filled, lines)
    return outline_of(text, language, seconds=seconds)


class _Runs:
    def __init__(self, earlier: Document, lines: list[str]) -> None:
        self._old, self._new = earlier.lines, lines
        self._symbols = earlier.outline.symbols
        self._notation = earlier.language.notation
        self._import_rows = {row for span in earlier.outline.imports for row in range(*span)}
        self._heads = [symbol.head for symbol in self._symbols]
        self._shifts: list[int | None] = [None] * len(self._old)  # None for a row that is gone
        self._match(range(len(self._old)), range(len(lines)))
        self._children: dict[int, list[int]] = defaultdict(list)
        for place, symbol in enumerate(self._symbols):
            self._children[symbol.parent].append(place)

    def among(self, parent: int) -> Iterator[_Run]:
        groups: list[list[int]] = []
        for place in self._children.get(parent, ()):
            if groups and self._go_together(self._symbols[groups[-1][-1]], self._symbols[place]):
                groups[-1].append(place)
            else:
                groups.append([place])
        for first, *others in groups:
            if len(others) > 1:
                rows = range(self._symbols[others[0]].start, self._symbols[others[-2]].stop)
                yield _Run(first, others[0], others[-1], rows, self._shifts[rows.start] or 0)
            for kept in (first, *others[-1:]):
                yield from self.among(kept)

    def _go_together(self, above: Symbol, below: Symbol) -> bool:
        """Both are unchanged, equally indented, and parted by nothing that opens or closes."""
        shifts, indent = self._shifts[above.start : below.stop], indent_of(self._old[above.head])
        return (
            above.stop <= below.start
            and shifts[0] is not None
            and shifts.count(shifts[0]) == len(shifts)
            and indent == indent_of(self._old[below.head])
            and all(self._is_inert(row, indent) for row in range(above.stop, below.start))
        )

    def _is_inert(self, row: int, indent: int) -> bool:
        code = self._old[row].lstrip()
        if not code or code.startswith(self._notation.line_comment) or row in self._import_rows:
            return True
        return self._notation.indentation_matters and indent_of(self._old[row]) >= indent

    def _match(self, old: range, new: range) -> None:
        """The common ends, and then each side of the definition in the middle of the rest."""
        same = common_ends(self._old[old.start : old.stop], self._new[new.start : new.stop])
        self._shifts[old.start : old.start + same[0]] = [new.start - old.start] * same[0]
        self._shifts[old.stop - same[1] : old.stop] = [new.stop - old.stop] * same[1]
        old, new = (range(rows.start + same[0], rows.stop - same[1]) for rows in (old, new))
        first, stop = (bisect_left(self._heads, row) for row in (old.start + 1, old.stop))
        if stop - first > 2:
            head = self._heads[(first + stop) // 2]
            try:
                row = self._new.index(self._old[head], new.start, new.stop)
            except ValueError:
                return
            if head in old:
                self._match(range(old.start, head), range(new.start, row))
                self._match(range(head, old.stop), range(row, new.stop))


def _filled(parsed: Structure, runs: list[_Run], earlier: Outline) -> Structure | None:
    """None unless both ends of every run were parsed as they had been."""
    statements, earlier_statements = set(parsed.statements), set(earlier.statements)
    places = {_identity(s, 0, statements): n for n, s in enumerate(parsed.symbols)}
    runs_before = {}
    for run in runs:
        first, last = (
            places.get(_identity(earlier.symbols[end], run.shift, earlier_statements))
            for end in (run.first, run.last)
        )
        if first is None or last is None:
            return None
        runs_before[last] = run

    symbols: list[Symbol] = []
    new_places = {NONE: NONE}
    for place, symbol in enumerate(parsed.symbols):
        parent = new_places[symbol.parent]
        if before := runs_before.get(place):
            second, offset = before.second, len(symbols) - before.second
            symbols += [
                _moved(
                    each, before.shift, each.parent + offset if each.parent >= second else parent
                )
                for each in earlier.symbols[second : before.last]
            ]
        new_places[place] = len(symbols)
        symbols.append(_moved(symbol, 0, parent))

    imports = set(parsed.imports)
    for *_, rows, shift in runs:
        start, stop = (bisect_left(earlier.imports, (row,)) for row in (rows.start, rows.stop))
        imports.update((a + shift, b + shift) for a, b in earlier.imports[start:stop])
        start, stop = (bisect_left(earlier.statements, row) for row in (rows.start, rows.stop))
        statements.update(row + shift for row in earlier.statements[start:stop])
    return Structure(symbols, sorted(imports), sorted(statements))


def _identity(symbol: Symbol, shift: int, statements: set[int]) -> tuple[object, ...]:
    rows = symbol.start + shift, symbol.stop + shift
    return symbol.qualified_name, symbol.kind, rows, symbol.start in statements


def _moved(symbol: Symbol, shift: int, parent: int) -> Symbol:
    return Symbol(
        symbol.name,
        symbol.qualified_name,
        symbol.kind,
        parent,
        symbol.start + shift,
        symbol.head + shift,
        symbol.body + shift,
        symbol.stop + shift,
        NONE if symbol.doc == NONE else symbol.doc + shift,
    )
