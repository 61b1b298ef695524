"""Reads import statements into the names that they bind. Half-typed ones give what they can."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxmode_index.syntax.languages import Language

EVERYTHING = "*"
DEFAULT_EXPORT = "default"
LONGEST_STATEMENTS = 100_000  # characters, all together
LONGEST_RUST_PATH = 30  # steps


class Import(NamedTuple):
    local: str  # what this file calls it, or EVERYTHING
    module: str  # as it is written
    name: str | None  # what the module calls it; None for the module itself


@lru_cache(maxsize=512)
def imports_in(statements: str, language: Language) -> tuple[Import, ...]:
    reader = _READERS.get(language.name)
    text = _COMMENT.sub("", statements[:LONGEST_STATEMENTS])
    text = _LONG_RUN.sub(lambda run: "\n" if "\n" in run[0] else " ", text)
    return tuple(reader(text)) if reader else ()


_COMMENT = re.compile(r"(?:^|(?<=\s))(?://|# ).*", re.MULTILINE)
# The readers' patterns are quadratic in a run of spaces or of one word.
_LONG_RUN = re.compile(r"(?<![\s(])[\s(]{40,}|(?<![\w.:*])[\w.:*]{300,}")
_RENAMED = re.compile(r"(?:\btype\s+)?([\w$*]+(?:\.\w+)*)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?")


def _python(text: str) -> Iterator[Import]:
    pattern = r"^\s*(?:from\s+([\w.]+)\s+)?import\s+(\([^)]*|.*)"
    for module, names in re.findall(pattern, text.replace("\\\n", " "), re.MULTILINE):
        for name, alias in _RENAMED.findall(names):
            if module:
                yield Import(alias or name, module, None if name == EVERYTHING else name)
            else:  # `import a.b` is used as `a.b.thing`, where `b` is the qualifier
                yield Import(alias or name.rpartition(".")[2], name, None)


def _ecmascript(text: str) -> Iterator[Import]:
    pattern = r"""\b(?:import|export|const|let|var)\s+(?:type\s+)?
                  ((?:(?!\b(?:import|export|const|let|var)\s)[^'";=])*?)\s*
                  (?:\bfrom\s*|=\s*(require)\(\s*)['"]([^'"]+)['"]"""
    for clause, is_required, module in re.findall(pattern, text, re.VERBOSE):
        outside, _, inside = clause.partition("{")
        for name, alias in _RENAMED.findall(outside):
            is_module = name == EVERYTHING or is_required
            yield Import(alias or name, module, None if is_module else DEFAULT_EXPORT)
        yield from (Import(alias or n, module, n) for n, alias in _RENAMED.findall(inside))


def _go(text: str) -> Iterator[Import]:
    for alias, module in re.findall(r'(?:\bimport\b)?[ \t(]*([\w.]*)[ \t]*"([^"]+)"', text):
        package = re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2]
        yield Import(EVERYTHING if alias == "." else alias or package, module, None)


def _rust(text: str) -> Iterator[Import]:
    yield from (Import(name, "self", name) for name in re.findall(r"\bmod\s+(\w+)\s*;", text))
    for tree in re.findall(r"\buse\s+([^;]+)", text):
        prefixes: list[list[str]] = [[]]
        for path, alias, end in re.findall(r"([\w:*]*)(?:\s+as\s+(\w+))?\s*([{},]|$)", tree):
            steps = [*prefixes[-1], *filter(None, path.split("::"))][:LONGEST_RUST_PATH]
            if end == "{":
                prefixes.append(steps)
            elif path and steps:
                *module, name = steps[:-1] if steps[-1] == "self" and len(steps) > 1 else steps
                if not module:
                    yield Import(alias or name, name, None)
                else:
                    yield Import(alias or name, "::".join(module), None if name == "*" else name)
            if end == "}" and len(prefixes) > 1:
                prefixes.pop()


def _java(text: str) -> Iterator[Import]:
    for path in re.findall(r"\bimport\s+(?:static\s+)?([\w.]+\*?)", text):
        # A file is named for its outermost class, which is the first step with a capital.
        outermost = re.match(r"(?:[a-z_]\w*\.)*[A-Z]\w*", path)
        package, _, name = path.rpartition(".")
        yield Import(name, outermost[0] if outermost else package, None if name == "*" else name)


_READERS: dict[str, Callable[[str], Iterator[Import]]] = {
    "python": _python,
    "javascript": _ecmascript,
    "typescript": _ecmascript,
    "tsx": _ecmascript,
    "vue": _ecmascript,
    "svelte": _ecmascript,
    "go": _go,
    "rust": _rust,
    "java": _java,
}
