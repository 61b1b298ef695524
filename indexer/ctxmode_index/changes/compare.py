"""Compares two versions of a file piece by piece.

A piece is a function, or one line outside every function. Matching whole functions by their text
means that no edit is ever charged to a neighbour, as it can be by a line diff that has two equal
braces to choose from. A piece that has changed places counts as changed.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from zlib import crc32

from ctxmode_index.changes.diff import differences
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
        if function.rows.start <= middle.stop
        and function.rows.stop >= middle.start
        and function not in twins
    ]
    pieces = _pieces(new, middle)
    kept, displaced, bereft = _align(pieces, _pieces(old, old_middle) if old else [])
    loose = [piece for piece in pieces if not piece.qualified_name]
    for piece in loose:
        origins[piece.rows.start] = kept[piece].rows.start if piece in kept else NEW

    spare: dict[str, deque[int]] = defaultdict(deque)
    matched = set(twins.values())
    replaced = (f.rows for f in old_functions if f not in matched)
    taken = {origins[piece.rows.start] for piece in loose}
    for row in chain(_loose_rows(old_middle, old_functions), *replaced):
        if row in old_middle and row not in taken:
            spare[old_lines[row]].append(row)
    for row in chain.from_iterable(piece.rows for piece in (*loose, *edited)):
        if origins[row] == NEW and (rows := spare.get(lines[row])):
            origins[row] = rows.popleft()

    changed = [(function, _differing_rows(function.rows, origins)) for function in edited]
    owners = {symbol.qualified_name for symbol in new.outline.symbols} | {""}
    for piece in pieces:
        row, twin = piece.rows.start, twins.get(piece, piece)
        # Under a class that was renamed, a method has stayed where it was.
        has_new_owner = twin.qualified_name != piece.qualified_name and _owner(twin) in owners
        is_moved = has_new_owner or (piece not in kept and origins[row] in displaced)
        if (is_moved or origins[row] == NEW) and (piece in twins or not piece.qualified_name):
            changed.append((piece, list(piece.rows)))
    if gone := bereft and bereft.difference(origins):
        changed += ((piece, list(piece.rows)) for piece in _neighbours(new, origins, gone))
    return Comparison(origins, changed)


def _pieces(document: Document, rows: range) -> list[Piece]:
    """Those that reach into the rows, in order."""
    functions, lines = document.derived(_functions), document.lines
    found = [f for f in functions if f.rows.start < rows.stop and rows.start < f.rows.stop]
    loose = (row for row in _loose_rows(rows, functions) if lines[row].strip())
    found += (_piece(document, range(row, row + 1)) for row in loose)
    return sorted(found, key=lambda piece: piece.rows.start)


def _align(new: list[Piece], old: list[Piece]) -> tuple[dict[Piece, Piece], set[int], set[int]]:
    """The pieces that have kept their order, each with its old self.

    Then the first rows of the other old pieces, and of those the lines that nothing has replaced.
    """
    found = differences(*([str(piece.fingerprint) for piece in side] for side in (old, new)))
    gone, come = ({at for each in found for at in each[side]} for side in (0, 1))
    kept = zip(
        (piece for at, piece in enumerate(new) if at not in come),
        (piece for at, piece in enumerate(old) if at not in gone),
        strict=True,
    )
    removed = (old[at] for each in found if not each.new for at in each.old)
    bereft = {piece.rows.start for piece in removed if not piece.qualified_name}
    return dict(kept), {old[at].rows.start for at in gone}, bereft


def _neighbours(document: Document, origins: list[int], gone: set[int]) -> Iterator[Piece]:
    """The lines outside functions that stood right next to one that is gone, to stand for it."""
    for row in _loose_rows(range(len(origins)), document.derived(_functions)):
        is_beside = origins[row] != NEW and not gone.isdisjoint(
            (origins[row] - 1, origins[row] + 1)
        )
        if is_beside and document.lines[row].strip():
            yield _piece(document, range(row, row + 1))


def _owner(function: Piece) -> str:
    return function.qualified_name.rpartition(".")[0]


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
        or [rows[0] if _follows_a_gap(rows[0], origins) else rows[-1]]
    )


def _follows_a_gap(row: int, origins: list[int]) -> bool:
    above = origins[row - 1] if row else -1
    return origins[row] != above + 1 and (not row or above != NEW)
