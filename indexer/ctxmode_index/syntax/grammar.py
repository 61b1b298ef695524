"""Runs tree-sitter: loads a language on first use, parses and queries."""

import warnings
from functools import cache
from importlib import import_module
from pkgutil import get_data

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree

from ctxmode_index.languages import Language

Match = tuple[int, dict[str, list[Node]]]  # the index of a pattern, and its captures

READ_BYTES = 4096
# No useful symbol lies deeper, and a query slows with each level that it enters.
MAX_QUERY_DEPTH = 100


class Grammar:
    """A language's parser and query, used for one text."""

    def __init__(self, language: Language) -> None:
        grammar, self._query = _load(language)
        self._parser = Parser(grammar)
        self.effort = 0  # of all parses so far: unlike time, the same on every run

    def parse(self, source: bytes, edited_tree: Tree | None = None) -> Tree:
        # Progress is reported only for a text that is read through a function.
        def read(offset: int, _point: object) -> bytes:
            return source[offset : offset + READ_BYTES]

        def count_effort(_offset: int, _has_error: bool) -> bool:
            self.effort += 1
            return False

        if edited_tree is None:
            return self._parser.parse(read, progress_callback=count_effort)
        return self._parser.parse(read, edited_tree, progress_callback=count_effort)

    def matches(self, tree: Tree, row: int | None = None) -> list[Match]:
        """The query's matches in the whole tree, or those that touch one row."""
        cursor = QueryCursor(self._query)
        if row is not None:
            cursor.set_point_range((row, 0), (row + 1, 0))
        cursor.set_max_start_depth(MAX_QUERY_DEPTH)
        return cursor.matches(tree.root_node)


def stop_row(node: Node) -> int:
    """The row after a node's last. Some nodes end with their newline, at the next row's start."""
    row, column = node.end_point
    return row + 1 if column else row


@cache
def _load(language: Language) -> tuple[tree_sitter.Language, Query]:
    module, _, function = language.grammar.partition(":")
    with warnings.catch_warnings():
        # Swift's wheel hands over its grammar as an address, which tree-sitter frowns upon.
        warnings.simplefilter("ignore", DeprecationWarning)
        grammar = tree_sitter.Language(getattr(import_module(module), function)())
    names = language.queries.split()
    files = (get_data("ctxmode_index.languages", f"queries/{name}.scm") for name in names)
    return grammar, Query(grammar, b"\n".join(filter(None, files)).decode())
