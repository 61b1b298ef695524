"""Runs tree-sitter: loads a language on first use, and parses and queries under a deadline."""

import time
import warnings
from functools import cache
from importlib import import_module, resources

import tree_sitter
from tree_sitter import Node, Parser, Query, QueryCursor, Tree

from ctxmode_index.syntax.languages import Language

Match = tuple[int, dict[str, list[Node]]]  # the index of a pattern, and its captures

# A scanner can look far ahead between two reports of progress, but not without asking for text.
READ_BYTES = 4096
# Nothing worth a name lies deeper, and a query slows with each level that it enters.
MAX_QUERY_DEPTH = 100


class Grammar:
    """A language's parser and query for one job on one thread. Raises TimeoutError when late."""

    def __init__(self, language: Language, seconds: float) -> None:
        grammar, self._query = _load(language)
        self._parser = Parser(grammar)
        self._deadline = time.monotonic() + seconds  # loading is no fault of this text
        self.effort = 0  # of all parses so far: unlike time, the same on every run

    def parse(self, source: bytes, edited_tree: Tree | None = None) -> Tree:
        is_parsing = True

        # The tree keeps this, and a query's predicates read through it until they have their text.
        def read(offset: int, _point: object) -> bytes:
            return b"" if is_parsing and self._is_late() else source[offset : offset + READ_BYTES]

        def should_stop(_offset: int, _has_error: bool) -> bool:
            self.effort += 1
            return self._is_late()

        try:
            if edited_tree is None:
                tree = self._parser.parse(read, progress_callback=should_stop)
            else:
                tree = self._parser.parse(read, edited_tree, progress_callback=should_stop)
        except ValueError as stopped:
            self._parser.reset()
            raise TimeoutError("parsing took too long") from stopped
        is_parsing = False
        self._check_deadline()  # a late read ends the text early
        return tree

    def matches(self, tree: Tree) -> list[Match]:
        cursor = QueryCursor(self._query)
        cursor.set_max_start_depth(MAX_QUERY_DEPTH)
        matches = cursor.matches(tree.root_node, progress_callback=lambda _: self._is_late())
        self._check_deadline()
        return matches

    def _check_deadline(self) -> None:
        if self._is_late():
            raise TimeoutError("parsing took too long")

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline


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
    folder = resources.files("ctxmode_index.syntax") / "queries"
    files = (folder / f"{name}.scm" for name in language.queries.split())
    return grammar, Query(grammar, "\n".join(file.read_text("utf-8") for file in files))
