"""What one file's imports stand for, followed through re-exports to the definitions."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ctxmode.context.resolve.modules import Modules
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.document import Document
from ctxmode_index.search.searcher import FileKey, Searcher
from ctxmode_index.syntax.imports import DEFAULT_EXPORT, EVERYTHING, Import, imports_in

MOST_REEXPORTS = 4  # in a row
MOST_IMPORTS = 300

_DEFAULT = re.compile(r"export\s+default\s+(?:(?:async|abstract|class|function\*?)\s+)*([\w$]+)")
# A component has no name of its own, so it stands for what its users need: its props.
_PROPS = re.compile(r"\bdefineProps\b|\$props\(|\bprops\s*:|\bexport\s+let\b")


class Target(NamedTuple):
    file: int
    name: str


@dataclass
class Bindings:
    names: dict[str, Target] = field(default_factory=dict)
    modules: dict[str, list[int]] = field(default_factory=dict)
    wildcards: list[int] = field(default_factory=list)  # files whose names are all in scope
    external: set[str] = field(default_factory=set)  # names from outside the workspace

    def files(self) -> list[int]:
        in_modules = (file for files in self.modules.values() for file in files)
        return [*(target.file for target in self.names.values()), *in_modules, *self.wildcards]


def bindings_of(
    scoped: ScopedSnapshot, file_key: FileKey, document: Document, more: str = ""
) -> Bindings:
    """`more` is code that may hold further imports, as a function's body may."""
    imports = _imports(document) + imports_in(more, document.language)
    known = scoped.bindings
    if (bindings := known.get((file_key, imports))) is None:
        bindings = known[file_key, imports] = _across_edits(scoped, file_key, document, imports)
    return bindings


def _across_edits(
    scoped: ScopedSnapshot, file_key: FileKey, document: Document, imports: tuple[Import, ...]
) -> Bindings:
    # Typing in a file seldom changes what its imports mean: only its own names could.
    searcher = scoped.searcher
    file = searcher.find(file_key)
    others = tuple(
        None
        if reader.segment.paths == [file_key.path] and reader.folder == file_key.folder
        else reader
        for reader in searcher.readers
    )
    key = (
        file_key,
        imports,
        others,
        None if file is None else searcher.names_defined_in(file).tobytes(),
    )
    modules = Modules(searcher, file_key, document.language.name)
    return scoped.caches.bindings.get(key, lambda: _bind(searcher, modules, imports))


def _bind(searcher: Searcher, modules: Modules, imports: tuple[Import, ...]) -> Bindings:
    bindings, files_of = Bindings(), cache(modules.files)
    for local, module, name in imports[:MOST_IMPORTS]:
        files = files_of(module)
        if local == EVERYTHING:
            bindings.wildcards += files
        elif name is None and files:
            bindings.modules[local] = files
        elif name and files and searcher.defines(files[0], name, as_member=False):
            bindings.names[local] = Target(files[0], name)
        elif name and (inner := modules.submodule(module, name)):
            bindings.modules[local] = inner
        elif name and files:
            bindings.names[local] = exported(searcher, files[0], name) or Target(files[0], name)
        elif not module.startswith((".", "crate", "self", "super")):
            bindings.external.add(local)
    return bindings


def exported(searcher: Searcher, file: int, name: str) -> Target | None:
    """Where the name that a file offers is defined: the fewest re-exports away."""
    if searcher.defines(file, name, as_member=False):
        return Target(file, name)
    steps = {Target(file, name): 0}  # files may re-export each other, and by many ways
    pending = deque(steps)
    while pending:
        target = pending.popleft()
        for source in _sources(searcher, *target) if steps[target] < MOST_REEXPORTS else ():
            if source not in steps:
                steps[source] = steps[target] + 1
                if searcher.defines(*source, as_member=False):
                    return source
                pending.append(source)
    return None


def _sources(searcher: Searcher, file: int, name: str) -> Iterator[Target]:
    """Where a file may have a name from."""
    document = searcher.document(file)
    if name == DEFAULT_EXPORT and document.language.has_scripts:
        symbols = document.outline.symbols
        props = (s for s in symbols if _PROPS.search(" ".join(document.lines[s.head : s.body])))
        yield from (Target(file, s.name) for s in props if s.kind == "variable")
    if name == DEFAULT_EXPORT and (default := _DEFAULT.search("\n".join(document.lines))):
        yield Target(file, default[1])
        return
    modules = Modules(searcher, searcher.file_key(file), document.language.name)
    imports = _imports(document)
    named = [each for each in imports if each.local == name and each.name]
    for each in dict.fromkeys(named or [each for each in imports if each.local == EVERYTHING]):
        yield from (Target(other, each.name or name) for other in modules.files(each.module))


def _imports(document: Document) -> tuple[Import, ...]:
    lines = (
        line for start, stop in document.outline.imports for line in document.lines[start:stop]
    )
    return imports_in("\n".join(lines), document.language)
