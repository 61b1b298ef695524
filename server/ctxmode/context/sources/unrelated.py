"""The committed part of a working set that has nothing to do with the cursor."""

import re

from ctxmode.context.resolve.definitions import has_telling_name
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.caching import cached_property
from ctxmode_index.document import Document
from ctxmode_index.syntax.outline import Symbol


class UnrelatedCommits:
    """Code is related if its file is open, or if it or the cursor's code names the other.

    In a wider scope all code competes for the room, and so none is set apart.
    """

    def __init__(self, scoped: ScopedSnapshot) -> None:
        self._scoped = scoped
        self._cursor = scoped.cursor if scoped.scope.working_set else None

    def has(self, file: int, rows: range, symbol: Symbol | None) -> bool:
        scoped = self._scoped
        if not self._cursor or file == scoped.cursor_file or file in scoped.open_files:
            return False
        change = scoped.timeline(file).change_in(rows)
        if not change or change.state != "committed":
            return False
        if symbol and has_telling_name(symbol) and symbol.name in self._words_in_sight:
            return False
        return self._own_names.isdisjoint(_words(scoped.searcher.document(file), rows))

    @cached_property
    def _words_in_sight(self) -> set[str]:
        assert self._cursor
        return _words(self._cursor.document, self._cursor.in_sight)

    @cached_property
    def _own_names(self) -> set[str]:
        assert self._cursor
        document = self._cursor.document
        around = document.lineage(document.symbol_at(self._cursor.row))
        return {symbol.name for symbol in around if has_telling_name(symbol)}


def _words(document: Document, rows: range) -> set[str]:
    return set(re.findall(r"\w+", "\n".join(document.lines[rows.start : rows.stop])))
