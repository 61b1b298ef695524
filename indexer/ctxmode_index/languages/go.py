"""Go."""

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import TYPE_CHECKING

from ctxmode_index.languages.imports import (
    WILDCARD,
    FileText,
    Import,
    ModuleRules,
    NodeText,
    SourceFile,
)
from ctxmode_index.languages.quoting import Quoted
from ctxmode_index.languages.record import Language, Notation

if TYPE_CHECKING:
    from tree_sitter import Node


def read_imports(statement: "Node", text: NodeText) -> Iterator[Import]:
    for child in statement.named_children:
        for spec in child.named_children if child.type == "import_spec_list" else [child]:
            module = text(spec.child_by_field_name("path")).strip('"`')
            local = text(spec.child_by_field_name("name")) or _package_name(module)
            yield Import(WILDCARD if local == "." else local, module)


def _package_name(module: str) -> str:
    """The last step of a path, without a major version such as `/v2` or `.v3`."""
    return re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]


class GoModules(ModuleRules):
    """A package is a folder, named by its path from the nearest `go.mod`."""

    def files(self, module: str) -> list[SourceFile]:
        manifest = self.manifest("go.mod")
        own = manifest and self.root.read(manifest, _module_path)
        if manifest and own and f"{module}/".startswith(f"{own}/"):
            return self._package(dirname(manifest.path) + module[len(own) :])
        steps = module.split("/")
        if "." not in steps[0]:
            return []  # the standard library
        # A sibling module lies in a folder that ends as its path does.
        folders = ("/".join(steps[n:]) for n in range(1, len(steps) - bool(manifest)))
        return next(filter(None, map(self._package, folders)), [])

    def is_external(self, module: str) -> bool:
        return not module.startswith(".")

    def _package(self, folder: str) -> list[SourceFile]:
        return [file for file in self.root.in_folder(folder) if file.path.endswith(".go")]


def _module_path(manifest: FileText) -> str:
    found = re.search(r"^module\s+(\S+)", "\n".join(manifest.lines[:50]), re.MULTILINE)
    return found[1] if found else ""


def declared_types(line: str, name: str) -> list[str]:
    """A type follows its variables, and need not have a capital: `a, b *pkg.thing`."""
    pattern = rf"\b{re.escape(name)}\b(?:, \w+)* +[*\[\]]*(?:\w+\.)?(\w+) *(?:[,)=`\[]|$)"
    return [found[1]] if (found := re.search(pattern, line)) else []


GO = Language(
    "go",
    files=".go",
    aliases="golang",
    grammar="tree_sitter_go:language",
    queries="go",
    blocks="statement_list expression_switch_statement type_switch_statement select_statement",
    notation=Notation(long_quotes=("`",)),
    read_imports=read_imports,
    module_rules=GoModules,
    folder_is_package=True,
    declared_types=declared_types,
    quoted=(Quoted("`[^`]*+`"),),
    mixin=r"^\s*\*?([\w.]+)(?:\[.*\])?\s*0?\s*$",
    has_structural_interfaces=True,
)
