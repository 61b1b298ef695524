"""Turns the definitions that a query found into symbols: their names, owners and rows."""

import re

from tree_sitter import Node

from ctxmode_index.syntax.captures import Captures, Definition
from ctxmode_index.syntax.grammar import stop_row
from ctxmode_index.syntax.outline import FUNCTION_KINDS, NONE, Kind, Symbol
from ctxmode_index.syntax.preambles import Preambles

TYPE_KINDS: frozenset[Kind] = frozenset(
    {"class", "interface", "struct", "enum", "trait", "impl", "type"}
)
VALUE_KINDS: frozenset[Kind] = frozenset({"variable", "field"})
MAX_NAME_LENGTH = 200

_AS_MEMBER: dict[Kind, Kind] = {"function": "method", "variable": "field"}
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)\s*(?:<[^<>]*>|\[[^\[\]]+\])")
_PATH_SEPARATOR = re.compile(r"\s*[.:\\]+\s*(?=[\w~])")
_POINTER_MARKS = re.compile(r"^[*&(]+\s*(?:'\w+\s+)?(?:mut\s+)?(?=\w)")


def symbols_of(
    captures: Captures, preambles: Preambles, source: bytes, lines: list[bytes]
) -> tuple[list[Symbol], list[Node]]:
    """The symbols in source order, and the node of each."""
    symbols: list[Symbol] = []
    nodes: list[Node] = []
    enclosing: list[tuple[int, int, int]] = []  # each one's start byte, end byte and index

    for definition in captures.definitions:
        start_byte, negated_end_byte, _, _, kind, node, name_node, _ = definition
        end_byte = -negated_end_byte
        # Names declared together, as in `int x, y;`, share a node without enclosing each other.
        while enclosing and (
            enclosing[-1][1] < end_byte or enclosing[-1][:2] == (start_byte, end_byte)
        ):
            enclosing.pop()

        name, qualified_name = _names(definition, source)
        parent, first_row = NONE, 0
        if enclosing:
            parent = enclosing[-1][2]
            owner = symbols[parent]
            if owner.kind in TYPE_KINDS:
                kind = _AS_MEMBER.get(kind, kind)
            elif kind in VALUE_KINDS and owner.kind != "module":
                continue
            qualified_name = f"{owner.qualified_name}.{qualified_name}"
            first_row = owner.head

        name_row = name_node.start_point[0]
        outermost = captures.wrappers.get(start_byte, node)
        head = max(preambles.code_from(outermost.start_point[0], name_row), first_row)
        stop = max(stop_row(node), name_row + 1)
        # What stands above a row belongs to the first symbol on it.
        shares_row = bool(symbols) and symbols[-1].head >= head
        start = head if shares_row else min(outermost.start_point[0], head)
        if not shares_row:
            start = max(preambles.start_above(start), first_row)

        doc = NONE
        if body_node := _body_of(definition):
            body, column = body_node.start_point
            if lines[body][:column].strip():
                body += 1
            else:
                body = preambles.code_stop_above(body, head + 1)
            if docstring := captures.docstrings.get(body_node.start_byte):
                doc = preambles.first_words(docstring)
        else:
            body = stop if kind in FUNCTION_KINDS else name_row + 1
        if doc == NONE and start < head:
            doc = preambles.first_comment_words(start, head)
        body = min(max(body, head + 1), stop)

        enclosing.append((start_byte, end_byte, len(symbols)))
        symbols.append(Symbol(name, qualified_name, kind, parent, start, head, body, stop, doc))
        nodes.append(node)
    return symbols, nodes


def _body_of(definition: Definition) -> Node | None:
    if captured := definition.parts.get("body"):
        return captured[0]
    return definition.node.child_by_field_name("body")


def _names(definition: Definition, source: bytes) -> tuple[str, str]:
    """A definition's name, bare and with the owners that it spells out itself."""
    name = _text(definition.name, source)
    if "title" in definition.parts:
        name = " ".join(name.strip("\"'`").split()) or name
        return name, name
    if owners := definition.parts.get("owner"):
        path = [*_path(_text(owners[0], source)), *_path(name)]
    elif name.isidentifier():
        return name, name
    else:
        path = _path(name)
    return path[-1], ".".join(path)


def _path(written: str) -> list[str]:
    """`&mut store::Stack<T>` gives `store` and `Stack`."""
    plain, removed = _POINTER_MARKS.sub("", " ".join(written.split())), 1
    while removed:
        plain, removed = _TYPE_ARGUMENTS.subn("", plain)
    return [part for part in _PATH_SEPARATOR.split(plain) if part] or [written]


def _text(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")[:MAX_NAME_LENGTH]
