"""The part of the world that a scope allows. Sources are handed this, and nothing wider."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from heapq import merge
from itertools import chain
from typing import NamedTuple

import numpy as np

from ctxmode.context.scope import Boundary
from ctxmode.context.world import World
from ctxmode_index.changes.history import History
from ctxmode_index.changes.log import Recency
from ctxmode_index.changes.timeline import Edit, Timeline
from ctxmode_index.search.snapshot import Place, Snapshot
from ctxmode_index.search.tally import Floats

MOST_CHANGED_FILES = 200

_snapshot_of = lru_cache(maxsize=1)(Snapshot)  # one question after another sees the same parts


class FileEdit(NamedTuple):
    file: int
    place: Place
    edit: Edit


class View:
    def __init__(self, world: World, boundary: Boundary) -> None:
        self._changes = world.changes
        self._unsaved = world.unsaved
        self._timelines: dict[int, Timeline] = {}
        self.snapshot = _snapshot_of(
            tuple(part.within(boundary.mask(part)) for part in world.parts)
        )
        self.open_files = self._find_all(world.open_files)
        self.reviewed = [each for each in world.reviewed if boundary.allows(each.place)]
        # A cursor outside the scope has no file here, and so can only steer.
        self.cursor_file = self.snapshot.find(world.cursor.place) if world.cursor else None

    def timeline(self, file: int) -> Timeline:
        if file not in self._timelines:
            place = self.snapshot.place(file)
            self._timelines[file] = self._unsaved.get(place) or self._changes[
                place.folder
            ].timeline(
                place.path, self.snapshot.digest(file), partial(self.snapshot.document, file)
            )
        return self._timelines[file]

    @cached_property
    def edits(self) -> list[FileEdit]:
        """The recent edits, the newest first."""
        edits = [
            FileEdit(file, place, edit)
            for place, file in self._changed_files().items()
            for edit in self.timeline(file).edits
        ]
        edits.sort(key=lambda each: (each.place, each.edit.rows.start))
        edits.sort(key=lambda each: each.edit.change.when, reverse=True)
        return edits

    def changed_with(self, place: Place) -> Floats:
        """For each file, the share of this one's commits that changed it too."""
        shares = np.zeros(len(self.snapshot.live_files))
        history = self._history_of(place)
        for path, share in history.companions(place.path).items() if history else ():
            if (file := self.snapshot.find(Place(place.folder, path))) is not None:
                shares[file] = share
        return shares

    def _history_of(self, place: Place) -> History | None:
        log = self._changes.get(place.folder)
        return log.history_of(place.path) if log else None

    def _find_all(self, places: Iterable[Place]) -> list[int]:
        return [file for file in map(self.snapshot.find, places) if file is not None]

    def _changed_files(self) -> dict[Place, int]:
        def newest_first(folder: str) -> Iterator[tuple[Recency, Place]]:
            return ((key, Place(folder, path)) for key, path in self._changes[folder].recent_paths)

        saved = merge(*map(newest_first, self._changes), reverse=True)
        files: dict[Place, int] = {}
        for place in chain(self._unsaved, (place for _, place in saved)):
            if (file := self.snapshot.find(place)) is not None:
                files[place] = file
                if len(files) == MOST_CHANGED_FILES:
                    break
        return files
