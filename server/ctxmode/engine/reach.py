"""Ties conversations to the live workspace: which files are meant, and which may be read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ctxmode.context.scope import ResolvedScope
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.conversation.label import AccessFilter
from ctxmode.conversation.redaction import echo, redact_prose
from ctxmode.engine.barred import LiveGate
from ctxmode.engine.folders import Folders
from ctxmode.engine.uris import path_of
from ctxmode_index.errors import UsageError
from ctxmode_index.search.searcher import FileKey

MOST_CHANGED_FILES = 200
REMEMBERED_SCOPES = 16
_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # other surrogates stand for bytes


class AccessFilters:
    """Keeps each scope's verdicts for as long as the indexes and rules that they came from."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._gate = LiveGate({})
        self._known: dict[tuple[ResolvedScope | None, frozenset[FileKey]], AccessFilter] = {}

    def of(
        self, scope: ResolvedScope | None, snapshot: WorkspaceSnapshot | None = None
    ) -> AccessFilter:
        indexes = {root: live.current for root, live in self._folders.indexes().items()}
        if indexes != self._gate.indexes or not self._gate.is_current():
            self._gate, self._known = LiveGate(indexes), {}
        if len(self._known) > REMEMBERED_SCOPES:
            self._known = {}
        files = _working_set(snapshot) if snapshot and scope and scope.working_set else frozenset()
        if (scope, files) not in self._known:
            self._known[scope, files] = AccessFilter(scope, files, self._gate)
        return self._known[scope, files]


def places_named(paths: Iterable[str], roots: list[str]) -> frozenset[FileKey]:
    """Follows links, so that a file cannot enter a scope under another name."""
    return frozenset(file_key for given in paths for file_key in _places(given, roots))


def _places(given: str, roots: list[str]) -> list[FileKey]:
    path = path_of(given) if given.startswith("file:") else Path(given)
    if path and given.strip() and not _NO_PATH.search(given):
        # A relative path that several folders hold may mean any of them, and so means them all.
        files = [Path(root, path) for root in roots]
        files = [Path(os.path.realpath(f)) for f in [*filter(os.path.lexists, files)] or files[:1]]
        owners = [max(filter(f.is_relative_to, roots), key=len, default="") for f in files]
        if owners and all(owners):
            return [
                FileKey(root, _name(file, root)) for file, root in zip(files, owners, strict=True)
            ]
    raise UsageError(
        f"`paths` has `{echo(given)}`, which is not in the workspace. "
        "Give a file's path, relative to its workspace folder."
    )


def _name(file: Path, root: str) -> str:
    """What names no file may be anything that was pasted by mistake."""
    name = file.relative_to(root).as_posix() + "/" * os.path.isdir(file)
    return name if os.path.lexists(file) else redact_prose(name)


def _working_set(snapshot: WorkspaceSnapshot) -> frozenset[FileKey]:
    changed = (
        FileKey(root, path)
        for root, log in snapshot.changes.items()
        for _, path in log.recent_paths[:MOST_CHANGED_FILES]
    )
    at_cursor = [snapshot.cursor.file_key] if snapshot.cursor else []
    return frozenset([*snapshot.open_files, *snapshot.unsaved, *at_cursor, *changed])
