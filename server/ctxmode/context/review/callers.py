"""The calls of a function as it was before a diff, told from those of its namesakes.

It goes by the function's file and name, since the definition that `resolve.uses` starts from may
be gone.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Spot
from ctxmode.context.resolve.definitions import chain_at, code_lines, files_naming
from ctxmode.context.resolve.resolver import CONSTRUCTORS, Resolver
from ctxmode.context.resolve.uses import name_pattern
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.search import FileColumn, FileKey, SymbolColumn, name_term, path_key
from ctxmode_index.syntax.outline import Symbol

LONGEST_CALL = 20  # lines


class SearchLimits(NamedTuple):
    """How far to look, among source files and again among tests."""

    files: int
    mentions_per_file: int


class CallSite(NamedTuple):
    """The rows of one call, and whether it is surely of the function and not of a namesake."""

    file: int
    rows: range
    is_certain: bool


def calls_of(
    scoped: ScopedSnapshot,
    file_key: FileKey,
    function: Symbol,
    limits: SearchLimits,
    *,
    is_removed: bool = False,
) -> Iterator[CallSite]:
    """The calls of a function, nearest first; or all uses of any definition that was removed."""
    searcher = scoped.searcher
    *_, owner, name = "", *function.qualified_name.rsplit(".", 2)
    if owner and name in (owner, *CONSTRUCTORS) and name != "new":
        name, owner = owner, ""  # it is called by its type's name
    files = files_naming(searcher, [name])
    table = searcher.file_table[files]
    is_far = table[:, FileColumn.FOLDER] != path_key(file_key.path.rpartition("/")[0])
    order = np.lexsort((table[:, FileColumn.ORDER], is_far))
    for is_test in (0, 1):
        is_wanted = (table[:, FileColumn.FAMILY] != 0) & (table[:, FileColumn.IS_TEST] == is_test)
        for file in files[order[is_wanted[order]]][: limits.files].tolist():
            found = _calls_in(scoped, file, searcher.find(file_key), name, owner, is_removed)
            yield from islice(found, limits.mentions_per_file)


def _calls_in(
    scoped: ScopedSnapshot, file: int, home: int | None, name: str, owner: str, is_removed: bool
) -> Iterator[CallSite]:
    document, file_key = scoped.searcher.document(file), scoped.searcher.file_key(file)
    lines, outline = document.lines, document.outline
    at_top = Resolver(scoped, file_key, document, 0)
    aliases = [local for local, target in at_top.bindings.names.items() if target.name == name]
    spellings = {name, *aliases}
    called = "" if is_removed else r"(?=\s*[(<,)]|::<)"
    mention = re.compile(name_pattern(spellings).pattern + called)
    skipped = {s.head for s in outline.symbols if s.name == name}
    skipped |= set() if is_removed and not owner else outline.import_rows
    rows = sorted({row for each in spellings for row, line in enumerate(lines) if each in line})
    for row in (row for row in rows if row not in skipped and mention.search(lines[row])):
        checkpoint()
        code = document.derived(code_lines)
        if not (found := mention.search(code[row])):
            continue
        chain = chain_at(document, Spot(row, *found.span()))
        resolver = at_top.at_row(row)
        meant, is_certain = resolver.meaning(chain)
        if is_removed and not is_certain and not owner:
            is_certain = home in resolver.module_files(chain[:-1])
            meant = meant.where(meant.files < 0) if is_certain else meant
        is_ours = (meant.files == home) & (
            meant.table[:, SymbolColumn.OWNER] == ((owner and name_term(owner)) or 0)
        )
        if (
            is_ours.any()
            or not is_certain
            or (not meant and chain[0] not in resolver.bindings.external)
        ):
            yield CallSite(file, range(row, _end_of_call(code, row, found.end())), is_certain)


def _end_of_call(lines: list[str], row: int, column: int) -> int:
    depth = 0
    for stop, line in enumerate(
        [lines[row][column:], *lines[row + 1 : row + LONGEST_CALL]], row + 1
    ):
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            return stop
    return min(len(lines), row + LONGEST_CALL)
