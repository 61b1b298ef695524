"""The structure of one text. Rows count from zero, and a `stop` is the row after the last."""

from typing import Literal, NamedTuple

from msgspec import Struct

Kind = Literal[
    "function", "method", "macro",
    "class", "interface", "struct", "enum", "trait", "impl", "module", "type",
    "variable", "field", "heading",
]  # fmt: skip
FUNCTION_KINDS: frozenset[Kind] = frozenset({"function", "method", "macro"})
TYPE_KINDS: frozenset[Kind] = frozenset(
    {"class", "interface", "struct", "enum", "trait", "impl", "type"}
)
NONE = -1  # stands for a missing row or symbol
MAX_NAME_LENGTH = 200


class Symbol(Struct, array_like=True, frozen=True, gc=False):
    """A definition. `start <= head < body <= stop`, and its signature is `lines[head:body]`."""

    name: str
    qualified_name: str  # joined with dots in every language: Cart.total
    kind: Kind
    parent: int  # the index of the symbol that encloses it, or NONE
    start: int  # takes in the comments and decorators that lead up to it
    head: int
    body: int
    stop: int
    doc: int  # the row with the first words of its doc comment or docstring, or NONE

    @property
    def is_function(self) -> bool:
        return self.kind in FUNCTION_KINDS


class Chunk(Struct, array_like=True, frozen=True, gc=False):
    """The unit of search."""

    start: int
    stop: int
    symbol: int  # the index of the symbol that it is, is part of, or begins with; or NONE


class Structure(NamedTuple):
    """What it takes a parser to know."""

    symbols: list[Symbol]
    imports: list[tuple[int, int]]
    statements: list[int]


class Outline(Struct, array_like=True, frozen=True, gc=False):
    symbols: list[Symbol]  # in source order, each before those that it encloses
    chunks: list[Chunk]  # in order, each starting where the last one stopped
    imports: list[tuple[int, int]]  # the start and stop of each import outside a function
    statements: list[int]  # the rows, ascending, at which a long symbol may be cut
