"""Rust."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join, normpath, splitext
from typing import TYPE_CHECKING

from ctxmode_index.languages.imports import (
    WILDCARD,
    Import,
    ModuleRules,
    NodeText,
    SourceFile,
    operands,
)
from ctxmode_index.languages.quoting import LIFETIME, Quoted
from ctxmode_index.languages.record import Language, Notation

if TYPE_CHECKING:
    from tree_sitter import Node

LONGEST_PATH = 30  # steps

# Within a function such a macro is more likely to quote code than to define anything.
_MACRO_AROUND_ITEMS = re.compile(
    rb"(?m)^(?:(?P<indent> +)cfg_)?\w+! *\{\n(?=(?:\s*+(?://|#\[).*\n)*+\s*+"
    rb"(?:pub(?:\(.*?\))? )?(?:async |unsafe )?(?:fn|struct|enum|trait|impl|mod|use|type|const)\b)"
)


def without_wrapping_macros(source: bytes) -> tuple[bytes, Language]:
    """Blanks the first and last lines of `cfg_net! { … }`, whose items the grammar would skip."""
    code = bytearray(source)
    for opener in _MACRO_AROUND_ITEMS.finditer(source):
        closer = b"\n" + (opener["indent"] or b"") + b"}\n"
        if (at := code.find(closer, opener.end())) >= 0:
            code[opener.start() : opener.end() - 1] = b" " * (len(opener[0]) - 1)
            code[at + len(closer) - 2] = ord(" ")
    return bytes(code), RUST


def read_imports(statement: "Node", text: NodeText) -> Iterator[Import]:
    def steps_of(path: "Node | None") -> list[str]:
        return text(path).replace(":", " ").split()

    if statement.type == "mod_item":
        name = text(statement.child_by_field_name("name"))
        yield Import(name, "self", name)
    # Each use tree, with the steps of the path that leads to it.
    pending: list[tuple[list[str], Node | None]] = [([], statement.child_by_field_name("argument"))]
    while pending:
        prefix, tree = pending.pop()
        if tree is None:
            continue
        if tree.type == "use_list":
            pending += [(prefix, each) for each in operands(tree)][::-1]
            continue
        has_path = tree.type in ("scoped_use_list", "use_as_clause")
        steps = prefix + steps_of(tree.child_by_field_name("path") if has_path else tree)
        if tree.type == "scoped_use_list":
            pending.append((steps[:LONGEST_PATH], tree.child_by_field_name("list")))
        elif steps:
            *module, name = steps[:-1] if steps[-1] == "self" and len(steps) > 1 else steps
            local = text(tree.child_by_field_name("alias")) or name
            is_module = name == WILDCARD or not module
            yield Import(local, "::".join(module) or name, None if is_module else name)


class RustModules(ModuleRules):
    """A path starts at this crate's `src`, at this module, or at a crate's folder of that name."""

    def files(self, module: str) -> list[SourceFile]:
        first, *steps = module.split("::")
        own = splitext(self.path)[0]
        own = dirname(own) if basename(own) in ("mod", "lib", "main") else own
        if first == "crate":
            crate = re.match(r"(.*/)?src(?=/)", self.path)
            starts = [crate[0] if crate else self.folder]
        elif first in ("self", "super"):
            starts = [join(own, *[".."] * [first, *steps].count("super"))]
            steps = [step for step in steps if step not in ("self", "super")]
        elif self.root.first([f"{own}/{first}.rs", f"{own}/{first}/mod.rs"]):
            starts = [join(own, first)]
        else:
            names = {first, first.replace("_", "-")}
            manifests = (f.path for n in names for f in self.root.in_folders_named(n, stem="Cargo"))
            starts = [f"{dirname(path)}/src" for path in self.nearest_first(manifests)]
        endings = [".rs", "/mod.rs", "/lib.rs", "/main.rs"]
        return self.root.first(normpath(join(s, *steps)) + end for s in starts for end in endings)

    def submodule(self, module: str, name: str) -> list[SourceFile]:
        return self.files(f"{module}::{name}")

    def inline_module(self, qualifiers: Sequence[str], line: str) -> list[SourceFile]:
        is_path = qualifiers[0] != "self" and f"{qualifiers[-1]}::" in line
        return self.files("::".join(qualifiers)) if is_path else []

    def is_external(self, module: str) -> bool:
        return module.partition("::")[0] not in ("crate", "self", "super")


RUST = Language(
    "rust",
    files=".rs",
    aliases="rs rust-script",
    grammar="tree_sitter_rust:language",
    queries="rust",
    blocks="block match_block",
    notation=Notation(long_quotes=('"',)),
    embedded_code=without_wrapping_macros,
    read_imports=read_imports,
    module_rules=RustModules,
    quoted=(Quoted(r'(?:(?<=\br)|(?<=\bbr))(?P<fence>#*+)".*?"(?P=fence)'), LIFETIME),
    mixin=r"#\[derive\(([^)]*)",
)
