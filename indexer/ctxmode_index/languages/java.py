"""Java."""

import re
from collections.abc import Iterator
from posixpath import basename
from typing import TYPE_CHECKING

from ctxmode_index.languages.imports import (
    WILDCARD,
    Import,
    ModuleRules,
    NodeText,
    SourceFile,
    operands,
)
from ctxmode_index.languages.record import Language, Notation

if TYPE_CHECKING:
    from tree_sitter import Node


def read_imports(statement: "Node", text: NodeText) -> Iterator[Import]:
    if statement.type != "import_declaration":
        return
    steps = [step for path in operands(statement) for step in text(path).replace(".", " ").split()]
    if steps:
        name = steps[-1]
        # A file is named for its outermost class, which is the first step with a capital.
        length = next((n for n, step in enumerate(steps, 1) if step[:1].isupper()), len(steps) - 1)
        yield Import(name, ".".join(steps[:length]), None if name == WILDCARD else name)


class JavaModules(ModuleRules):
    """A class is the file whose path ends as its name does, and a package is a folder."""

    def files(self, module: str) -> list[SourceFile]:
        path = module.replace(".", "/")
        if basename(path)[:1].isupper():
            namesakes = (file.path for file in self.root.with_stem(basename(path)))
            found = (each for each in namesakes if f"/{each}".endswith(f"/{path}.java"))
            return self.root.first(self.nearest_first(found))
        top = re.match(rf"(.*/)?(?={re.escape(path.partition('/')[0])}/)", self.path)
        package = self.root.in_folder(top[0] + path) if top else []
        return [file for file in package if file.path.endswith(".java")]

    def is_external(self, module: str) -> bool:
        return True


JAVA = Language(
    "java",
    files=".java",
    grammar="tree_sitter_java:language",
    queries="java",
    blocks="block constructor_body switch_block switch_block_statement_group",
    notation=Notation(long_quotes=('"""',)),
    read_imports=read_imports,
    module_rules=JavaModules,
    has_implicit_self=True,
    folder_is_package=True,
)
