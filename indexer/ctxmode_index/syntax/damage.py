"""Finds where a tree shows that its text is broken, whether or not the parser says so."""

import re
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node, Tree

from ctxmode_index.syntax.grammar import stop_row
from ctxmode_index.syntax.languages import Notation


class Damage(NamedTuple):
    start: int
    stop: int
    node: Node


def damage_in(tree: Tree, source: bytes, notation: Notation) -> list[Damage]:
    root = tree.root_node
    found = _errors(root)
    if notation.indentation_matters:
        found += _false_dedents(root, source)
    if notation.block_comment:
        found += _runaway_comments(root, source, *map(str.encode, notation.block_comment))
    return found


def weight_of(damage: list[Damage]) -> int:
    return sum(1 + stop - start for start, stop, _ in damage)


def is_cured(before: list[Damage], after: list[Damage], row: int) -> bool:
    """Whether an edit of `row` took damage away, and left none beside it and nothing large anew."""
    known = {(start, stop) for start, stop, _ in before}

    def is_harmless(start: int, stop: int) -> bool:
        if start - 1 <= row <= stop:
            return (start, stop) == (row, row + 1)
        return stop - start == 1 or (start, stop) in known

    is_lighter = weight_of(after) < weight_of(before)
    return is_lighter and all(is_harmless(start, stop) for start, stop, _ in after)


def _errors(root: Node) -> list[Damage]:
    found: list[Damage] = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error or child.is_error]
        lacks_closer = any(child.is_missing and child.type != ";" for child in faulty)
        if node.is_error or lacks_closer:
            found.append(Damage(node.start_point[0], stop_row(node), node))
        elif not faulty:  # it is, or ends with, a token that the parser made up
            found.append(Damage(node.end_point[0], node.end_point[0] + 1, node))
        pending += reversed(faulty)
    return found


def _false_dedents(root: Node, source: bytes) -> list[Damage]:
    """Words typed at column 0 close every block, and what follows lands at the top level."""
    found: list[Damage] = []
    statements = (child for child in root.named_children if not child.is_extra)
    for stray, following in pairwise(statements):
        column = following.start_point[1]
        if column and not stray.start_point[1]:
            margin = source[following.start_byte - column : following.start_byte]
            if margin.isspace() or margin.endswith((b"  ", b"\t")):
                found.append(Damage(stray.start_point[0], stray.start_point[0] + 1, stray))
    return found


def _runaway_comments(root: Node, source: bytes, opener: bytes, closer: bytes) -> list[Damage]:
    """A comment left open ends with the next one, or with the text, and hides the code between."""
    found: list[Damage] = []
    # After a space, so that a glob such as "src/*" does not count.
    openings = re.finditer(rb"%s(?<!\S.{%d})" % (re.escape(opener), len(opener)), source)
    for start, following in pairwise([*(each.start() for each in openings), len(source)]):
        if source.find(closer, start, following) >= 0 or source.find(b"\n", start, following) < 0:
            continue
        node = root.named_descendant_for_byte_range(start, start + len(opener))
        if node and node.start_byte == start and "comment" in node.type:
            text = source[start : node.end_byte]
            if text.count(opener) > text.count(closer):
                found.append(Damage(node.start_point[0], stop_row(node), node))
    return found
