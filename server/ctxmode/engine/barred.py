"""Which files the gate bars at this moment. What was said about such a file may well quote it."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ctxmode.engine.folders import UNTITLED
from ctxmode_index.git.repository import UNTRACKED
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.policy.ignore_files import RuleFiles, RulesError
from ctxmode_index.policy.listing import ignored_among
from ctxmode_index.policy.paths import PathGate
from ctxmode_index.search.searcher import FileKey

if TYPE_CHECKING:
    from ctxmode.conversation.label import Label

_UNINDEXED = FolderIndex()


class LiveGate:
    """Judges labels against one state of the indexes, and tells when an ignore file has changed."""

    def __init__(self, indexes: Mapping[str, FolderIndex]) -> None:
        self.indexes = indexes
        self._is_barred: dict[FileKey, bool] = {}
        self._rules = RuleFiles()
        self._rule_files: frozenset[str] = frozenset()

    def barred_among(self, labels: Collection["Label"]) -> set["Label"]:
        subjects = {label: label.subjects(list(self.indexes)) for label in labels}
        new = set[FileKey]().union(*subjects.values()).difference(self._is_barred)
        for root, index in self.indexes.items():
            paths = [_stand_in(file_key) for file_key in new if file_key.folder == root]
            self._rule_files = self._rule_files.union(index.listing.rule_files(paths))
        self.is_current()  # it reads them before they are applied, so no change falls in between
        closed = {file_key for file_key in new if file_key.folder not in (UNTITLED, *self.indexes)}
        barred = closed | barred_among(new - closed, self.indexes)
        self._is_barred |= {file_key: file_key in barred for file_key in new}
        return {label for label in labels if any(map(self._is_barred.get, subjects[label]))}

    def is_current(self) -> bool:
        try:
            return not self._rules.have_changed(self._rule_files)
        except RulesError:
            return False


def barred_among(
    places: Collection[FileKey], indexes: Mapping[str, FolderIndex] | None = None
) -> set[FileKey]:
    """By the ignore files as they are on disk, whether or not an index has seen them yet."""
    by_root: dict[str, dict[str, list[FileKey]]] = defaultdict(lambda: defaultdict(list))
    for file_key in places:
        if file_key.folder != UNTITLED:
            by_root[file_key.folder][_stand_in(file_key)].append(file_key)
    return {
        file_key
        for root, paths in by_root.items()
        for path in _barred_in(Path(root), paths, (indexes or {}).get(root, _UNINDEXED))
        for file_key in paths[path]
    }


def _stand_in(file_key: FileKey) -> str:
    """The gate judges files, so a folder is judged by one that might be in it."""
    is_folder = file_key.path.endswith("/") or os.path.isdir(f"{file_key.folder}/{file_key.path}")
    return (
        os.path.normpath(f"{file_key.path}/_").replace(os.sep, "/") if is_folder else file_key.path
    )


def _barred_in(root: Path, paths: Collection[str], index: FolderIndex) -> set[str]:
    untracked = [path for path in paths if not index.listing.files.get(path, UNTRACKED).staged]
    try:
        gate = PathGate(root, index.listing.read_unchecked_out)
        barred = {path for path in paths if path in index.skipped or gate.reason_against(path)}
        return barred | (ignored_among(root, untracked) if untracked and root.is_dir() else set())
    except RulesError:
        return set(paths)
