"""Definitions with their documents: found by name, by owner, or by what a use of a name means."""

import re
from collections.abc import Iterable, Iterator
from posixpath import dirname
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Spot
from ctxmode.context.resolve.expressions import Chain, chain_at_end
from ctxmode.context.resolve.resolver import Resolver
from ctxmode_index.document import Document
from ctxmode_index.languages.imports import ModuleRules
from ctxmode_index.search import (
    LONGEST_WORD,
    FileColumn,
    Mask,
    Numbers,
    Role,
    Searcher,
    SymbolColumn,
    name_term,
)
from ctxmode_index.syntax.code import code_of
from ctxmode_index.syntax.outline import NONE, TYPE_KINDS, Symbol

LINES_OF_A_CHAIN = 6
# A question may well be about these, so they have the role of source.
_SIDE_FOLDER = re.compile(r"(?:^|/)(?:scripts|migrations|(?:template|tests)-[^/]*)/")


class Defined(NamedTuple):
    """A symbol, with its file."""

    file: int
    document: Document
    symbol: Symbol

    @property
    def key(self) -> tuple[int, int, str]:
        return self.file, self.symbol.head, self.symbol.name

    @property
    def rows(self) -> range:
        return range(self.symbol.start, self.symbol.stop)

    @property
    def parent(self) -> Symbol | None:
        index = self.symbol.parent
        return None if index == NONE else self.document.outline.symbols[index]

    @property
    def owner_name(self) -> str:
        return self.symbol.qualified_name[: -len(self.symbol.name) - 1].rpartition(".")[2]

    @property
    def is_type(self) -> bool:
        return self.symbol.kind in TYPE_KINDS

    @property
    def is_member(self) -> bool:
        return self.symbol.kind in ("method", "field")

    @property
    def is_constructor(self) -> bool:
        """Whether it is one that has its type's name."""
        return self.symbol.name == self.owner_name

    @property
    def is_declaration(self) -> bool:
        """Whether it is a prototype, or the like, whose body is elsewhere."""
        last = self.document.lines[self.symbol.stop - 1].partition("//")[0].rstrip()
        return self.symbol.body == self.symbol.stop and last.endswith(";") and "}" not in last

    @property
    def spot(self) -> Spot:
        """Where its name is."""
        symbol = self.symbol
        for row in range(symbol.head, symbol.body):
            line, start = self.document.lines[row], -1
            while (start := line.find(symbol.name, start + 1)) >= 0:
                stop = start + len(symbol.name)
                if not re.search(r"\w", line[start - 1 : start] + line[stop : stop + 1]):
                    return Spot(row, start, stop)
        return Spot(symbol.head)

    def is_one_with(self, other: "Defined") -> bool:
        """Whether both are parts of one thing, as overloads are, or a prototype and its body."""
        if self.symbol.qualified_name != other.symbol.qualified_name:
            return False
        if self.file == other.file:
            return True
        if follows_imports(self.document) or family_of(self.document) != family_of(other.document):
            return False
        is_reopened = self.is_type or self.symbol.kind == "module"
        return is_reopened or self.is_declaration or other.is_declaration


def family_of(document: Document) -> str:
    return document.language.family or document.language.name


def follows_imports(document: Document) -> bool:
    """Whether its imports can be traced to files. If not, its language has global names."""
    return document.language.module_rules is not ModuleRules


def code_lines(document: Document) -> list[str]:
    """The lines without their comments and strings. Use it through `Document.derived`."""
    return code_of("\n".join(document.lines), document.language).split("\n")


def chain_at(document: Document, spot: Spot) -> Chain:
    """The name at the spot, with all that qualifies it."""
    code = document.derived(code_lines)
    above = code[max(0, spot.row - LINES_OF_A_CHAIN) : spot.row]
    before = code[spot.row][: spot.start]
    name = document.lines[spot.row][spot.start : spot.stop]
    if before.endswith(("..", "...")):  # a range or a spread
        return (name,)
    if document.language.types_are_tables:
        before = before.replace(":", ".")
    if not "".join([*above[-1:], before]).rstrip(" \t$").endswith((".", "::", "->")):
        return (name,)
    if before.endswith("-> "):  # it leads to a result, and not to a member
        return (name,)
    return (*chain_at_end("\n".join([*above, before]))[:-1], name)


def defined_at(searcher: Searcher, numbers: Numbers) -> Iterator[Defined]:
    for number in numbers.tolist():
        file, index = searcher.symbols.locate(number)
        document = searcher.document(file)
        yield Defined(file, document, document.outline.symbols[index])


def numbers_named(searcher: Searcher, names: Iterable[str]) -> Numbers:
    terms = np.array([name_term(name) for name in names], np.uint32)
    return searcher.in_order(searcher.symbols, searcher.definitions.matches(terms).rows)


