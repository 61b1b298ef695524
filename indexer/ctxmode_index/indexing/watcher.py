"""Hints that something may have changed, from the work tree and from git's own files."""

import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import join

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from ctxmode_index.git.repository import Repository
from ctxmode_index.policy.listing import ignored_among
from ctxmode_index.policy.walk import is_closed_folder

MOST_SEPARATE_WATCHES = 100  # each costs a thread
EVERYTHING = ""  # the hint that names no one path

_WATCHDOG_LOG = logging.getLogger("watchdog")
_GIT_FILES = {"index", "HEAD", "packed-refs", "config", "shallow"}
_GIT_FOLDERS = ["refs/heads", "reftable", "info"]
# Without a filter, merely reading a file raises events.
_KINDS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]

_Target = tuple[Path, bool]  # a folder, and whether all below it is watched too


class Watcher(events.FileSystemEventHandler):
    """Calls `hint`, on a thread of its own, with a path below the root or with EVERYTHING."""

    def __init__(self, root: Path, hint: Callable[[str], None]) -> None:
        self._root = root
        self._hint = hint
        self._observer = Observer()
        self._watches: dict[_Target, ObservedWatch] = {}
        self._git_dirs: frozenset[Path] = frozenset()
        self._vanished: set[Path] = set()
        self._failure: str | None = None
        # A folder that is made later and cannot be watched is only told to watchdog's log.
        self._complaints = _Complaints(str(root))

    @property
    def problem(self) -> str | None:
        """Why some changes may go unseen."""
        cause = self._failure or self._complaints.cause
        return cause and f"cannot watch {self._root}, so changes show some seconds late: {cause}"

    def watch_work_tree(self) -> None:
        self._watch({t for t in self._watches if self._is_git(t[0])} | self._work_tree_targets())

    def watch_git(self, repositories: Sequence[Repository]) -> bool:
        """Whether any watch is new, in which case what it would have seen was missed."""
        before = set(self._watches)
        kept = {target for target in before if not self._is_git(target[0])}
        self._git_dirs = frozenset(d for r in repositories for d in (r.git_dir, r.common_dir))
        folders = [(d / name, True) for d in self._git_dirs for name in _GIT_FOLDERS]
        self._watch(kept | {(d, False) for d in self._git_dirs} | set(folders))
        return not before.issuperset(self._watches)

    def stop(self) -> None:
        self._complaints.close()
        if self._observer.is_alive():
            self._observer.stop()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._hint(EVERYTHING)
            return
        if isinstance(event, events.DirDeletedEvent | events.DirMovedEvent):
            self._vanished.add(Path(os.fsdecode(event.src_path)))
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            if self._is_git(path):
                if path.suffix != ".lock" and self._matters_to_git(path):
                    self._hint(EVERYTHING)
            elif path.is_relative_to(self._root):
                relative = path.relative_to(self._root).as_posix()
                if path.name == ".git" or path == self._root:
                    self._hint(EVERYTHING)
                elif not is_closed_folder(relative.rpartition("/")[0]):
                    self._hint(f"{relative}/" if event.is_directory else relative)

    def _work_tree_targets(self) -> set[_Target]:
        """Linux pays for every folder below a watch, so ignored trees near the top are left out."""
        if sys.platform != "linux":
            return {(self._root, True)}
        below = {"": self._folders_in("")}
        if len(below[""]) > MOST_SEPARATE_WATCHES:
            return {(self._root, True)}
        for top in filter(lambda name: not is_closed_folder(name), below[""]):
            if len(inner := self._folders_in(top)) <= MOST_SEPARATE_WATCHES // 4:
                below[top] = inner
        folders = [folder for each in below.values() for folder in each]
        unwanted = {*filter(is_closed_folder, folders), *ignored_among(self._root, folders)}
        targets = {"": False} | {top: True for top in below[""] if top not in unwanted}
        for top in sorted(targets.keys() & below.keys() - {""}):
            has_a_tree = any(map(self._folders_in, unwanted.intersection(below[top])))
            if has_a_tree and len(targets) + len(below[top]) <= MOST_SEPARATE_WATCHES:
                targets |= {top: False} | {f: True for f in below[top] if f not in unwanted}
        return {(self._root / folder, is_recursive) for folder, is_recursive in targets.items()}

    def _folders_in(self, folder: str) -> list[str]:
        with suppress(OSError), os.scandir(self._root / folder) as entries:
            return [join(folder, e.name) for e in entries if e.is_dir(follow_symlinks=False)]
        return []

    def _watch(self, targets: set[_Target]) -> None:
        # A folder that was removed and made again needs a new watch.
        vanished, self._vanished = self._vanished, set()
        for target in [t for t in self._watches if t not in targets or t[0] in vanished]:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(target))
        for folder, is_recursive in targets - self._watches.keys() if not self._failure else ():
            try:
                if not self._observer.is_alive():
                    self._observer.start()
                self._watches[folder, is_recursive] = self._observer.schedule(
                    self, str(folder), recursive=is_recursive, event_filter=_KINDS
                )
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except (OSError, RuntimeError) as error:  # no watch, or no thread, is left
                self._failure = str(error)
                return

    def _is_git(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._git_dirs))

    def _matters_to_git(self, path: Path) -> bool:
        folders = (d / name for d in self._git_dirs for name in _GIT_FOLDERS)
        is_top_file = path.name in _GIT_FILES and path.parent in self._git_dirs
        return is_top_file or path in self._git_dirs or any(map(path.is_relative_to, folders))


class _Complaints(logging.Handler):
    """Keeps the cause of watchdog's last failure to watch a folder below the root."""

    def __init__(self, root: str) -> None:
        super().__init__()
        self._root = root
        self.cause: str | None = None
        _WATCHDOG_LOG.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        match record.args:
            case (bytes(folder), OSError() as error) if os.fsdecode(folder).startswith(self._root):
                self.cause = str(error)

    def close(self) -> None:
        _WATCHDOG_LOG.removeHandler(self)
        super().close()
