"""Finds the syntax errors in a tree, including those that the parser does not report."""

import re
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node, Tree

from ctxmode_index.languages import Notation
from ctxmode_index.syntax.grammar import stop_row


class ErrorRange(NamedTuple):
    """The rows of one syntax error, and its node."""

    start: int
    stop: int
    node: Node


def errors_in(tree: Tree, source: bytes, notation: Notation) -> list[ErrorRange]:
    root = tree.root_node
    found = _reported_errors(root)
    if notation.indentation_matters:
        found += _false_dedents(root, source)
    if notation.block_comment:
        found += _runaway_comments(root, source, *map(str.encode, notation.block_comment))
    return found


def cost_of(errors: list[ErrorRange]) -> int:
    """Grows with the number of errors and with their rows."""
    return sum(1 + stop - start for start, stop, _ in errors)


def is_repaired(before: list[ErrorRange], after: list[ErrorRange], row: int) -> bool:
    """Whether an edit of `row` removed errors, and left none beside it and no large new one."""
    known = {(start, stop) for start, stop, _ in before}

    def is_harmless(start: int, stop: int) -> bool:
        if start - 1 <= row <= stop:
            return (start, stop) == (row, row + 1)
        return stop - start == 1 or (start, stop) in known

    is_cheaper = cost_of(after) < cost_of(before)
    return is_cheaper and all(is_harmless(start, stop) for start, stop, _ in after)


def _reported_errors(root: Node) -> list[ErrorRange]:
    found: list[ErrorRange] = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error or child.is_error]
        lacks_closer = any(child.is_missing and child.type != ";" for child in faulty)
        if node.is_error or lacks_closer:
            found.append(ErrorRange(node.start_point[0], stop_row(node), node))
        elif not faulty:  # it is, or ends with, a token that the parser made up
            found.append(ErrorRange(node.end_point[0], node.end_point[0] + 1, node))
        pending += reversed(faulty)
    return found


def _false_dedents(root: Node, source: bytes) -> list[ErrorRange]:
    """Finds words typed at column 0, which close every block too early."""
    found: list[ErrorRange] = []
    statements = (child for child in root.named_children if not child.is_extra)
    for stray, following in pairwise(statements):
        column = following.start_point[1]
        if column and not stray.start_point[1]:
            margin = source[following.start_byte - column : following.start_byte]
            if margin.isspace() or margin.endswith((b"  ", b"\t")):
                found.append(ErrorRange(stray.start_point[0], stray.start_point[0] + 1, stray))
    return found


def _runaway_comments(root: Node, source: bytes, opener: bytes, closer: bytes) -> list[ErrorRange]:
    """Finds comments left open, which hide the code up to the end of the next one."""
    found: list[ErrorRange] = []
    # After a space, so that a glob such as "src/*" does not count.
    openings = re.finditer(rb"%s(?<!\S.{%d})" % (re.escape(opener), len(opener)), source)
    for start, following in pairwise([*(each.start() for each in openings), len(source)]):
        if source.find(closer, start, following) >= 0 or source.find(b"\n", start, following) < 0:
            continue
        node = root.named_descendant_for_byte_range(start, start + len(opener))
        if node and node.start_byte == start and "comment" in node.type:
            text = source[start : node.end_byte]
            if text.count(opener) > text.count(closer):
                found.append(ErrorRange(node.start_point[0], stop_row(node), node))
    return found
