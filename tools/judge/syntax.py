"""Which names a file defines and uses: the answer key, made without the product's code."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import tree_sitter_go
import tree_sitter_java
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

GRAMMARS = {
    ".py": Language(tree_sitter_python.language()),
    ".ts": Language(tree_sitter_typescript.language_typescript()),
    ".go": Language(tree_sitter_go.language()),
    ".rs": Language(tree_sitter_rust.language()),
    ".java": Language(tree_sitter_java.language()),
}
FUNCTIONS = {
    "function_definition", "function_declaration", "function_item",
    "method_definition", "method_declaration",
}  # fmt: skip
DEFINITIONS = FUNCTIONS | {
    "class_definition", "class_declaration", "interface_declaration", "enum_declaration",
    "type_alias_declaration", "type_spec", "struct_item", "enum_item", "trait_item", "type_item",
}  # fmt: skip
TEST_PATH = re.compile(
    r"(^|/)(tests?|__tests__|testdata|playground)/|_test\.go$|\.(spec|test)\.ts$"
)


@dataclass(frozen=True)
class Definition:
    name: str
    line: int  # the line that holds the name
    signature_end: int  # inclusive
    start: int
    end: int  # inclusive
    is_function: bool


@dataclass(frozen=True)
class Outline:
    definitions: list[Definition]
    uses: dict[int, list[tuple[int, str]]]  # line -> (byte column, identifier)


def _signature_end(definition: Node, name: Node) -> int:
    parameters = definition.child_by_field_name("parameters")
    return (parameters or name).end_point[0]


@cache
def _outline(suffix: str, text: str) -> Outline:
    tree = Parser(GRAMMARS[suffix]).parse(text.encode())
    found = Outline([], {})
    stack = [tree.root_node]
    while stack:
        node = stack.pop()
        if node.type in DEFINITIONS and (name := node.child_by_field_name("name")) and name.text:
            rows = (
                name.start_point[0],
                _signature_end(node, name),
                node.start_point[0],
                node.end_point[0],
            )
            found.definitions.append(Definition(name.text.decode(), *rows, node.type in FUNCTIONS))
        if node.child_count:
            stack.extend(reversed(node.children))
        elif node.type.endswith("identifier") and node.text:
            row, column = node.start_point
            found.uses.setdefault(row, []).append((column, node.text.decode()))
    return found


def outline(path: str, text: str) -> Outline:
    return _outline(PurePosixPath(path).suffix, text)