def files_with(searcher: Searcher, names: Iterable[str]) -> Mask:
    """The files that may hold any of the names."""
    words = [max(re.findall(r"\w+", name), key=len, default="") for name in names]
    if not all(word.isascii() and 1 < len(word) <= LONGEST_WORD for word in words):
        return searcher.live_files.copy()  # the index has no such names
    files = np.zeros_like(searcher.live_files)
    files[files_naming(searcher, words)] = True
    return files


def files_naming(searcher: Searcher, words: Iterable[str]) -> Numbers:
    """The files in which the index has any of the words."""
    terms = np.unique(np.array(list(map(name_term, words)), np.uint32))
    return np.unique(searcher.chunks.files_of(searcher.chunk_words.matches(terms).rows))


def has_telling_name(symbol: Symbol) -> bool:
    """Whether a use of its name is likely to mean it, unlike a method's `get` or `__init__`."""
    return symbol.kind != "method" or bool(re.search(r"[a-z](?:_[a-z]|[A-Z])", symbol.name))


def is_own_source(searcher: Searcher, file: int, path: str) -> bool:
    """Whether a file is of the product itself, and no test, example, manual, script or the like."""
    is_source = searcher.file_table[file, FileColumn.ROLE] == Role.SOURCE
    return bool(is_source) and not _SIDE_FOLDER.search(path)


def is_test(searcher: Searcher, defined: Defined) -> bool:
    in_test_module = defined.symbol.qualified_name.startswith(("tests.", "test."))
    return in_test_module or bool(searcher.file_table[defined.file, FileColumn.IS_TEST])


def detached_members(searcher: Searcher, owner: Defined) -> list[Defined]:
    """The methods that name their type, and do not stand in it, as Go's and Lua's do."""
    files, table = np.array([owner.file]), searcher.file_table
    if owner.document.language.folder_is_package:
        is_beside = table[:, FileColumn.FOLDER] == table[owner.file, FileColumn.FOLDER]
        files = np.flatnonzero(is_beside & searcher.live_files)
    numbers = searcher.symbols.in_files(files)
    is_owned = searcher.symbol_table(numbers)[:, SymbolColumn.OWNER] == name_term(owner.symbol.name)
    members = [
        each
        for each in defined_at(searcher, searcher.in_order(searcher.symbols, numbers[is_owned]))
        if not each.parent and dirname(each.document.path) == dirname(owner.document.path)
    ]
    return sorted(members, key=lambda each: (each.file != owner.file, each.document.path))


class Meant(NamedTuple):
    """What a use of a name refers to."""

    definitions: list[Defined]  # none, if it is from a library
    is_certain: bool


def meant_by(searcher: Searcher, resolver: Resolver, document: Document, chain: Chain) -> Meant:
    """The resolver's answer, made certain where the language leaves no other choice."""
    found, is_certain = resolver.meaning(chain)
    definitions = list(defined_at(searcher, found.symbols))
    if is_certain and not definitions:
        is_imported = chain[0] in resolver.bindings.names  # from a file that defines it unseen
        is_result = len(chain) > 2 and bool(resolver.named(chain[-1]))  # of a library's call
        return Meant([], not (is_imported or is_result))
    # A type's name may have been taken for the constructor of any type that is called so.
    is_doubtful = not follows_imports(document) and any(d.is_constructor for d in definitions)
    if (is_certain and not is_doubtful) or not definitions:
        return Meant(definitions, is_certain)
    nearest = definitions[0]
    if not follows_imports(document):
        if by_scope := _in_enclosing_scopes(searcher, resolver, chain):
            return Meant(by_scope, all(map(by_scope[0].is_one_with, by_scope)))
        if len(chain) == 1 and not nearest.is_member:  # it means the one thing with that name
            rivals = defined_at(searcher, resolver.named(chain[-1]).symbols)
            return Meant(definitions, all(r.is_member or nearest.is_one_with(r) for r in rivals))
        stem = nearest.document.path.rpartition("/")[2].partition(".")[0]
        if chain[-2:-1] == (stem,) and document.language.types_are_tables:
            return Meant(definitions, True)
    return Meant(definitions, is_certain or chain[-2:-1] == (nearest.owner_name,))


def _in_enclosing_scopes(searcher: Searcher, resolver: Resolver, chain: Chain) -> list[Defined]:
    """What a name means by the namespaces and types around it, from the inside out."""
    named, steps = resolver.named(chain[-1]), resolver.scope_name.split(".")
    for depth in range(len(steps), -1, -1):
        path = [*filter(None, steps[:depth]), *chain]
        owner = name_term(path[-2]) if len(path) > 1 else 0
        numbers = named.symbols[named.table[:, SymbolColumn.OWNER] == owner]
        found = defined_at(searcher, searcher.in_order(searcher.symbols, numbers))
        if fitting := [each for each in found if each.symbol.qualified_name == ".".join(path)]:
            return fitting
    return []
