"""One version of one file, as every later stage sees it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ctxmode_index.syntax.languages import Language
from ctxmode_index.syntax.outline import NONE, Outline, Symbol

LONGEST_LINE = 4000  # characters; what lies beyond is data that no prompt has room for
ELLIPSIS = "…"


@dataclass(frozen=True, eq=False)
class Document:
    """Its lines have passed the gate, so credentials are already redacted."""

    path: str
    language: Language
    lines: list[str]
    outline: Outline

    def symbol_at(self, row: int) -> Symbol | None:
        """The innermost symbol that holds the row."""
        holders = (s for s in reversed(self.outline.symbols) if s.start <= row < s.stop)
        return next(holders, None)

    def lineage(self, symbol: Symbol | None) -> Iterator[Symbol]:
        """The symbol, then those that enclose it, from the inside out."""
        while symbol:
            yield symbol
            symbol = None if symbol.parent == NONE else self.outline.symbols[symbol.parent]

    def functions(self) -> Iterator[Symbol]:
        """The functions that no other function encloses. No two share a row."""
        reached = 0
        for symbol in self.outline.symbols:
            if symbol.is_function and symbol.start >= reached:
                reached = symbol.stop
                yield symbol


def split_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if max(map(len, lines)) <= LONGEST_LINE:
        return lines
    return [line[:LONGEST_LINE] + ELLIPSIS * (len(line) > LONGEST_LINE) for line in lines]
