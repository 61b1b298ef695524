"""JavaScript, TypeScript and TSX, which share their imports and module rules."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from posixpath import dirname, join, splitext
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ctxmode_index.languages.imports import (
    WILDCARD,
    FileText,
    Import,
    ModuleRules,
    NodeText,
    SourceFile,
    operands,
)
from ctxmode_index.languages.quoting import BRACES, REGULAR_EXPRESSION, TEXT_IN_MARKUP, interpolated
from ctxmode_index.languages.record import Language, Notation

if TYPE_CHECKING:
    from tree_sitter import Node

DEFAULT_EXPORT = "default"
MOST_EXTENDED_CONFIGS = 4

_SCRIPT_ENDINGS = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cjs", ".d.ts"]
_COMPONENT_ENDINGS = [".vue", ".svelte"]
# Vue's, Nuxt's and SvelteKit's own, which are set in files that are code, or are generated.
_CUSTOMARY_ALIASES = {"@": ["src", ""], "~": ["src", "app", ""], "$lib": ["src/lib"]}


def read_imports(statement: "Node", text: NodeText) -> Iterator[Import]:
    """Reads `import`, `export ... from`, and the declarations that call `require`."""
    if source := statement.child_by_field_name("source"):
        module = text(source)[1:-1]
        if any(child.type == "*" for child in statement.children):
            yield Import(WILDCARD, module)
        yield from _clause(statement, module, text)
        return
    for node in statement.named_children:
        if node.type == "import_require_clause":
            yield Import(text(node.child(0)), text(node.child_by_field_name("source"))[1:-1])
        elif module := _required_module(node.child_by_field_name("value"), text):
            yield from _pattern(node.children[0], module, text)


def _clause(clause: "Node", module: str, text: NodeText) -> Iterator[Import]:
    nodes = list(operands(clause))
    if clause.has_error:  # an import that has no `from` yet runs into the next one
        nodes = nodes[max((n + 1 for n, x in enumerate(nodes) if text(x) == "import"), default=0) :]
    for node in nodes:
        match node.type:
            case "import_specifier" | "export_specifier":
                name = text(node.child_by_field_name("name"))
                yield Import(text(node.child_by_field_name("alias")) or name, module, name)
            case "import_clause" | "named_imports" | "export_clause":
                yield from _clause(node, module, text)
            case "identifier" if clause.type in ("named_imports", "export_clause"):
                yield Import(text(node), module, text(node))  # it lacks a comma
            case "identifier":
                yield Import(text(node), module, DEFAULT_EXPORT)
            case "namespace_import" | "namespace_export":
                yield Import(text(node.children[-1]), module)


def _required_module(call: "Node | None", text: NodeText) -> str:
    if call is None or text(call.child_by_field_name("function")) != "require":
        return ""
    arguments = call.children[-1].named_children
    return text(arguments[0])[1:-1] if arguments and arguments[0].type == "string" else ""


def _pattern(pattern: "Node", module: str, text: NodeText) -> Iterator[Import]:
    if pattern.type == "identifier":
        yield Import(text(pattern), module)
    for node in pattern.named_children:
        if node.type == "shorthand_property_identifier_pattern":
            yield Import(text(node), module, text(node))
        elif node.type == "pair_pattern" and node.children[-1].type == "identifier":
            yield Import(text(node.children[-1]), module, text(node.children[0]))


class JavaScriptModules(ModuleRules):
    """Follows relative paths, a tsconfig's aliases, and the workspace's own packages."""

    def files(self, module: str) -> list[SourceFile]:
        is_relative = module.startswith(".")
        for target in [join(self.folder, module)] if is_relative else self._aliases(module):
            stem, ending = splitext(target)
            stem = stem if ending in _SCRIPT_ENDINGS else target
            endings = _SCRIPT_ENDINGS + _COMPONENT_ENDINGS
            names = (stem + index + end for index in ("", "/index") for end in endings)
            if found := self.root.first(chain([target] * (ending in _COMPONENT_ENDINGS), names)):
                return found
        return []

    def is_external(self, module: str) -> bool:
        return not module.startswith(".")

    def defined_as(self, file: SourceFile, exported_name: str) -> list[str]:
        return self.root.read(file, _default_export) if exported_name == DEFAULT_EXPORT else []

    def _aliases(self, module: str) -> Iterator[str]:
        """The paths that a bare name may stand for: by tsconfig, by custom, or as a package."""
        yield from self._configured_aliases(module)
        steps = module.split("/")
        if steps[0] in _CUSTOMARY_ALIASES:
            package = self.manifest("package.json")
            top = dirname(package.path) if package else ""
            yield from (join(top, each, *steps[1:]) for each in _CUSTOMARY_ALIASES[steps[0]])
        length = 2 if module.startswith("@") else 1
        for package in self.root.in_folders_named(steps[:length][-1], stem="package"):
            if self.root.read(package, _json_object).get("name") == "/".join(steps[:length]):
                for folder in ("src", ""):
                    yield join(dirname(package.path), folder, *steps[length:]).rstrip("/")

    def _configured_aliases(self, module: str) -> Iterator[str]:
        """What `paths` and `baseUrl` make of a bare name."""
        config = self.manifest("tsconfig.json") or self.manifest("jsconfig.json")
        for _ in range(MOST_EXTENDED_CONFIGS):
            if not config:
                break
            settings, folder = self.root.read(config, _json_object), dirname(config.path)
            options = _mapping(settings.get("compilerOptions"))
            base = join(folder, str(options.get("baseUrl", "")))
            for pattern, targets in _mapping(options.get("paths")).items():
                start, star, end = pattern.partition("*")
                fits = (
                    module.startswith(start) and module.endswith(end) if star else module == start
                )
                middle = module[len(start) : len(module) - len(end)]
                for target in targets if fits and isinstance(targets, list) else ():
                    yield join(base, str(target).replace("*", middle))
            if "baseUrl" in options:
                yield join(base, module)
            extended = join(folder, str(settings.get("extends")))
            config = next(iter(self.root.first([extended, f"{extended}.json"])), None)


def _default_export(file: FileText) -> list[str]:
    pattern = r"export\s+default\s+(?:(?:async|abstract|class|function\*?)\s+)*([\w$]+)"
    return [found[1]] if (found := re.search(pattern, "\n".join(file.lines))) else []


def _json_object(file: FileText) -> dict[str, Any]:
    """Reads JSON that may have comments and trailing commas. Half typed, it is empty."""
    string_or_comment = r'(?s)("(?:\\.|[^"\\])*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)'
    text = re.sub(string_or_comment, lambda found: found[1] or "", "\n".join(file.lines))
    try:
        return _mapping(json.loads(re.sub(r",(?=\s*[}\]])", "", text)))
    except (ValueError, RecursionError):
        return {}


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


TYPESCRIPT = Language(
    "typescript",
    files=".ts .mts .cts",
    aliases="ts ts-node deno",
    grammar="tree_sitter_typescript:language_typescript",
    queries="ecmascript typescript",
    blocks="statement_block switch_body switch_case",
    notation=Notation(long_quotes=("`",)),
    family="typescript",
    read_imports=read_imports,
    module_rules=JavaScriptModules,
    quoted=(interpolated("`", r"\$" + BRACES), REGULAR_EXPRESSION, TEXT_IN_MARKUP),
)
TSX = replace(
    TYPESCRIPT,
    name="tsx",
    files=".tsx",
    aliases="typescriptreact",
    grammar="tree_sitter_typescript:language_tsx",
)
JAVASCRIPT = replace(
    TYPESCRIPT,
    name="javascript",
    files=".js .jsx .mjs .cjs",
    aliases="js jsx javascriptreact node nodejs bun",
    grammar="tree_sitter_javascript:language",
    queries="ecmascript javascript",
)
