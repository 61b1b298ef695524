"""The two steps of following an import: reading its statement, and finding its module's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from posixpath import commonprefix, dirname, join
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgspec import Struct

if TYPE_CHECKING:
    from tree_sitter import Node

WILDCARD = "*"

T = TypeVar("T")


class Import(Struct, array_like=True, frozen=True, gc=False):
    """One name that an import statement binds."""

    local: str  # what this file calls it, or WILDCARD
    module: str  # in the language's own spelling
    name: str | None = None  # what the module calls it; None for the module itself


NodeText = Callable[["Node | None"], str]  # empty for no node
# Reads a node that the language's query captured as @import. The node may hold syntax errors.
ImportReader = Callable[["Node", NodeText], Iterable[Import]]


def operands(node: "Node") -> "Iterator[Node]":
    """A node's named children without its comments, and with those that its errors hold."""
    for child in node.named_children:
        if child.is_error:
            yield from (each for each in child.named_children if not each.is_extra)
        elif not child.is_extra:
            yield child


class SourceFile(Struct, frozen=True, gc=False):
    """A file that a `SourceRoot` has found."""

    path: str  # from the root, with forward slashes
    number: int  # the finder's own, which tells it from the files of every root


class FileText(Protocol):
    """The text of a file."""

    @property
    def lines(self) -> list[str]: ...


class SourceRoot(Protocol):
    """All that module rules see of a workspace folder: the files that a request may read."""

    def first(self, paths: Iterable[str]) -> list[SourceFile]:
        """The first of these files that exists, or none. A path may hold `..`."""

    def with_stem(self, stem: str) -> list[SourceFile]:
        """The files of code whose name, up to its first dot, is this."""

    def in_folder(self, folder: str) -> list[SourceFile]:
        """The files of code directly in a folder."""

    def in_folders_named(self, name: str, stem: str | None = None) -> list[SourceFile]:
        """The files of code, or else any with this stem, directly in a folder of this name."""

    def read(self, file: SourceFile, parse: Callable[[FileText], T]) -> T:
        """What a function makes of a file, such as a manifest. It runs once for each version."""

    def variables(self, file: SourceFile) -> Iterable[tuple[str, str]]:
        """The name and the signature of each variable in a file's outline."""


class ModuleRules:
    """Finds the files that one file's imports name. This base class resolves no import.

    An instance serves one request on one thread. Its file need not exist under the root.
    """

    def __init__(self, root: SourceRoot, path: str) -> None:
        self.root = root
        self.path = path
        self.folder = dirname(path)

    def files(self, module: str) -> list[SourceFile]:
        """The files of an imported module."""
        return []

    def submodule(self, module: str, name: str) -> list[SourceFile]:
        """The files of a name that is imported from a module, if that name is a module too."""
        return []

    def inline_module(self, qualifiers: Sequence[str], line: str) -> list[SourceFile]:
        """The files of a module that a line of code names by its path, without an import."""
        return []

    def is_external(self, module: str) -> bool:
        """Whether a module that has no files is a dependency, so that no namesake is meant."""
        return False

    def defined_as(self, file: SourceFile, exported_name: str) -> list[str]:
        """What this file itself may call something that it exports under another name."""
        return []

    def manifest(self, name: str) -> SourceFile | None:
        """The nearest file of this name in this file's folder or above."""
        steps = self.folder.split("/")
        found = self.root.first(join("", *steps[:n], name) for n in range(len(steps), -1, -1))
        return found[0] if found else None

    def nearest_first(self, paths: Iterable[str]) -> list[str]:
        return sorted(set(paths), key=lambda p: (-len(commonprefix([p, self.folder])), len(p), p))
