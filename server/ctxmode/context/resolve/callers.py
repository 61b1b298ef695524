"""Finds the uses of one function, and tells them from those of its namesakes."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.resolve.expressions import chain_at_end, chains_in
from ctxmode.context.resolve.resolver import CONSTRUCTORS, Resolver
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.document import Document
from ctxmode_index.search import (
    FileColumn,
    FileKey,
    Numbers,
    Searcher,
    SymbolColumn,
    name_term,
    path_key,
)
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


def files_naming(searcher: Searcher, names: Iterable[str]) -> Numbers:
    terms = np.unique(np.array(list(map(name_term, names)), np.uint32))
    return np.unique(searcher.chunks.files_of(searcher.chunk_words.matches(terms).rows))


def has_telling_name(symbol: Symbol) -> bool:
    """A method's name of one word, such as `get` or `__init__`, is shared by too many."""
    return symbol.kind != "method" or bool(re.search(r"[a-z](?:_[a-z]|[A-Z])", symbol.name))


def is_comment(document: Document, row: int) -> bool:
    marks = document.language.notation.line_comment, "/*", "* "
    return document.lines[row].lstrip().startswith(marks) or row in document.derived(_docstrings)


def _docstrings(document: Document) -> set[int]:
    """The rows that begin within triple quotes."""
    quotes = accumulate(line.count('"""') for line in document.lines)
    return {row for row, count in enumerate(quotes, 1) if count % 2}


def _calls_in(
    scoped: ScopedSnapshot, file: int, home: int | None, name: str, owner: str, is_removed: bool
) -> Iterator[CallSite]:
    document, file_key = scoped.searcher.document(file), scoped.searcher.file_key(file)
    lines, outline = document.lines, document.outline
    at_top = Resolver(scoped, file_key, document, 0)
    aliases = [local for local, target in at_top.bindings.names.items() if target.name == name]
    spellings = {name, *aliases}
    called = "" if is_removed else r"(?=\s*[(<,)]|::<)"
    mention = re.compile(rf"\b(?:{'|'.join(map(re.escape, spellings))})\b{called}")
    skipped = {s.head for s in outline.symbols if s.name == name}
    skipped |= set() if is_removed and not owner else outline.import_rows
    rows = sorted({row for each in spellings for row, line in enumerate(lines) if each in line})
    mentions = ((row, mention.search(lines[row])) for row in rows if row not in skipped)
    for row, found in (
        (row, found) for row, found in mentions if found and not is_comment(document, row)
    ):
        checkpoint()
        if all(chain[-1] != found[0] for chain in chains_in(lines[row])) and len(found[0]) > 1:
            continue  # it is in a string
        chain = chain_at_end("\n".join([*lines[max(0, row - 3) : row], lines[row][: found.end()]]))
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
            yield CallSite(file, range(row, _end_of_call(lines, row, found.end())), is_certain)


def _end_of_call(lines: list[str], row: int, column: int) -> int:
    depth = 0
    for stop, line in enumerate(
        [lines[row][column:], *lines[row + 1 : row + LONGEST_CALL]], row + 1
    ):
        depth += line.count("(") - line.count(")")
        if depth <= 0:
            return stop
    return min(len(lines), row + LONGEST_CALL)
