"""Finds the rows at which a long function may be cut without splitting a statement."""

from tree_sitter import Node

from ctxmode_index.syntax.outline import Symbol
from ctxmode_index.syntax.trivia import Trivia

LONG_FUNCTION_ROWS = 20
LONG_STATEMENT_ROWS = 8


def statements_of(
    symbols: list[Symbol],
    nodes: list[Node],
    blocks: frozenset[str],
    trivia: Trivia,
) -> list[int]:
    """The rows at which the statements of long functions start, with their comments."""
    pending: list[Node] = []
    covered = 0
    for symbol, node in zip(symbols, nodes, strict=True):
        is_long = symbol.stop - symbol.start > LONG_FUNCTION_ROWS
        if is_long and symbol.is_function and symbol.stop > covered:
            pending.append(node)
            covered = symbol.stop

    rows: set[int] = set()
    while pending:
        node = pending.pop()
        is_block = node.type in blocks
        for child in node.named_children:
            row, column = child.start_point
            if is_block and not child.is_extra and trivia.starts_row(row, column):
                rows.add(trivia.start_above(row))
            if child.end_point[0] - row >= LONG_STATEMENT_ROWS or child.type in blocks:
                pending.append(child)
    return sorted(rows)
