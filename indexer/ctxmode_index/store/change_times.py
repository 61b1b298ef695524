"""When each uncommitted piece of code was first seen.

Nothing else remembers this, so it is kept with the user's data and outlives the index.
"""

import os
import threading
from collections.abc import Collection, Mapping
from pathlib import Path

from msgspec import Struct, msgpack
from msgspec.structs import replace

from ctxmode_index.locations import Locations
from ctxmode_index.store.blob_cache import BlobCache

MOST_BYTES = 256 << 20

Times = Mapping[int, int]  # a piece's fingerprint -> milliseconds since the epoch


class FileTimes(Struct, frozen=True):
    """When each piece of one file was first seen, on disk and in a buffer."""

    saved: dict[int, int] = {}
    saved_version: str = ""  # the versions on disk and in git that `saved` was taken from
    unsaved: dict[int, int] = {}


class ChangeTimes:
    """The times of one folder's files, written at `flush`. Safe to use from several threads."""

    def __init__(self, locations: Locations, root: Path) -> None:
        self._table = BlobCache(locations.data / "change-times-1.sqlite3", most_bytes=MOST_BYTES)
        self._root = root
        self._lock = threading.Lock()
        self._files: dict[str, FileTimes] = {}
        self._unflushed: set[str] = set()

    def load(self, paths: Collection[str]) -> None:
        """Fetch many files' times in one go, ahead of `of`."""
        wanted = {self._key(path): path for path in paths if path not in self._files}
        stored = self._table.get(wanted)
        for key, path in wanted.items():
            times = msgpack.decode(stored[key], type=FileTimes) if key in stored else FileTimes()
            self._files.setdefault(path, times)

    def of(self, path: str) -> FileTimes:
        self.load([path])
        return self._files[path]

    def update(self, path: str, **fields: Times | str) -> None:
        self.load([path])
        with self._lock:
            updated = replace(self._files[path], **fields)
            if updated != self._files[path]:
                self._files[path] = updated
                self._unflushed.add(path)

    def flush(self) -> None:
        with self._lock:
            entries = {self._key(p): msgpack.encode(self._files[p]) for p in self._unflushed}
            self._unflushed.clear()
        self._table.put(entries)

    def _key(self, path: str) -> bytes:
        return os.fsencode(os.path.join(self._root, path))
