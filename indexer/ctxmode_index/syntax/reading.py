"""From source to structure, by a grammar. Only the parser's own process may call this."""

from bisect import bisect_right

from tree_sitter import Node

from ctxmode_index.syntax.captures import Captures
from ctxmode_index.syntax.grammar import Grammar, stop_row
from ctxmode_index.syntax.languages import Language
from ctxmode_index.syntax.outline import Structure, Symbol
from ctxmode_index.syntax.preambles import Preambles
from ctxmode_index.syntax.repair import repaired_reading
from ctxmode_index.syntax.statements import statements_of
from ctxmode_index.syntax.symbols import symbols_of


def read_structure(source: bytes, language: Language, grammar: Grammar) -> Structure:
    if not source.endswith(b"\n"):
        source += b"\n"  # Kotlin's scanner would look for it for ever after `@Name`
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
