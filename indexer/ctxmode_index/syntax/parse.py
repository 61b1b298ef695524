"""From a text to its outline."""

from bisect import bisect_right
from typing import NamedTuple

from tree_sitter import Node

from ctxmode_index.syntax.captures import Captures
from ctxmode_index.syntax.chunks import chunks_of
from ctxmode_index.syntax.grammar import Grammar, stop_row
from ctxmode_index.syntax.hazards import is_hazardous
from ctxmode_index.syntax.languages import MARKDOWN, Language
from ctxmode_index.syntax.markdown import sections_of
from ctxmode_index.syntax.outline import Outline, Symbol
from ctxmode_index.syntax.preambles import Preambles
from ctxmode_index.syntax.repair import repaired_reading
from ctxmode_index.syntax.statements import statements_of
from ctxmode_index.syntax.symbols import symbols_of


class Structure(NamedTuple):
    """What it takes a parser to know."""

    symbols: list[Symbol]
    imports: list[tuple[int, int]]
    statements: list[int]

    def outline(self, lines: list[str]) -> Outline:
        chunks = chunks_of(lines, self.symbols, self.statements)
        return Outline(self.symbols, chunks, self.imports, self.statements)


def outline_of(text: str, language: Language, *, seconds: float) -> Outline:
    """The outline of a text whose lines end in "\\n" alone. Broken code is input, not an error.

    Raises TimeoutError after `seconds`, not counting the first loading of the grammar.
    """
    return structure_of(text, language, seconds).outline(text.split("\n"))


def windows_outline(text: str) -> Outline:
    """An outline of chunks alone, which break at blank lines where they can."""
    return Structure([], [], []).outline(text.split("\n"))


def structure_of(text: str, language: Language, seconds: float) -> Structure:
    if language == MARKDOWN:
        return Structure(sections_of(text.split("\n")), [], [])
    if not language.is_code or is_hazardous(source := text.encode(errors="replace")):
        return Structure([], [], [])

    grammar = Grammar(language, seconds)
    reading = repaired_reading(source, grammar, language.notation)
    captures = Captures(grammar.matches(reading.tree))
    preambles = Preambles(reading.lines, captures.comments, captures.decorators)
    symbols, nodes = symbols_of(captures, preambles, reading.source)
    statements = statements_of(symbols, nodes, frozenset(language.blocks.split()), preambles)
    return Structure(symbols, _imports(captures.imports, symbols, nodes), statements)


def _imports(found: list[Node], symbols: list[Symbol], nodes: list[Node]) -> list[tuple[int, int]]:
    starts: list[int] = []
    ends = [0]  # one ahead of `starts`, for what comes before the first function
    for symbol, node in zip(symbols, nodes, strict=True):
        if symbol.is_function and node.start_byte >= ends[-1]:
            starts.append(node.start_byte)
            ends.append(node.end_byte)
    outside = (
        node for node in found if node.start_byte >= ends[bisect_right(starts, node.start_byte)]
    )
    return sorted({(node.start_point[0], stop_row(node)) for node in outside})
