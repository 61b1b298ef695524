"""Python."""

from collections.abc import Iterator
from posixpath import dirname, join
from typing import TYPE_CHECKING

from ctxmode_index.languages.imports import (
    WILDCARD,
    Import,
    ModuleRules,
    NodeText,
    SourceFile,
    SourceRoot,
    operands,
)
from ctxmode_index.languages.quoting import BRACES, interpolated
from ctxmode_index.languages.record import Language, Notation

if TYPE_CHECKING:
    from tree_sitter import Node


def read_imports(statement: "Node", text: NodeText) -> Iterator[Import]:
    source = statement.child_by_field_name("module_name")
    module = "__future__" if statement.type == "future_import_statement" else text(source)
    for node in operands(statement):
        if source and node.start_byte < source.end_byte:
            continue
        is_renamed = node.type == "aliased_import"
        # A half-typed `a.` runs into the name on the next line.
        name = text(node.child(0) if is_renamed else node).rpartition("\n")[2].strip()
        # `import a.b` is used as `a.b.thing`, where `b` is the qualifier.
        local = text(node.children[-1]) if is_renamed else ""
        local = local or name.rpartition(".")[2]
        if module:
            yield Import(local, module, None if name == WILDCARD else name)
        else:
            yield Import(local, name)


class PythonModules(ModuleRules):
    """Takes the nearest folder that holds a top-level module to be on `sys.path`."""

    def __init__(self, root: SourceRoot, path: str) -> None:
        super().__init__(root, path)
        self._tops: dict[str, str | None] = {}

    def files(self, module: str) -> list[SourceFile]:
        path = module.lstrip(".").replace(".", "/")
        dots = len(module) - len(module.lstrip("."))
        top = join(self.folder, *[".."] * (dots - 1)) if dots else self._top(path.partition("/")[0])
        endings = ["/__init__.py", ".py", ".pyi"]
        return [] if top is None else self.root.first(join(top, path) + end for end in endings)

    def submodule(self, module: str, name: str) -> list[SourceFile]:
        return self.files(module + name if module.endswith(".") else f"{module}.{name}")

    def is_external(self, module: str) -> bool:
        return not module.startswith(".")

    def _top(self, name: str) -> str | None:
        """The nearest folder that holds a top-level module of this name."""
        if name not in self._tops:
            root = self.root
            packages = root.in_folders_named(name, stem="__init__") or root.in_folders_named(name)
            modules = [f.path for f in root.with_stem(name) if f.path.endswith((".py", ".pyi"))]
            modules += [dirname(f.path) for f in packages if f.path.endswith(".py")]
            tops = self.nearest_first(map(dirname, modules))
            # Inside a package, a module called json is not what `import json` means.
            self._tops[name] = next((t for t in tops if not root.first([f"{t}/__init__.py"])), None)
        return self._tops[name]


PYTHON = Language(
    "python",
    files=".py .pyi .pyw .bzl sconstruct sconscript",
    aliases="py pypy uv",
    grammar="tree_sitter_python:language",
    queries="python",
    blocks="block",
    notation=Notation(
        "#",
        None,
        long_quotes=('"""', "'''"),
        header_end=":",
        block_end="",
        indentation_matters=True,
        has_magics=True,
    ),
    read_imports=read_imports,
    module_rules=PythonModules,
    quoted=tuple(
        interpolated(quote, r"\{\{|" + BRACES, r"(?:(?<=\b[fFt])|(?<=\b(?:fr|rf))|(?<=\bfR))")
        for quote in ('"""', "'''", '"', "'")
    ),
)
