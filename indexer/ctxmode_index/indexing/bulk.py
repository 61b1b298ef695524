"""The work that is too large to do in place: a backlog of files to index, and merges."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from ctxmode_index.indexing.ingest import (
    PARSE_SECONDS,
    FileSource,
    Ingested,
    Stamp,
    ingest_to_disk,
    read_source,
)
from ctxmode_index.indexing.segment_store import TOLERATED_SEGMENTS, Merge, SegmentStore
from ctxmode_index.indexing.workers import Workers
from ctxmode_index.locations import Locations

SEGMENTS_WHILE_BUILDING = 48


@dataclass(slots=True, eq=False)
class StaleFile:
    """One version of a file that the index lacks."""

    size: int  # of the work, in bytes
    version: Stamp | str | None = None  # its stamp, or its blob if it is not checked out
    modified: int = 0
    is_edit: bool = False  # an earlier version was known
    is_doubtful: bool = False  # it was asked about after a worker may have read it


Batch = Mapping[str, StaleFile]


class BulkWork:
    """Hands work to the worker processes and stores what they finish, without ever waiting.

    `on_done` is called, on another thread, when there is something to `collect`.
    """

    def __init__(
        self, root: Path, locations: Locations, store: SegmentStore, on_done: Callable[[], None]
    ) -> None:
        self.waiting: dict[str, StaleFile] = {}  # a file that leaves this is no longer wanted
        self.dangerous: set[str] = set()  # they have crashed a worker
        self.parsed = 0
        self._root = root
        self._store = store
        self._ingest = partial(ingest_to_disk, root, locations)
        self._on_done = on_done
        self._workers = Workers()
        self._queued: deque[Batch] = deque()
        self._running: dict[Future[list[Ingested]], Batch] = {}
        self._merge: Merge | None = None
        self._may_merge = True

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._merge)

    def add(self, batch: Batch, *, is_urgent: bool = False) -> None:
        self.waiting |= batch
        self._queued.insert(0 if is_urgent else len(self._queued), batch)

    def collect(self) -> list[str]:
        """Stores what is finished, and gives those of its paths that need another look."""
        if (merge := self._merge) and merge.result.done():
            self._merge, self._may_merge = None, self._store.finish_merge(merge)
        doubtful = []
        for finished in [future for future in self._running if future.done()]:
            batch = self._running.pop(finished)
            wanted = self._still_wanted(batch)
            for ingested in finished.result():
                self._store.add(ingested, outdated=batch.keys() - wanted.keys())
                self.parsed += ingested.parsed
            doubtful += [path for path in wanted if self.waiting.pop(path).is_doubtful]
        return doubtful

    def submit(self, sources_of: Callable[[Collection[str]], list[FileSource]]) -> None:
        """Keeps the workers busy while there is work."""
        while self._queued and len(self._running) < self._workers.capacity:
            if batch := self._still_wanted(self._queued.popleft()):
                for file in batch.values():
                    file.is_doubtful = False
                future = self._workers.submit(partial(self._run, self._workers, sources_of(batch)))
                self._running[future] = batch
                future.add_done_callback(lambda _: self._on_done())
        if self._may_merge and not self._merge:
            tolerated = SEGMENTS_WHILE_BUILDING if self._running else TOLERATED_SEGMENTS
            self._merge = self._store.start_merge(self._workers, tolerated)
            if self._merge:
                self._merge.result.add_done_callback(lambda _: self._on_done())

    def reset(self) -> None:
        """Drops what is left to do and ends the processes, so that an idle server has none."""
        self._workers.release()
        self._workers = Workers()
        self.waiting.clear()
        self._queued.clear()
        self._running.clear()
        self._merge, self._may_merge = None, True

    def _still_wanted(self, batch: Batch) -> Batch:
        return {path: file for path, file in batch.items() if self.waiting.get(path) is file}

    def _run(self, workers: Workers, sources: list[FileSource]) -> list[Ingested]:
        work = partial(self._ingest, seconds=PARSE_SECONDS)
        result = workers.run_alone(work, sources, attempts=2)
        return [result] if result else list(self._around_the_crash(workers, sources))

    def _around_the_crash(self, workers: Workers, sources: list[FileSource]) -> Iterator[Ingested]:
        """Halves the batch down to the file that crashes its grammar, which loses its symbols."""
        if len(sources) == 1:
            self.dangerous.add(path := sources[0].path)
            if result := workers.run_alone(partial(self._ingest, seconds=0), sources):
                yield result
                return
            with suppress(FileNotFoundError):  # with its stamp, so that no scan tries it again
                state, _ = read_source(self._root, sources[0])
                yield Ingested({path: replace(state, skipped="it crashes the indexer")})
            return
        for half in (sources[: len(sources) // 2], sources[len(sources) // 2 :]):
            result = workers.run_alone(partial(self._ingest, seconds=PARSE_SECONDS), half)
            yield from [result] if result else self._around_the_crash(workers, half)
