"""Compares two versions of a file piece by piece.

A piece is a function, or one line outside every function. Matching whole functions by their text
means that moving one changes nothing, and that no edit is ever charged to a neighbour, as it can
be by a line diff that has two equal braces to choose from.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from ctxmode_index.document import Document, common_ends
from ctxmode_index.syntax.outline import Symbol

NEW = -1
NAME_SHIFT = 32


class Piece(NamedTuple):
    """A function, or one line outside every function."""

    rows: range
    fingerprint: int  # a hash of its name, then NAME_SHIFT bits that hash its text
    qualified_name: str

    def reads_as(self, lines: list[str]) -> bool:
        return self.fingerprint % (1 << NAME_SHIFT) == _hash_of(lines)


class Comparison(NamedTuple):
    """How a version differs from the one before."""

    origins: list[int]  # each row's row in the old version, or NEW
    changed: list[tuple[Piece, list[int]]]  # each with the rows at which it differs


def compare(new: Document, old: Document | None) -> Comparison:
    lines, old_lines = new.comparable_lines, old.comparable_lines if old else []
    prefix, suffix = common_ends(lines, old_lines)
    middle = range(prefix, len(lines) - suffix)
    old_middle = range(prefix, len(old_lines) - suffix)
    origins = [*range(prefix), *[NEW] * len(middle), *range(old_middle.stop, len(old_lines))]

    functions, old_functions = new.derived(_functions), old.derived(_functions) if old else []
    twins = _twins(functions, old_functions)
    for function, twin in twins.items():
        origins[function.rows.start : function.rows.stop] = twin.rows
    # Far from the edit, a function without a twin was only parsed differently.
    edited = [
        function
        for function in functions
        if function.rows.start < middle.stop
        and function.rows.stop >= middle.start
        and function not in twins
    ]
    loose = [row for row in _loose_rows(middle, functions) if lines[row].strip()]

    spare: dict[str, deque[int]] = defaultdict(deque)
    matched = set(twins.values())
    replaced = (f.rows for f in old_functions if f not in matched)
    for row in chain(_loose_rows(old_middle, old_functions), *replaced):
        if row in old_middle:
            spare[old_lines[row]].append(row)
    for row in chain(loose, *(function.rows for function in edited)):
        if origins[row] == NEW and (rows := spare.get(lines[row])):
            origins[row] = rows.popleft()

    changed = [(function, _differing_rows(function.rows, origins)) for function in edited]
    changed += [(_piece(new, range(r, r + 1)), [r]) for r in loose if origins[r] == NEW]
    return Comparison(origins, changed)


def _functions(document: Document) -> list[Piece]:
    return [_piece(document, range(f.start, f.stop), f) for f in document.functions()]


def _piece(document: Document, rows: range, function: Symbol | None = None) -> Piece:
    name, qualified_name = (function.name, function.qualified_name) if function else ("", "")
    text_hash = _hash_of(document.comparable_lines[rows.start : rows.stop])
    return Piece(rows, crc32(name.encode()) << NAME_SHIFT | text_hash, qualified_name)


def _hash_of(lines: list[str]) -> int:
    return crc32("\n".join(lines).encode())


def _twins(new: list[Piece], old: list[Piece]) -> dict[Piece, Piece]:
    """Pairs of functions with the same text: under the same owner if possible, else under any."""
    by_text: dict[int, list[Piece]] = defaultdict(list)
    for function in old:
        by_text[function.fingerprint].append(function)
    twins = {}
    for needs_same_name in (True, False):
        for function in new:
            for other in by_text.get(function.fingerprint, ()):
                if other.qualified_name == function.qualified_name or not needs_same_name:
                    twins[function] = other
                    by_text[function.fingerprint].remove(other)
                    break
        new = [function for function in new if function not in twins]
    return twins


def _loose_rows(rows: range, functions: list[Piece]) -> Iterator[int]:
    reached = rows.start
    for function in functions:
        if function.rows.stop > reached and function.rows.start < rows.stop:
            yield from range(reached, function.rows.start)
            reached = function.rows.stop
    yield from range(reached, rows.stop)


def _differing_rows(rows: range, origins: list[int]) -> list[int]:
    """The new rows; or where lines only went or moved, the rows that now have new neighbours."""
    return (
        [row for row in rows if origins[row] == NEW]
        or [row for row in rows[1:] if origins[row] != origins[row - 1] + 1]
        or [rows[-1]]
    )
