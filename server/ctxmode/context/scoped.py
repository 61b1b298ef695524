"""The part of the world that a scope allows. Sources are handed this, and nothing wider."""

from collections.abc import Iterable, Iterator
from functools import partial
from heapq import merge
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ctxmode.context.scope import ResolvedScope
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode_index.caching import cached_property
from ctxmode_index.changes.history import History
from ctxmode_index.changes.log import Recency
from ctxmode_index.changes.timeline import Edit, Timeline
from ctxmode_index.search.searcher import FileKey, Searcher
from ctxmode_index.search.sparse import Floats

if TYPE_CHECKING:
    from ctxmode.context.resolve.bindings import Bindings

MOST_CHANGED_FILES = 200


class FileEdit(NamedTuple):
    file: int
    file_key: FileKey
    edit: Edit


class ScopedSnapshot:
    def __init__(self, snapshot: WorkspaceSnapshot, scope: ResolvedScope) -> None:
        self._changes = snapshot.changes
        self._unsaved = snapshot.unsaved
        self._timelines: dict[int, Timeline] = {}
        readers = tuple(reader.within(scope.mask(reader)) for reader in snapshot.readers)
        self.searcher = snapshot.caches.searchers.get(readers, partial(Searcher, readers))
        self.caches = snapshot.caches
        # A review comes back to the same callers for one change after another.
        self.bindings: dict[object, Bindings] = {}
        self.open_files = self._find_all(snapshot.open_files)
        self.reviewed = [each for each in snapshot.reviewed if scope.allows(each.file_key)]
        # A cursor outside the scope has no file here, and so can only steer.
        self.cursor_file = self.searcher.find(snapshot.cursor.file_key) if snapshot.cursor else None

    def timeline(self, file: int) -> Timeline:
        if file not in self._timelines:
            file_key = self.searcher.file_key(file)
            self._timelines[file] = self._unsaved.get(file_key) or self._changes[
                file_key.folder
            ].timeline(
                file_key.path, self.searcher.digest(file), partial(self.searcher.document, file)
            )
        return self._timelines[file]

    @cached_property
    def edits(self) -> list[FileEdit]:
        """The recent edits, the newest first."""
        edits = [
            FileEdit(file, file_key, edit)
            for file_key, file in self._changed_files().items()
            for edit in self.timeline(file).edits
        ]
        edits.sort(key=lambda each: (each.file_key, each.edit.rows.start))
        edits.sort(key=lambda each: each.edit.change.when, reverse=True)
        return edits

    def changed_with(self, file_key: FileKey) -> Floats:
        """For each file, the share of this one's commits that changed it too."""
        shares = np.zeros(len(self.searcher.live_files))
        history = self._history_of(file_key)
        for path, share in history.co_changes(file_key.path).items() if history else ():
            if (file := self.searcher.find(FileKey(file_key.folder, path))) is not None:
                shares[file] = share
        return shares

    def _history_of(self, file_key: FileKey) -> History | None:
        log = self._changes.get(file_key.folder)
        return log.history_of(file_key.path) if log else None

    def _find_all(self, file_keys: Iterable[FileKey]) -> list[int]:
        return [file for file in map(self.searcher.find, file_keys) if file is not None]

    def _changed_files(self) -> dict[FileKey, int]:
        def newest_first(folder: str) -> Iterator[tuple[Recency, FileKey]]:
            return (
                (key, FileKey(folder, path)) for key, path in self._changes[folder].recent_paths
            )

        saved = merge(*map(newest_first, self._changes), reverse=True)
        files: dict[FileKey, int] = {}
        for file_key in chain(self._unsaved, (file_key for _, file_key in saved)):
            if (file := self.searcher.find(file_key)) is not None:
                files[file_key] = file
                if len(files) == MOST_CHANGED_FILES:
                    break
        return files
