"""Resolves names, and infers the types of expressions, at one row of one file."""

from typing import NamedTuple

import numpy as np

from ctxmode.context.resolve.bindings import Bindings, Target, bindings_of, exported
from ctxmode.context.resolve.expressions import Chain, declaration_in
from ctxmode.context.resolve.modules import module_rules
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.caching import cached_property
from ctxmode_index.document import Document
from ctxmode_index.languages.imports import Import
from ctxmode_index.search import (
    IS_TYPE,
    FileColumn,
    FileKey,
    Mask,
    Numbers,
    SymbolColumn,
    Table,
    file_table,
    name_term,
)
from ctxmode_index.syntax.outline import TYPE_KINDS

SELF = frozenset({"self", "this", "cls", "Self"})
# These give what they are called on, as far as its members go.
TRANSPARENT = frozenset({"unwrap", "expect", "clone", "await", "borrow", "borrow_mut", "lock"})
CONSTRUCTORS = ("__init__", "constructor", "new", "initialize", "init", "__construct")
MOST_STEPS = 6  # of inference from one variable or member to the next
MOST_ANCESTORS = 12
MOST_DECLARING_LINES = 30


class Definitions(NamedTuple):
    """Some symbols: their numbers, their files and their rows of the symbol table."""

    symbols: Numbers
    files: Numbers
    table: Table

    def where(self, kept: Mask) -> "Definitions":
        return Definitions(self.symbols[kept], self.files[kept], self.table[kept])

    def __bool__(self) -> bool:
        return bool(len(self.symbols))


class Meaning(NamedTuple):
    """What a name resolves to."""

    definitions: Definitions  # several only if they are overloads
    is_certain: bool  # if not, it is merely the nearest of that name


