"""The lines that a question about the history is about."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.sources.commit_questions import Here
from ctxmode_index.search import FileColumn, FileKey, name_term
from ctxmode_index.syntax.outline import Symbol

MOST_NAMESAKES = 200

_SYMBOL = re.compile(r"(?:[\w$]+(?:\.|::|#))*[\w$]+", re.ASCII)
_LINES = re.compile(r"(?P<path>.+):(?P<first>[1-9]\d{0,8})(?:-(?P<last>\d{1,9}))?")


class Passage(NamedTuple):
    """Some lines of one file."""

    file: int
    spans: list[range]  # the one that matters most comes first
    symbol: Symbol | None = None


def at_cursor(scoped: ScopedSnapshot, here: Here) -> list[Passage]:
    """The selection; or the cursor's line, and then the function that it is in."""
    cursor, file = scoped.cursor, scoped.cursor_file
    if not cursor or file is None:
        return []
    spans = [cursor.selected_rows or range(cursor.row, cursor.row + 1)]
    lineage = cursor.document.lineage(cursor.document.symbol_at(cursor.row))
    symbol = next((s for s in lineage if s.is_function or s.head == cursor.row), None)
    if symbol and here == "code" and not cursor.selected_rows:
        spans.append(range(symbol.start, symbol.stop))
    return [Passage(file, spans, symbol)]


def named(scoped: ScopedSnapshot, subject: str) -> list[Passage]:
    """What a symbol or `path:first-last` may mean, the likeliest first."""
    if place := _LINES.fullmatch(subject):
        return _at_lines(scoped, place["path"], int(place["first"]), int(place["last"] or 0))
    return _defined(scoped, subject) if _SYMBOL.fullmatch(subject) else []


def is_called(scoped: ScopedSnapshot, subject: str, file_key: FileKey) -> bool:
    """Whether the subject names this file or a folder over it. It may leave out the first steps."""
    steps = subject.replace("\\", "/").removeprefix("./").strip("/")
    if "/" in subject or "." in subject:
        return f"/{steps}/" in f"/{scoped.label_of(file_key)}/"
    # A plain word is more likely to be a topic than some folder deep down.
    return file_key.path.partition("/")[0] == steps


def files_called(scoped: ScopedSnapshot, subject: str) -> list[int]:
    """The one with the shortest path comes first."""
    searcher = scoped.searcher
    keys = (FileKey(each.folder, p) for each in searcher.readers for p in each.segment.paths)
    called = {key for key in keys if is_called(scoped, subject, key)}
    files = map(searcher.find, sorted(called, key=lambda key: (len(key.path), key)))
    return [file for file in files if file is not None]


def _at_lines(scoped: ScopedSnapshot, path: str, first: int, last: int) -> list[Passage]:
    passages = []
    for file in files_called(scoped, path)[:MOST_NAMESAKES]:
        count = len(scoped.searcher.document(file).lines)
        if rows := range(first - 1, min(max(first, last), count)):
            passages.append(Passage(file, [rows]))
    return passages


def _defined(scoped: ScopedSnapshot, subject: str) -> list[Passage]:
    searcher, steps = scoped.searcher, re.split(r"\.|::|#", subject)
    numbers = searcher.definitions.matches(np.array([name_term(steps[-1])], np.uint32)).rows
    overloads = defaultdict[tuple[int, str], list[Symbol]](list)
    for number in searcher.in_order(searcher.symbols, numbers)[:MOST_NAMESAKES].tolist():
        file, place = searcher.symbols.locate(number)
        document = searcher.document(file)
        symbol, module = document.outline.symbols[place], document.path.rpartition(".")[0]
        whole = f".{module.replace('/', '.')}.{symbol.qualified_name}"
        if whole.endswith(f".{'.'.join(steps)}") and symbol.kind != "heading":
            overloads[file, symbol.qualified_name].append(symbol)
    passages = [
        Passage(file, [range(each.start, each.stop) for each in symbols], symbols[0])
        for (file, _), symbols in overloads.items()
    ]

    def unlikeliness(passage: Passage) -> tuple[bool, bool]:
        is_test = bool(searcher.file_table[passage.file, FileColumn.IS_TEST])
        return is_test, not passage.symbol or passage.symbol.qualified_name != ".".join(steps)

    return sorted(passages, key=unlikeliness)
