"""The workspace folders, and which of them a URI points into."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from ctxmode.context.caches import ContextCaches
from ctxmode.context.snapshot import Folder
from ctxmode.engine.roots import check_root
from ctxmode.engine.uris import path_of
from ctxmode_index.errors import UsageError
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.live import LiveIndex
from ctxmode_index.policy import builtin
from ctxmode_index.policy.content import ExcludedError
from ctxmode_index.policy.ignore_files import RulesError, prefix_of
from ctxmode_index.policy.listing import ignored_among
from ctxmode_index.policy.paths import PathGate, read_file
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.store.locations import Locations
from ctxmode_index.text.decoding import decode

UNTITLED = ""  # stands for the folder of a buffer that has never been saved
CELL_SCHEME = "vscode-notebook-cell"
# Such as `wsl+Debian` or `localhost:8080`: the window's name for the machine that the server is on.
_REMOTE_WINDOW = re.compile(r"^//[^/]*(?:[+:]|%2B|%3A)[^/]*" if os.name == "nt" else r"^//[^/]*")


class Folders:
    def __init__(self, locations: Locations, on_update: Callable[[], None], *, watch: bool) -> None:
        self._locations = locations
        self._on_update = on_update
        self._watch = watch
        self.caches = ContextCaches()
        self._given: list[Folder] = []  # two may lead to one place
        # These are replaced, never changed, since the indexing threads read them for progress.
        self._indexes: dict[Folder, LiveIndex] = {}
        self.refusals: dict[str, str] = {}  # by URI

    def __iter__(self) -> Iterator[Folder]:
        return iter(self._indexes)

    def roots(self) -> tuple[str, ...]:
        return tuple(folder.root for folder in self._indexes)

    def indexes(self) -> dict[str, LiveIndex]:
        return {folder.root: index for folder, index in self._indexes.items()}

    def add(self, uri: str, name: str | None = None) -> None:
        path = path_of(uri)
        try:
            if not path or not os.path.isdir(path):
                raise UsageError(f"The workspace folder {uri} is not a folder on this machine.")
            check_root(root := path.resolve())
        except UsageError as refusal:
            self.refusals = self.refusals | {uri: str(refusal)}
            raise
        self._forget(uri)
        # Neovim names a folder by its whole path, which has no place in a prompt.
        name = name if name and not os.path.isabs(name) else path.name
        self._given.append(Folder(str(root), uri.removesuffix("/"), name))
        self._index_the_given()

    def remove(self, uri: str) -> None:
        self._forget(uri)
        self._index_the_given()

    def close(self) -> None:
        self._given = []
        self._index_the_given()

    def place_of(self, uri: str) -> FileKey:
        """Follows links, so that a file has one place however it was reached."""
        scheme, _, rest = uri.partition(":")
        if scheme == CELL_SCHEME:
            # It stands below its notebook, so every rule and scope that covers that covers it.
            notebook, _, cell = _REMOTE_WINDOW.sub("", rest).partition("#")
            folder, path = self._place_on_disk(path_of(f"file:{notebook}"))
            return FileKey(folder, f"{path}/cell-{quote(unquote(cell), '').replace('%', '')}")
        if scheme != "untitled":
            return self._place_on_disk(path_of(uri))
        # One with a path in the workspace is a file that is yet to be saved there.
        with suppress(ExcludedError):
            return self._place_on_disk(path_of(uri, scheme))
        return _named(FileKey(UNTITLED, unquote(rest).replace("\\", "/").rpartition("/")[2]))

    def name_of(self, uri: str) -> str:
        """What to call a file that has no place, without telling where any link leads."""
        path = path_of(uri)
        for root in (root for f in self._indexes for root in (path_of(f.uri), Path(f.root))):
            if path and root and path.is_relative_to(root):
                return path.relative_to(root).as_posix()
        return path.name if path else uri

    def _forget(self, uri: str) -> None:
        def is_other(given: str) -> bool:
            return (path_of(given) or given) != (path_of(uri) or uri)

        self.refusals = {given: why for given, why in self.refusals.items() if is_other(given)}
        self._given = [folder for folder in self._given if is_other(folder.uri)]

    def _place_on_disk(self, path: Path | None) -> FileKey:
        if path:
            _named(FileKey(UNTITLED, path.name))
            real = Path(os.path.realpath(path))
            roots = [root for root in self.indexes() if real.parent.is_relative_to(root)]
            if root := max(roots, key=len, default=None):
                return FileKey(root, real.relative_to(root).as_posix())
        raise ExcludedError("outside the workspace")

    def _index_the_given(self) -> None:
        """A file belongs to the innermost folder that holds it, and is indexed there alone."""
        folders: dict[Path, Folder] = {}
        for folder in self._given:
            folders.setdefault(Path(folder.root), folder)
        earlier, indexes = self.indexes(), {}
        for root, folder in folders.items():
            apart = tuple(
                sorted(prefix_of(inner, root) for inner in folders if root in inner.parents)
            )
            index = earlier.get(folder.root)
            if not index or index.apart != apart:
                index = LiveIndex(
                    root, self._locations, self._on_update, watch=self._watch, apart=apart
                )
            indexes[folder] = index
        self._indexes = indexes
        for index in set(earlier.values()).difference(indexes.values()):
            index.close()
        for index in set(indexes.values()).difference(earlier.values()):
            index.start()


def reason_against(file_key: FileKey, index: FolderIndex) -> str | None:
    """Why the file may not be read. It need not exist, and the index need not have seen it."""
    if file_key.folder == UNTITLED or index.holds(file_key.path) or file_key.path in index.waiting:
        return None
    root = Path(file_key.folder)
    try:
        return (
            index.skipped.get(file_key.path)
            or PathGate(root).reason_against(file_key.path)
            or ("ignored by git" if ignored_among(root, [file_key.path]) else None)
        )
    except RulesError as error:
        return str(error)


def text_on_disk(root: Path, file: Path) -> str | None:
    """For a front end to check a line number by. None if the file may not be read."""
    real = Path(os.path.realpath(file))
    if real.is_relative_to(root):
        path = real.relative_to(root).as_posix()
        with suppress(ExcludedError, RulesError):
            if not PathGate(root).reason_against(path):
                return decode(read_file(root, path))
    return None


def _named(file_key: FileKey) -> FileKey:
    if reason := builtin.reason_by_name(file_key.path):
        raise ExcludedError(reason)
    return file_key
