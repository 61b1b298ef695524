"""Ties conversations to the live workspace: which files are meant, and which may be read."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ctxmode.context.scope import Boundary
from ctxmode.context.world import World
from ctxmode.engine.barred import LiveGate
from ctxmode.engine.folders import Folders
from ctxmode.engine.uris import path_of
from ctxmode.memory.admission import admit, echo
from ctxmode.memory.label import Reach
from ctxmode.validation import UsageError
from ctxmode_index.search.snapshot import Place

MOST_CHANGED_FILES = 200
REMEMBERED_SCOPES = 16
_NO_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # other surrogates stand for bytes


class Reaches:
    """Keeps each scope's verdicts for as long as the indexes and rules that they came from."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._gate = LiveGate({})
        self._known: dict[tuple[Boundary | None, frozenset[Place]], Reach] = {}

    def of(self, scope: Boundary | None, world: World | None = None) -> Reach:
        indexes = {root: live.current for root, live in self._folders.indexes().items()}
        if indexes != self._gate.indexes or not self._gate.is_current():
            self._gate, self._known = LiveGate(indexes), {}
        if len(self._known) > REMEMBERED_SCOPES:
            self._known = {}
        files = _working_set(world) if world and scope and scope.working_set else frozenset()
        if (scope, files) not in self._known:
            self._known[scope, files] = Reach(scope, files, self._gate)
        return self._known[scope, files]


def places_named(paths: Iterable[str], roots: list[str]) -> frozenset[Place]:
    """Follows links, so that a file cannot enter a scope under another name."""
    return frozenset(place for given in paths for place in _places(given, roots))


def _places(given: str, roots: list[str]) -> list[Place]:
    path = path_of(given) if given.startswith("file:") else Path(given)
    if path and given.strip() and not _NO_PATH.search(given):
        # A relative path that several folders hold may mean any of them, and so means them all.
        files = [Path(root, path) for root in roots]
        files = [Path(os.path.realpath(f)) for f in [*filter(os.path.lexists, files)] or files[:1]]
        owners = [max(filter(f.is_relative_to, roots), key=len, default="") for f in files]
        if owners and all(owners):
            return [
                Place(root, _name(file, root)) for file, root in zip(files, owners, strict=True)
            ]
    raise UsageError(
        f"`paths` has `{echo(given)}`, which is not in the workspace. "
        "Give a file's path, relative to its workspace folder."
    )


def _name(file: Path, root: str) -> str:
    """What names no file may be anything that was pasted by mistake."""
    name = file.relative_to(root).as_posix() + "/" * os.path.isdir(file)
    return name if os.path.lexists(file) else admit(name)


def _working_set(world: World) -> frozenset[Place]:
    changed = (
        Place(root, path)
        for root, log in world.changes.items()
        for _, path in log.recent_paths[:MOST_CHANGED_FILES]
    )
    at_cursor = [world.cursor.place] if world.cursor else []
    return frozenset([*world.open_files, *world.unsaved, *at_cursor, *changed])
