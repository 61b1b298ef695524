"""Finds definitions by name. The index's tables choose which files are worth opening."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.world import World
from ctxmode_index.search.snapshot import Numbers, Snapshot
from ctxmode_index.search.tables import FileColumn, SymbolColumn, prefix_term
from ctxmode_index.syntax.outline import Symbol
from ctxmode_index.syntax.terms import name_term, part_terms

MOST_SYMBOLS = 100
_QUALIFIER = re.compile(r"\.|::|#")
_SEPARATOR = re.compile(r"[\s_-]+")


class Definition(NamedTuple):
    uri: str
    path: str
    symbol: Symbol
    line: str  # the one that names it


def find_symbols(world: World, query: str) -> list[Definition]:
    """The best first. `Cart.to` looks among a type's members, and no query in the open files."""
    snapshot = Snapshot(world.parts)
    *owners, name = _QUALIFIER.split(query.encode(errors="replace").decode().strip())
    owner = owners[-1] if owners else ""
    if owner or name:
        numbers: Iterable[int] = _candidates(snapshot, owner, name)
    else:
        files = (file for file in map(snapshot.find, world.open_files) if file is not None)
        numbers = (number for file in files for number in snapshot.symbols.of(file))
    wanted, pieces = _folded(name), _SEPARATOR.split(name.casefold())

    def matching() -> Iterator[Definition]:
        for number in numbers:
            file, index = snapshot.symbols.locate(number)
            document = snapshot.document(file)
            symbol = document.outline.symbols[index]
            if all(piece in _folded(symbol.name) for piece in pieces):
                uri = world.uri_of(snapshot.place(file))
                yield Definition(uri, document.path, symbol, document.lines[symbol.head])

    def rank(found: Definition) -> tuple[bool, ...]:
        folded = _folded(found.symbol.name)
        return found.symbol.name != name, folded != wanted, not folded.startswith(wanted)

    return sorted(islice(matching(), MOST_SYMBOLS), key=rank)


def _candidates(snapshot: Snapshot, owner: str, name: str) -> Iterable[int]:
    """The name's last word may be half typed, so that its beginning has to vouch for it."""
    numbers: Numbers = np.flatnonzero(snapshot.live_files.repeat(snapshot.symbols.counts))
    table = snapshot.symbol_table(numbers)
    words = [(table[:, SymbolColumn.PARTS] == term).any(1) for term in part_terms(name)]
    everything = np.ones(len(numbers), bool)
    has_finished_words = np.logical_and.reduce([everything, *words[:-1]])
    has_all_words = has_finished_words & (words[-1] if words else False)
    is_exact = table[:, SymbolColumn.NAME] == name_term(name)
    begins_alike = table[:, SymbolColumn.PREFIX] == prefix_term(name)
    if owner:
        is_candidate = table[:, SymbolColumn.OWNER] == name_term(owner)
    else:
        is_candidate = has_all_words | (has_finished_words & (begins_alike | (len(words) > 1)))
    is_candidate = (is_candidate | (is_exact & (not owner))) & (
        table[:, SymbolColumn.IS_LOCAL] == 0
    )
    is_test = snapshot.file_table[snapshot.symbols.files_of(numbers), FileColumn.IS_TEST]
    keys = snapshot.order_keys(snapshot.symbols, numbers), is_test, ~begins_alike, ~has_all_words
    order = np.lexsort([key[is_candidate] for key in (*keys, ~is_exact)])
    return map(int, numbers[is_candidate][order])


def _folded(name: str) -> str:
    return _SEPARATOR.sub("", name).casefold()
