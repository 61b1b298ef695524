"""What one file's imports stand for, followed through re-exports to the definitions."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ctxmode.context.resolve.modules import module_rules
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.document import Document
from ctxmode_index.languages.imports import WILDCARD, Import, ModuleRules, SourceFile
from ctxmode_index.search import FileKey, Searcher

MOST_REEXPORTS = 4  # in a row
MOST_IMPORTS = 300


class Target(NamedTuple):
    """The file that an imported name leads to, and what it is called there."""

    file: int
    name: str


@dataclass
class Bindings:
    """What the names that a file imports stand for, each by its local name."""

    names: dict[str, Target] = field(default_factory=dict)
    modules: dict[str, list[int]] = field(default_factory=dict)
    wildcards: list[int] = field(default_factory=list)  # files whose names are all in scope
    external: set[str] = field(default_factory=set)  # names from outside the workspace

    def files(self) -> list[int]:
        in_modules = (file for files in self.modules.values() for file in files)
        return [*(target.file for target in self.names.values()), *in_modules, *self.wildcards]


def bindings_of(
    scoped: ScopedSnapshot, file_key: FileKey, document: Document, local_imports: tuple[Import, ...]
) -> Bindings:
    """Resolves a file's imports, and then those that one of its functions adds."""
    imports = document.derived(_file_imports) + local_imports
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
    rules = module_rules(searcher, file_key, document.language)
    return scoped.caches.bindings.get(key, lambda: _bind(searcher, rules, imports))


def _bind(searcher: Searcher, rules: ModuleRules, imports: tuple[Import, ...]) -> Bindings:
    bindings, files_of = Bindings(), cache(rules.files)
    for each in imports[:MOST_IMPORTS]:
        local, module, name = each.local, each.module, each.name
        files = [file.number for file in files_of(module)]
        if local == WILDCARD:
            bindings.wildcards += files
        elif name is None and files:
            bindings.modules[local] = files
        elif name and files and searcher.defines(files[0], name, as_member=False):
            bindings.names[local] = Target(files[0], name)
        elif name and (inner := rules.submodule(module, name)):
            bindings.modules[local] = [file.number for file in inner]
        elif name and files:
            bindings.names[local] = exported(searcher, files[0], name) or Target(files[0], name)
        elif rules.is_external(module):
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
    """Where a file may get a name that it exports: from another of its own, or by an import."""
    document, file_key = searcher.document(file), searcher.file_key(file)
    rules = module_rules(searcher, file_key, document.language)
    if own_names := rules.defined_as(SourceFile(file_key.path, file), name):
        yield from (Target(file, each) for each in own_names)
        return
    imports = document.derived(_file_imports)
    named = [each for each in imports if each.local == name and each.name]
    for each in dict.fromkeys(named or [each for each in imports if each.local == WILDCARD]):
        yield from (Target(other.number, each.name or name) for other in rules.files(each.module))


def _file_imports(document: Document) -> tuple[Import, ...]:
    statements = (each for each in document.outline.imports if not each.is_local)
    return tuple(name for statement in statements for name in statement.names)
