"""One folder's index, kept fresh by a thread of its own. Readers never wait for that thread."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from queue import Empty, SimpleQueue

from ctxmode_index.changes.draft import Draft
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.indexer import Indexer
from ctxmode_index.indexing.workers import StoppedError
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.store.locations import Locations
from ctxmode_index.workspace.gate import IGNORE_FILE
from ctxmode_index.workspace.git import Repository
from ctxmode_index.workspace.listing import GITIGNORE, ignored_among
from ctxmode_index.workspace.watcher import EVERYTHING, Watcher

log = logging.getLogger(__name__)

QUIET_SECONDS = 0.005  # a save is several events, and is read once they stop
LONGEST_BURST_SECONDS = 0.3
IDLE_SECONDS = 2.0
# Events get lost, so an idle folder is scanned anyway: seldom enough to cost under 1% of a core.
SWEEP_SECONDS = 60.0
SWEEP_COST_RATIO = 200
UNWATCHED_COST_RATIO = 20

_Message = str | Future[None] | None  # a hint, someone who waits for a scan, or the end


class LiveIndex:
    def __init__(
        self, root: Path, locations: Locations, on_update: Callable[[], None], *, watch: bool
    ) -> None:
        self.root = root
        self.current = FolderIndex()
        self.times = ChangeTimes(locations, root)
        self.drafts: dict[str, Draft] = {}  # of the open files; they tell when a save was typed
        self.listed = threading.Event()
        self.failure: str | None = None  # why the last attempt to catch up failed
        self._locations = locations
        self._on_update = on_update
        self._indexer = Indexer(root, locations, self.times, self.drafts, self._publish)
        self._watcher = Watcher(root, self.hint) if watch else None
        self._inbox: SimpleQueue[_Message] = SimpleQueue()
        self._next_sweep = 0.0
        self._thread = threading.Thread(target=self._run, name=f"index {root}", daemon=True)

    def start(self) -> None:
        self.hint(EVERYTHING)
        self._thread.start()

    def hint(self, path: str) -> None:
        self._inbox.put(path)

    def catch_up(self) -> Future[None]:
        """Done once all that is on disk and in git at this moment is in `current`."""
        done: Future[None] = Future()
        self._inbox.put(done)
        return done

    def close(self) -> None:
        self._indexer.stop()
        self._inbox.put(None)
        self._thread.join(IDLE_SECONDS)
        self.times.flush()

    def _run(self) -> None:
        self._indexer.load()
        while None not in (messages := self._receive()):
            try:
                self._handle({m if isinstance(m, str) else EVERYTHING for m in messages})
            except StoppedError:
                break
            except Exception as error:  # the next hint or sweep tries again
                log.exception("cannot index %s", self.root)
                self.failure = f"cannot index {self.root}: {error}"
                self._next_sweep = time.monotonic() + SWEEP_SECONDS
                self.listed.set()
            self.times.flush()
            _release(messages)
        _release(messages)
        while not self._inbox.empty():
            _release([self._inbox.get()])
        self._indexer.save()
        self._locations.remove_unused()
        if self._watcher:
            self._watcher.stop()

    def _receive(self) -> list[_Message]:
        try:
            messages = [self._inbox.get(timeout=IDLE_SECONDS)]
        except Empty:
            is_due = self._watcher and time.monotonic() >= self._next_sweep
            return [EVERYTHING] if is_due else []
        deadline = time.monotonic() + LONGEST_BURST_SECONDS
        with suppress(Empty):
            while time.monotonic() < deadline:
                messages.append(self._inbox.get(timeout=QUIET_SECONDS))
        return messages

    def _handle(self, hints: set[str]) -> None:
        if not hints:
            return
        listed = {path for path in hints if path in self._indexer.listing.files}
        if self.failure or self._alters_the_listing(hints, listed):
            self._scan()
        elif listed:
            self._indexer.refresh(listed)

    def _alters_the_listing(self, hints: set[str], listed: set[str]) -> bool:
        if EVERYTHING in hints or any(basename(p) in (GITIGNORE, IGNORE_FILE) for p in hints):
            return True
        # A file that came and went, as in an atomic save, is no news. A folder that went is.
        new = [
            path.rstrip("/")
            for path in hints - listed - self._indexer.listing.excluded.keys()
            if path.endswith("/") or os.path.lexists(self.root / path)
        ]
        return bool(new) and len(ignored_among(self.root, new)) < len(set(new))

    def _scan(self) -> None:
        began = time.monotonic()
        is_watched = False
        if self._watcher:
            self._watcher.watch_work_tree()
            # Watching begins before reading, so that no change falls between the two.
            known = [checkout.repository for checkout in self._indexer.listing.checkouts]
            self._watcher.watch_git(known or list(filter(None, [Repository.around(self.root)])))
        parsed = self.current.parsed
        self._indexer.scan()
        self.failure = None
        if self._watcher:
            if self._watcher.watch_git([c.repository for c in self._indexer.listing.checkouts]):
                self.hint(EVERYTHING)
            is_watched = self._watcher.is_reliable
        cost = time.monotonic() - began if self.current.parsed == parsed else 0
        pause = max(SWEEP_SECONDS, cost * SWEEP_COST_RATIO)
        self._next_sweep = time.monotonic() + (pause if is_watched else cost * UNWATCHED_COST_RATIO)

    def _publish(self, index: FolderIndex) -> None:
        self.current = index
        self.listed.set()
        self._on_update()


def _release(messages: list[_Message]) -> None:
    for message in messages:
        if isinstance(message, Future):
            message.set_result(None)
