"""Compares a folder with its index, and does the work that makes them equal."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ctxmode_index.changes.draft import Draft
from ctxmode_index.git.repository import UNTRACKED
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.ingest import (
    PARSE_SECONDS,
    FileSource,
    FileState,
    Ingested,
    content_cache,
    ingest,
    ingest_to_disk,
    read_source,
    stamp_of,
)
from ctxmode_index.indexing.segment_store import SegmentStore
from ctxmode_index.indexing.tracker import Tracker
from ctxmode_index.indexing.workers import Workers
from ctxmode_index.policy.content import LARGEST_CODE
from ctxmode_index.policy.listing import Listing, list_files
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.store.locations import Locations

# Work is counted in bytes, with a charge for each file.
FILE_OVERHEAD = 2000
UNKNOWN_SIZE = 8000
IN_PLACE_BYTES = 500_000  # less work than this is done before a worker would have started
IN_PLACE_SECONDS = 0.5
BATCH_BYTES = 1_500_000
SEGMENTS_WHILE_BUILDING = 48
ANNOUNCEMENT_COST_RATIO = 50
LONGEST_SILENCE = 3.0  # seconds
NOT_IN_THE_CLONE = FileState(None, 0, (), skipped="neither checked out nor in this clone")


class Indexer:
    """To be used from one thread, but for `stop`."""

    def __init__(
        self,
        root: Path,
        locations: Locations,
        times: ChangeTimes,
        drafts: Mapping[str, Draft],
        publish: Callable[[FolderIndex], None],
        saves_meanwhile: Callable[[], Iterable[str]],
    ) -> None:
        """`saves_meanwhile` is asked, during bulk work, for paths that should not wait for it."""
        self._saves_meanwhile = saves_meanwhile
        self._root = root
        self._locations = locations
        self._publish = publish
        self._store = SegmentStore(str(root), locations.workspace(root))
        self._tracker = Tracker(times, drafts, content_cache(locations))
        self._workers = Workers()
        self._parsed = 0
        self._saves: dict[str, FileState] = {}  # ingested in place, and not in git
        self._next_announcement = 0.0
        self._dangerous: set[str] = set()  # they have crashed a worker
        self.listing = Listing()

    def load(self) -> None:
        """Nothing stored is published before a scan: a file may have been excluded since."""
        self._store.load()

    def scan(self, apart: tuple[str, ...]) -> None:
        """Catch up with all that is on disk and in git, but for the folders that are apart."""
        self.listing = list_files(self._root, apart)
        self._store.remove(self._store.states.keys() - self.listing.files.keys())
        self.refresh(self.listing.files)

    def refresh(self, paths: Iterable[str]) -> None:
        """Catch up with files that are in the listing."""
        stale = self._stale(dict.fromkeys([*paths, *self._store.drop_damaged()]))
        try:
            while not self._ingest_in_place(stale):
                stale = self._stale(self._ingest_in_workers(stale))
            self._store.merge_due(self._workers)
        finally:
            self._workers.release()
        self._saves = {p: s for p, s in self._saves.items() if not self._is_in_git(p, s)}
        self._announce(waiting=())

    def save(self) -> None:
        self._store.save()

    def stop(self) -> None:
        self._workers.stop()

    def _stale(self, paths: Iterable[str]) -> dict[str, int]:
        """The files to ingest, each with its size. They, and those that are gone, are masked."""
        stale, gone, sparse = {}, [], []
        restamped: dict[str, FileState] = {}
        states, root = self._store.states, f"{self._root}/"
        for path in paths:
            known, size = states.get(path), UNKNOWN_SIZE
            try:
                status = os.lstat(root + path)
                if known and known.stamp == stamp_of(status):
                    continue
                size = min(status.st_size, LARGEST_CODE) + FILE_OVERHEAD
            except (FileNotFoundError, NotADirectoryError):
                tracked = self.listing.files[path]
                if not tracked.is_sparse:
                    gone.append(path)
                elif not known or tracked.staged not in known.blobs:
                    sparse.append(path)
                continue
            except OSError:
                pass  # reading it will tell why
            if known and (same := self._if_unchanged(path, known)):
                restamped |= {path: same} if same != known else {}
            else:
                stale[path] = size
        lacking = self.listing.lacking(sparse)
        stale |= {path: UNKNOWN_SIZE for path in sparse if path not in lacking}
        absent = {
            path: NOT_IN_THE_CLONE for path in lacking if states.get(path) != NOT_IN_THE_CLONE
        }
        self._store.remove([*gone, *stale, *absent])
        self._store.restamp(restamped | absent)
        self._forget_replaced_saves(stale)
        return stale

    def _if_unchanged(self, path: str, known: FileState) -> FileState | None:
        try:
            state, _ = read_source(self._root, FileSource(path, _hash_name(self.listing, path)))
        except FileNotFoundError:
            return None
        is_same = state.blobs == known.blobs and (state.blobs or state.skipped == known.skipped)
        return replace(known, stamp=state.stamp) if is_same else None

    def _forget_replaced_saves(self, stale: Collection[str]) -> None:
        """A save that git never had, once the next has replaced it, would only fill the cache."""
        replaced = [self._saves.pop(path).digest for path in self._saves.keys() & stale]
        content_cache(self._locations).delete(replaced)

    def _is_in_git(self, path: str, state: FileState) -> bool:
        tracked = self.listing.files.get(path, UNTRACKED)
        return tracked.staged in state.blobs or tracked.committed in state.blobs

    def _ingest_in_place(self, sizes: dict[str, int]) -> bool:
        """False, with nothing done, if it is work for another process."""
        if sum(sizes.values()) > IN_PLACE_BYTES or not self._dangerous.isdisjoint(sizes):
            return False
        try:
            ingested = ingest(self._root, self._locations, self._sources(sizes), IN_PLACE_SECONDS)
        except TimeoutError:
            return False
        self._store.add_to_delta(ingested)
        self._saves |= ingested.states
        self._parsed += ingested.parsed
        return True

    def _ingest_in_workers(self, sizes: dict[str, int]) -> set[str]:
        """Gives the paths that changed meanwhile and are still to do."""
        waiting = set(sizes)
        work = partial(ingest_to_disk, self._root, self._locations, seconds=PARSE_SECONDS)
        results = self._workers.run(work, map(self._sources, batches(sizes)))
        self._announce(waiting)
        for sources, result in results:
            for ingested in [result] if result else self._around_the_crash(sources):
                self._store.add(ingested)
                self._parsed += ingested.parsed
            waiting.difference_update(source.path for source in sources)
            if waiting:
                self._store.merge_due(self._workers, SEGMENTS_WHILE_BUILDING)
                if self._take_saves(waiting) or time.monotonic() >= self._next_announcement:
                    self._announce(waiting)
        self._store.merge_due(self._workers)
        self._store.save()
        return waiting

    def _take_saves(self, waiting: set[str]) -> bool:
        """What is too much to do in place joins those that wait."""
        paths = {path for path in self._saves_meanwhile() if path in self.listing.files} - waiting
        if paths and not self._ingest_in_place(stale := self._stale(paths)):
            waiting.update(stale)
        return bool(paths)

    def _around_the_crash(self, sources: list[FileSource]) -> Iterator[Ingested]:
        """Halve the batch down to the file that crashes its grammar, which loses its symbols."""
        work = partial(ingest_to_disk, self._root, self._locations)
        if len(sources) == 1:
            self._dangerous.add(path := sources[0].path)
            if result := self._workers.run_alone(partial(work, seconds=0), sources):
                yield result
                return
            with suppress(FileNotFoundError):  # with its stamp, so that no scan tries it again
                state, _ = read_source(self._root, sources[0])
                yield Ingested({path: replace(state, skipped="it crashes the indexer")})
            return
        for half in (sources[: len(sources) // 2], sources[len(sources) // 2 :]):
            result = self._workers.run_alone(partial(work, seconds=PARSE_SECONDS), half)
            yield from [result] if result else self._around_the_crash(half)

    def _sources(self, paths: Collection[str]) -> list[FileSource]:
        return sources_of(self._root, self.listing, paths)

    def _announce(self, waiting: Collection[str]) -> None:
        began = time.thread_time()
        skipped = {path: s.skipped for path, s in self._store.states.items() if s.skipped}
        self._publish(
            FolderIndex(
                readers=tuple(self._store.readers),
                changes=self._tracker.update(self.listing, self._store),
                listing=self.listing,
                skipped=self.listing.excluded | skipped,
                waiting=frozenset(waiting),
                is_listed=True,
                parsed=self._parsed,
                problems=(*self.listing.problems, *self._store.problems),
            )
        )
        # This looks at every file, so after every batch it would grow as their square.
        cost = time.thread_time() - began
        self._next_announcement = time.monotonic() + min(
            LONGEST_SILENCE, ANNOUNCEMENT_COST_RATIO * cost
        )


def sources_of(root: Path, listing: Listing, paths: Collection[str]) -> list[FileSource]:
    tracked = listing.files
    in_git = {
        path: blob
        for path in paths
        if tracked[path].is_sparse and not os.path.lexists(root / path)
        if (blob := tracked[path].staged)
    }
    blobs = listing.read_blobs(in_git.items())
    return [FileSource(p, _hash_name(listing, p), blobs.get(in_git.get(p, ""))) for p in paths]


def batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    batch, total = [], 0
    for path, size in sizes.items():
        batch.append(path)
        total += size
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _hash_name(listing: Listing, path: str) -> str:
    checkout = listing.checkout_of(path)
    return checkout.repository.hash_name if checkout else "sha1"
