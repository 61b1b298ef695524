"""One folder's index, kept fresh by a thread of its own. Readers never wait for that thread."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from pathlib import Path
from posixpath import basename
from queue import Empty, SimpleQueue

from ctxmode_index.changes.draft import Draft
from ctxmode_index.git.process import GitError
from ctxmode_index.git.repository import Repository
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.indexer import Indexer
from ctxmode_index.indexing.watcher import EVERYTHING, Watcher
from ctxmode_index.indexing.workers import StoppedError
from ctxmode_index.policy.listing import ignored_among
from ctxmode_index.policy.paths import IGNORE_FILE
from ctxmode_index.policy.walk import GITIGNORE
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.store.locations import Locations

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
        self,
        root: Path,
        locations: Locations,
        on_update: Callable[[], None],
        *,
        watch: bool,
        apart: tuple[str, ...] = (),
    ) -> None:
        """`apart` has the prefixes of the folders within this one that have their own index."""
        self.root = root
        self.apart = apart
        self.times = ChangeTimes(locations, root)
        self.drafts: dict[str, Draft] = {}  # of the open files; they tell when a save was typed
        self.listed = threading.Event()
        self.failure: str | None = None  # why the last attempt to catch up failed
        self._published = FolderIndex()
        self._narrowed = self._published, self._published  # see `heed_new_rules`
        self._locations = locations
        self._on_update = on_update
        self._indexer = Indexer(
            root, locations, self.times, self.drafts, self._publish, self._hints_meanwhile
        )
        self._watcher = Watcher(root, self.hint) if watch else None
        self._inbox: SimpleQueue[_Message] = SimpleQueue()
        self._put_off: list[_Message] = []
        self._ignored: set[str] = set()  # so that git is not asked at every line of a log
        self._has_ended = False
        self._scanned_at = self._scan_cost = 0.0
        self._logged: tuple[str, ...] = ()
        self._thread = threading.Thread(target=self._run, name=f"index {root}", daemon=True)

    @property
    def current(self) -> FolderIndex:
        index, (outdated, narrowed) = self._published, self._narrowed
        if all(reader.segment.is_intact() for reader in index.readers):
            return narrowed if index is outdated else index
        self.hint(EVERYTHING)
        return FolderIndex()

    @property
    def problems(self) -> tuple[str, ...]:
        unwatched = self._watcher.problem if self._watcher else None
        return tuple(filter(None, (self.failure, *self._published.problems, unwatched)))

    def start(self) -> None:
        self.hint(EVERYTHING)
        self._thread.start()

    def hint(self, path: str) -> None:
        self._inbox.put(path)

    def catch_up(self) -> Future[None]:
        """Done once all that is on disk and in git at this moment is in `current`."""
        done: Future[None] = Future()
        self._inbox.put(done)
        if self._has_ended:
            _release([done])
        return done

    def heed_new_rules(self, seen: FolderIndex, paths: Collection[str]) -> bool:
        """Whether an ignore file over any of the paths has changed since `seen` was listed.

        If so, `current` now follows it, sooner than the watcher could tell.
        """
        index = self._published
        try:
            if not (seen.is_listed and seen.listing.is_outdated_for(paths)):
                return False
            self._narrowed = index, index.by_present_rules() if index.is_listed else index
        except OSError:
            self._narrowed = index, FolderIndex()
        self.hint(EVERYTHING)
        return True

    def close(self) -> None:
        self._indexer.stop()
        self._inbox.put(None)
        self._thread.join(IDLE_SECONDS)
        self.times.flush()

    def _run(self) -> None:
        messages: list[_Message] = []
        try:
            self._indexer.load()
            while None not in (messages := self._receive()):
                self._try({m if isinstance(m, str) else EVERYTHING for m in messages})
                self.times.flush()
                _release(messages)
        except StoppedError:
            pass
        finally:
            self._has_ended = True
            self._hints_meanwhile()
            _release(messages + self._put_off)
        self._indexer.save()
        self._locations.remove_unused()
        if self._watcher:
            self._watcher.stop()

    def _try(self, hints: set[str]) -> None:
        began = time.monotonic()
        try:
            self._handle(hints)
        except StoppedError:
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            failure = f"cannot index {self.root}: {error}"
            if failure != self.failure and not isinstance(error, OSError | GitError):
                log.exception("cannot index %s", self.root)
            self.failure = failure
            self._scanned_at, self._scan_cost = time.monotonic(), time.monotonic() - began
            self._publish(FolderIndex())  # what it held may be stale, or no longer allowed
        if self._watcher and self.problems != self._logged:  # a command reports them by itself
            for problem in set(self.problems).difference(self._logged):
                log.warning("%s", problem)
            self._logged = self.problems
            self._on_update()

    def _hints_meanwhile(self) -> list[str]:
        """They are still handled in their turn."""
        first = len(self._put_off)
        while not self._inbox.empty():
            self._put_off.append(self._inbox.get())
        return [message for message in self._put_off[first:] if isinstance(message, str)]

    def _receive(self) -> list[_Message]:
        if self._put_off:
            messages, self._put_off = self._put_off, []
            return messages
        try:
            messages = [self._inbox.get(timeout=IDLE_SECONDS)]
        except Empty:
            return []
        deadline = time.monotonic() + LONGEST_BURST_SECONDS
        with suppress(Empty):
            while time.monotonic() < deadline:
                messages.append(self._inbox.get(timeout=QUIET_SECONDS))
        return messages

    def _handle(self, hints: set[str]) -> None:
        listed = {path for path in hints if path in self._indexer.listing.files}
        if (
            self._is_time_to_sweep()
            or (hints and self.failure)
            or self._alters_the_listing(hints, listed)
        ):
            self._scan()
        elif listed:
            self._indexer.refresh(listed)

    def _alters_the_listing(self, hints: set[str], listed: set[str]) -> bool:
        if EVERYTHING in hints or any(basename(p) in (GITIGNORE, IGNORE_FILE) for p in hints):
            return True
        # A file that came and went, as in an atomic save, is no news. A folder that went is.
        excluded, apart = self._indexer.listing.excluded, self._indexer.listing.apart
        elsewhere = (*apart, *(path for path in excluded if path.endswith("/")))
        new = [
            path.rstrip("/")
            for path in hints - listed - excluded.keys()
            if path.rstrip("/") not in self._ignored
            if path.endswith("/") or os.path.lexists(self.root / path)
            if not path.startswith(elsewhere)
        ]
        self._ignored |= ignored_among(self.root, new)
        return not self._ignored.issuperset(new)

    def _scan(self) -> None:
        began = time.monotonic()
        self._ignored.clear()
        if self._watcher:
            self._watcher.watch_work_tree()
            # Watching begins before reading, so that no change falls between the two.
            known = [checkout.repository for checkout in self._indexer.listing.checkouts]
            with suppress(GitError):
                self._watcher.watch_git(known or list(filter(None, [Repository.around(self.root)])))
        parsed = self._published.parsed
        self._indexer.scan(self.apart + self._locations.prefixes_in(self.root))
        known = [checkout.repository for checkout in self._indexer.listing.checkouts]
        if self._watcher and self._watcher.watch_git(known):
            self.hint(EVERYTHING)
        self._scanned_at = time.monotonic()
        self._scan_cost = self._scanned_at - began if self._published.parsed == parsed else 0

    def _is_time_to_sweep(self) -> bool:
        if not self._watcher:
            return False
        pause = max(SWEEP_SECONDS, self._scan_cost * SWEEP_COST_RATIO)
        if self._watcher.problem or self.failure:
            pause = self._scan_cost * UNWATCHED_COST_RATIO
        return time.monotonic() >= self._scanned_at + pause

    def _publish(self, index: FolderIndex) -> None:
        self._published, self.failure = index, None if index.is_listed else self.failure
        self._narrowed = index, index  # or the old one's segments would stay open
        self.listed.set()
        self._on_update()


def _release(messages: list[_Message]) -> None:
    for message in messages:
        if isinstance(message, Future):
            with suppress(InvalidStateError):
                message.set_result(None)
