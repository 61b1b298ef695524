"""What the project knows of a language. Code outside this package reads these fields."""

from collections.abc import Callable

from msgspec import Struct

from ctxmode_index.languages.imports import ImportReader, ModuleRules
from ctxmode_index.languages.quoting import Quoted


class Notation(Struct, frozen=True):
    """How a language writes comments, strings and blocks, for repairing half-typed code."""

    line_comment: str = "//"
    block_comment: tuple[str, str] | None = ("/*", "*/")
    long_quotes: tuple[str, ...] = ()  # those whose strings may run over several lines
    header_end: str = " {"  # what a line needs at its end for a block to follow
    block_end: str = "}"
    indentation_matters: bool = False
    block_words: tuple[str, str] | None = None  # patterns for words that open and close a block
    has_magics: bool = False  # in a notebook, IPython's `!ls` and `help?` are no code either
    has_preprocessor: bool = False  # so finished code is full of harmless parse errors


class Language(Struct, frozen=True):
    """The record of one language. Its lists are words separated by spaces."""

    name: str  # also the tag of a Markdown fence
    files: str = ""  # extensions and whole file names, in lower case
    aliases: str = ""  # LSP language identifiers, and the interpreters that shebangs name

    # Parsing.
    grammar: str = ""  # module:function
    queries: str = ""  # files in queries/; where two patterns find one name, the first wins
    blocks: str = ""  # the types of node whose children are statements
    notation: Notation = Notation()
    # Before any grammar: gives the code in a file, on its own rows, and that code's language.
    embedded_code: "Callable[[bytes], tuple[bytes, Language]] | None" = None
    has_headings: bool = False  # Markdown's, which are its symbols

    # Resolving names.
    family: str = ""  # a language whose definitions it shares, as C does those of C++
    read_imports: ImportReader | None = None
    module_rules: type[ModuleRules] = ModuleRules
    has_implicit_self: bool = False  # a method names its type's members without a receiver
    folder_is_package: bool = False  # a file sees its folder's names without an import
    quoted: tuple[Quoted, ...] = ()  # tried in turn, before the notation's strings and comments
    mixin: str = ""  # a pattern for a line that gives its type more bases, which it captures
    types_are_tables: bool = False  # a variable may be a class or a module; `a:b()` calls a method
    has_structural_interfaces: bool = False  # a type implements one by having its methods
    # The types that a line gives a variable, where it writes neither `name: Type` nor `Type name`.
    declared_types: Callable[[str, str], list[str]] | None = None

    @property
    def names(self) -> list[str]:
        return [self.name, *self.aliases.split()]

    @property
    def is_code(self) -> bool:
        return bool(self.grammar or self.embedded_code)
