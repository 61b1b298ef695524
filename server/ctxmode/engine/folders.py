"""The workspace folders, and which of them a URI points into."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ctxmode.context.world import Folder
from ctxmode.validation import UsageError
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.live import LiveIndex
from ctxmode_index.search.snapshot import Place
from ctxmode_index.store.locations import Locations
from ctxmode_index.workspace import exclusions
from ctxmode_index.workspace.admission import ExcludedError
from ctxmode_index.workspace.gate import PathGate
from ctxmode_index.workspace.listing import ignored_among

UNTITLED = ""  # stands for the folder of a buffer that has never been saved


class Folders:
    def __init__(self, locations: Locations, on_update: Callable[[], None], *, watch: bool) -> None:
        self._locations = locations
        self._on_update = on_update
        self._watch = watch
        # Replaced, never changed, since the indexing threads read it to report progress.
        self._indexes: dict[Folder, LiveIndex] = {}

    def __iter__(self) -> Iterator[Folder]:
        return iter(self._indexes)

    def roots(self) -> tuple[str, ...]:
        return tuple(folder.root for folder in self._indexes)

    def indexes(self) -> dict[str, LiveIndex]:
        return {folder.root: index for folder, index in self._indexes.items()}

    def add(self, uri: str, name: str | None = None) -> None:
        path = path_of(uri)
        if not path or not os.path.isdir(path):
            raise UsageError(f"The workspace folder {uri} is not a folder on this machine.")
        root = path.resolve()
        if str(root) not in self.indexes():
            index = LiveIndex(root, self._locations, self._on_update, watch=self._watch)
            # Neovim names a folder by its whole path, which has no place in a prompt.
            name = name if name and not os.path.isabs(name) else path.name
            folder = Folder(str(root), uri.removesuffix("/"), name)
            self._indexes = self._indexes | {folder: index}
            index.start()

    def remove(self, uri: str) -> None:
        for folder in [each for each in self._indexes if each.uri == uri.removesuffix("/")]:
            index = self._indexes[folder]
            self._indexes = {f: other for f, other in self._indexes.items() if f != folder}
            index.close()

    def place_of(self, uri: str) -> Place:
        """Follows links, so that a file has one place however it was reached."""
        scheme, _, rest = uri.partition(":")
        if scheme == "untitled":
            return _named(Place(UNTITLED, unquote(rest).replace("\\", "/").rpartition("/")[2]))
        if path := path_of(uri):
            _named(Place(UNTITLED, path.name))
            real = Path(os.path.realpath(path))
            roots = [root for root in self.indexes() if real.is_relative_to(root)]
            if root := max(roots, key=len, default=None):
                return Place(root, real.relative_to(root).as_posix())
        raise ExcludedError("outside the workspace")

    def name_of(self, uri: str) -> str:
        """What to call a file that has no place, without telling where any link leads."""
        path = path_of(uri)
        for root in (root for f in self._indexes for root in (path_of(f.uri), Path(f.root))):
            if path and root and path.is_relative_to(root):
                return path.relative_to(root).as_posix()
        return path.name if path else uri


def reason_against(place: Place, index: FolderIndex) -> str | None:
    """Why the file may not be read. It need not exist, and the index need not have seen it."""
    if place.folder == UNTITLED or index.holds(place.path) or place.path in index.waiting:
        return None
    root = Path(place.folder)
    return (
        index.skipped.get(place.path)
        or PathGate(root, lambda _: None).reason_against(place.path)
        or ("ignored by git" if ignored_among(root, [place.path]) else None)
    )


def path_of(uri: str) -> Path | None:
    try:
        parts = urlsplit(uri, allow_fragments=False)
    except ValueError:
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if parts.scheme != "file" or "\0" in path:
        return None
    if parts.netloc not in ("", "localhost"):
        return Path(f"//{parts.netloc}{path}") if os.name == "nt" else None
    return Path(path.removeprefix("/") if os.name == "nt" and path[2:3] == ":" else path)


def _named(place: Place) -> Place:
    if reason := exclusions.reason_by_name(place.path):
        raise ExcludedError(reason)
    return place
