"""Finds the functions that one function hands its work to."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.extents import doc_rows
from ctxmode.context.resolve.expressions import chains_in
from ctxmode.context.resolve.resolver import Resolver
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.search import IS_FUNCTION, SymbolColumn, name_term
from ctxmode_index.syntax.outline import Symbol

MOST_LINES, MOST_CALLS = 200, 30
THIN_BODY = 6  # lines of code. Such a function does little but call others
FEW_USERS = 4  # chunks. A function with no more was split off from its caller


class Helper(NamedTuple):
    """A function that is called."""

    file: int
    symbol: Symbol
    does_the_work: bool  # its caller only passes the call on


def helpers_of(scoped: ScopedSnapshot, file: int, function: Symbol) -> Iterator[Helper]:
    """Only calls that surely resolve count. The least used come first."""
    searcher = scoped.searcher
    document = searcher.document(file)
    doc, comment = doc_rows(document, function), document.language.notation.line_comment
    body = (document.lines[r].strip() for r in range(function.body, function.stop) if r not in doc)
    lines = [line for line in islice(body, MOST_LINES) if line[3:] and not line.startswith(comment)]
    code, is_thin = "\n".join(lines), len(lines) <= THIN_BODY
    calls = [chain for chain in dict.fromkeys(chains_in(code)) if f"{chain[-1]}(" in code]
    users = searcher.users_of(np.array([name_term(c[-1]) for c in calls[:MOST_CALLS]], np.uint32))
    resolver = Resolver(scoped, searcher.file_key(file), document, function.stop - 1)
    for at in np.argsort(users, kind="stable").tolist():
        if not is_thin and users[at] > FEW_USERS:
            return
        found, is_certain = resolver.meaning(calls[at])
        found = found.where(IS_FUNCTION[found.table[:, SymbolColumn.KIND]])
        if found and is_certain:
            # Of overloads, the longest is the one that does something.
            longest = found.symbols[found.table[:, SymbolColumn.LENGTH].argmax()]
            home, place = searcher.symbols.locate(int(longest))
            symbol = searcher.document(home).outline.symbols[place]
            if home != file or not function.start <= symbol.start < function.stop:
                yield Helper(home, symbol, is_thin)