class Resolver:
    """Tells what names mean at one row of one file, from its imports, types and neighbours."""

    def __init__(
        self, scoped: ScopedSnapshot, file_key: FileKey, document: Document, row: int
    ) -> None:
        self._scoped = scoped
        self._searcher = searcher = scoped.searcher
        self._file_key = file_key
        self._document = document
        self._language = document.language
        self._row = row
        self._enclosing = list(document.lineage(document.symbol_at(row)))
        self._types: dict[tuple[Chain, int], list[int]] = {}
        self._named: dict[int, Definitions] = {}
        self.file = searcher.find(file_key)
        self.file_row = file_table([(file_key.path, document.language)])[0]

    def at_row(self, row: int) -> "Resolver":
        """A resolver for another row of the file, which shares the bindings if it can."""
        other = Resolver(self._scoped, self._file_key, self._document, row)
        other._named = self._named
        if other._local_imports == self._local_imports:
            other.bindings = self.bindings
        return other

    @cached_property
    def bindings(self) -> Bindings:
        return bindings_of(self._scoped, self._file_key, self._document, self._local_imports)

    @cached_property
    def own_types(self) -> list[int]:
        """The type whose code the row is in, then those that it derives from."""
        for symbol in self._enclosing:
            if symbol.kind in TYPE_KINDS:
                return self._with_ancestors([name_term(symbol.name)])
            if symbol.kind == "method" and "." in symbol.qualified_name:
                return self._with_ancestors([name_term(symbol.qualified_name.split(".")[-2])])
        return []

    def meaning(self, chain: Chain, steps: int = MOST_STEPS) -> Meaning:
        """The definition of a chain's last name, in at most so many steps of inference."""
        *qualifiers, name = chain
        bindings = self.bindings
        if not qualifiers and name in bindings.names:
            return Meaning(self._at(bindings.names[name]), True)
        named = self.named(name)
        if chain[0] in bindings.external:
            return Meaning(named.where(named.files < 0), True)
        files = self.module_files(tuple(qualifiers))
        if target := next(filter(None, (exported(self._searcher, f, name) for f in files)), None):
            return Meaning(self._at(target), True)
        owners = named.table[:, SymbolColumn.OWNER]
        types = self.types_of(tuple(qualifiers), steps) if qualifiers else []
        is_plain = (owners == 0) & (not qualifiers)
        may_omit_self = self._language.has_implicit_self and not qualifiers
        implicit_receivers = self.own_types if may_omit_self else []
        in_scope = [
            *(owners == each for each in types),
            is_plain & (named.files == self.file),
            *(owners == each for each in implicit_receivers),
            np.isin(named.files, bindings.wildcards) & (not qualifiers),
            is_plain & self._in_package(named.files),
        ]
        for kept in in_scope:
            if kept.any():
                return Meaning(self._nearest(named.where(kept)), True)
        is_alike = (owners != 0) == bool(qualifiers)
        return Meaning(self._nearest(named.where(is_alike) or named), False)

    def module_files(self, chain: Chain) -> list[int]:
        """The files of the module that a chain names, if it names one."""
        if not chain:
            return []
        if imported := self.bindings.modules.get(chain[-1]):
            return imported
        rules = module_rules(self._searcher, self._file_key, self._language)
        return [file.number for file in rules.inline_module(chain, self._document.lines[self._row])]

    def types_of(self, chain: Chain, steps: int = MOST_STEPS) -> list[int]:
        """The names of the types that an expression has, then of those that they derive from."""
        # Variables that are assigned to each other lead to the same questions again and again.
        if (chain, steps) not in self._types:
            self._types[chain, steps] = self._inferred(chain, steps)
        return self._types[chain, steps]

    def _inferred(self, chain: Chain, steps: int) -> list[int]:
        *qualifiers, name = chain
        if not steps or not name:
            return []
        if qualifiers and name in TRANSPARENT:
            return self.types_of(tuple(qualifiers), steps - 1)
        if not qualifiers and name in (*SELF, "super"):
            return self.own_types[name == "super" :]
        if (not qualifiers or qualifiers[-1] in SELF) and (
            declared := self._declared(chain, steps)
        ):
            return declared
        definitions, _ = self.meaning(chain, steps - 1)
        if not definitions:
            return []
        row = definitions.table[0]
        is_type = IS_TYPE[row[SymbolColumn.KIND]]
        given = [row[SymbolColumn.NAME]] if is_type else row[SymbolColumn.GIVES][::-1]
        return self._with_ancestors([int(each) for each in given if each])

    def named(self, name: str | int) -> Definitions:
        """All that this file's language could mean by a name, or by a name's term."""
        term = name_term(name) if isinstance(name, str) else name
        if term not in self._named:
            self._named[term] = self._with_term(term)
        return self._named[term]

    @property
    def scope_name(self) -> str:
        """The qualified name of what the row is in."""
        return self._enclosing[0].qualified_name if self._enclosing else ""

    def _with_term(self, term: int) -> Definitions:
        symbols = self._searcher.definitions.matches(np.array([term], np.uint32)).rows
        files = self._searcher.symbols.files_of(symbols)
        found = Definitions(symbols, files, self._searcher.symbol_table(symbols))
        families = self._searcher.file_table[files, FileColumn.FAMILY]
        is_visible = (found.table[:, SymbolColumn.IS_LOCAL] == 0) | (files == self.file)
        return found.where((families == self.file_row[FileColumn.FAMILY]) & is_visible)

    @cached_property
    def _local_imports(self) -> tuple[Import, ...]:
        """The names that the enclosing functions import above the row."""
        start = min((s.body for s in self._enclosing if s.is_function), default=self._row)
        above = (each for each in self._document.outline.imports if start <= each.start < self._row)
        return tuple(name for statement in above for name in statement.names)

    def _in_package(self, files: Numbers) -> Mask:
        """Which of the files share their names with this one without an import."""
        folders = self._searcher.file_table[files, FileColumn.FOLDER]
        is_beside = folders == self.file_row[FileColumn.FOLDER]
        return np.asarray(is_beside & self._language.folder_is_package)

    def _at(self, target: Target) -> Definitions:
        named = self.named(target.name)
        found = named.where(named.files == target.file)
        return found.where(found.table[:, SymbolColumn.OWNER] == 0) or found

    def _nearest(self, definitions: Definitions) -> Definitions:
        """Keeps those of one file and owner: this file, else an imported one, else the closest."""
        if len(definitions.symbols) < 2:
            return definitions
        files, owners = definitions.files, definitions.table[:, SymbolColumn.OWNER]
        table = self._searcher.file_table[files]
        shared = table == self.file_row
        best = np.lexsort(
            (
                owners,
                table[:, FileColumn.ORDER],
                table[:, FileColumn.IS_TEST] == 0,
                shared[:, FileColumn.TOP_FOLDERS].sum(axis=1),
                shared[:, FileColumn.PARENT_FOLDER],
                shared[:, FileColumn.FOLDER],
                np.isin(files, self.bindings.files()),
                files == self.file,
            )
        )[-1]
        return definitions.where((files == files[best]) & (owners == owners[best]))

    def _declared(self, chain: Chain, steps: int) -> list[int]:
        """A variable's types, by the nearest line above that declares it, or else one below."""
        lines, name = self._document.lines, chain[-1]
        mentions = [row for row, line in enumerate(lines) if name in line]
        mentions.sort(key=lambda row: (row > self._row, abs(row - self._row)))
        for row in mentions[:MOST_DECLARING_LINES]:
            found = declaration_in(lines[row], name, self._language)
            if isinstance(found, list):
                names = (self.bindings.names.get(each, Target(0, each)).name for each in found)
                return self._with_ancestors(list(map(name_term, names)))
            # In `self.cart = cart` the value is declared elsewhere, under the same name.
            if found and found[-1] != name and (types := self.types_of(found, steps // 2)):
                return types
        return []

    def _with_ancestors(self, types: list[int]) -> list[int]:
        types = list(types)
        for each in types:  # it grows as bases are found
            named = self.named(each)
            declarations = self._nearest(named.where(IS_TYPE[named.table[:, SymbolColumn.KIND]]))
            bases = dict.fromkeys(declarations.table[:, SymbolColumn.GIVES].ravel().tolist())
            types += [base for base in bases if base and base not in types][
                : MOST_ANCESTORS - len(types)
            ]
        return types
