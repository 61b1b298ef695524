"""Judges each commit by the files that it touched, under every name that they have had."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from heapq import merge
from typing import NamedTuple

from ctxmode_index.cancellation import checkpoint
from ctxmode_index.changes.git_diffs import MOST_PATHS
from ctxmode_index.changes.history import History, list_commits
from ctxmode_index.changes.patches import FilePatch
from ctxmode_index.changes.readable import ReadableCommit
from ctxmode_index.document import Document
from ctxmode_index.git.process import GitError, run
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.policy.ignore_files import top_of
from ctxmode_index.policy.policy import RULE_FILES
from ctxmode_index.policy.rules import Rules

MOST_MERGED = 3


class _Touch(NamedTuple):
    today: str
    path: str
    old_path: str
    fate: str


class CommitLog:
    """One folder's commits, for one request."""

    def __init__(self, index: FolderIndex, allows: Callable[[str], bool] = lambda _: True) -> None:
        self._index = index
        self._allows = allows
        self._rules: dict[str, Rules] = {}  # by commit
        self._symbols: dict[str, dict[int, list[str]]] = {}  # by path and age

    def within(self, allows: Callable[[str], bool]) -> "CommitLog":
        return CommitLog(self._index, cache(lambda path: self._allows(path) and allows(path)))

    def about(self, is_wanted: Callable[[str], bool]) -> Iterator[ReadableCommit]:
        each = (
            self._readable(history, range(len(history.commits)), is_wanted)
            for history in self._index.changes.histories
        )
        return merge(*each, key=lambda commit: -commit.time)

    def behind(self, document: Document, rows: Collection[int]) -> Iterator[ReadableCommit]:
        head = self._committed(document.path)
        if head and (history := self._index.changes.history_of(head.path)):
            ages = history.ages_behind(head, document, rows)
            yield from self._readable(history, ages, lambda path: path == head.path)

    def deleted(self) -> list[str]:
        index, gone = self._index, list[str]()
        unread = index.listing.files.keys() - index.paths
        for history in index.changes.histories:
            prefix, repository, head = history.checkout
            with suppress(OSError, GitError):
                staged = repository.staged_against(head) if head else ()
                paths = {prefix + path for path, origin in staged if origin.blob} | {
                    path
                    for path in unread
                    if (file := index.listing.files[path]).committed and not file.is_sparse
                    if index.changes.history_of(path) is history
                }
                paths = {path for path in paths if self._is_missing(path)}
                gone += self._shown(history, 0, paths) if head else ()
        return sorted(gone)

    def _readable(
        self, history: History, ages: Collection[int], is_wanted: Callable[[str], bool]
    ) -> Iterator[ReadableCommit]:
        for age in ages:
            checkpoint()
            commit = history.commits[age]
            touches = [_touch(history, age, patch) for patch in commit.patch.files]
            wanted = [each for each in touches if is_wanted(each.today)]
            if not any(self._allows(each.today) for each in wanted):
                continue
            paths = {path for each in touches for path in each[:3]}
            try:
                shown = self._shown(history, age, paths)
                is_whole = shown == paths and not _reaches_outside(history, age)
            except (OSError, GitError):  # there is no telling what its rules were
                continue
            files = {
                each.today: each.fate
                for each in sorted(touches, key=lambda each: not is_wanted(each.today))
                if {each.today, each.path} <= shown
            }
            if any(each.today in files for each in wanted):
                message = commit.message if is_whole else None
                merged = _merged(history, age, wanted, shown) if is_whole else []
                symbols_in = partial(self._symbols_in, history, age, is_wanted)
                about = commit.id, commit.time, commit.author, message, merged
                yield ReadableCommit(*about, files, frozenset(shown), symbols_in)

    def _shown(self, history: History, age: int, paths: set[str]) -> set[str]:
        """Those that today's rules allow, and those on either side of the commit too."""
        index = self._index
        paths = {p for p in paths if self._allows(p) and not p.startswith(index.listing.apart)}
        missing = set(filter(self._is_missing, paths))
        paths -= {*index.exclusions(paths), *index.policy.moved_out_of_sight(missing)}
        # The rule for a file that is gone may have gone with it, and HEAD may still have that.
        for when, judged in (age, paths), (age + 1, paths), (0, missing):
            if judged and when < len(history.commits):
                rules = self._rules_at(history, when)
                paths -= {path for path in judged if rules.exclusion(path)}
        return paths

    def _rules_at(self, history: History, age: int) -> Rules:
        """Git is asked once for each run of commits that changed no rule file."""
        prefix, repository, _ = history.checkout
        sees_all_rules = top_of(repository.folder) == repository.folder
        while age and sees_all_rules and not _changes_rules(history, age - 1):
            age -= 1
        if (commit := history.commits[age].id) not in self._rules:
            self._rules[commit] = self._index.policy.rules_at({prefix: commit})
        return self._rules[commit]

    def _symbols_in(
        self, history: History, age: int, is_wanted: Callable[[str], bool], path: str
    ) -> list[str]:
        if not is_wanted(path):
            return []
        if path not in self._symbols:
            head = self._committed(path)
            self._symbols[path] = _symbols_by_age(history, head) if head else {}
        return self._symbols[path].get(age, [])

    def _committed(self, path: str) -> Document | None:
        if file := self._index.changes.uncommitted.get(path):
            return file.committed
        return self._index.document(path) if self._index.holds(path) else None

    def _is_missing(self, path: str) -> bool:
        return not (self._index.holds(path) or os.path.lexists(self._index.policy.root / path))


def _touch(history: History, age: int, patch: FilePatch) -> _Touch:
    path, old = (history.checkout.prefix + os.fsdecode(p) for p in (patch.path, patch.old_path))
    is_deleted = patch.old_blob and not patch.blob
    fate = "new" if patch.is_new else "deleted" if is_deleted else "renamed" * (old != path)
    return _Touch(history.names_today.get((age, patch.path), path), path, old, fate)


def _changes_rules(history: History, age: int) -> bool:
    endings = tuple(map(str.encode, RULE_FILES))
    files = history.commits[age].patch.files
    return any(each.path.endswith(endings) or each.old_path.endswith(endings) for each in files)


def _reaches_outside(history: History, age: int) -> bool:
    """A patch has only what is in the folder, which may be one part of its repository."""
    folder = history.checkout.repository.folder
    if top_of(folder) == folder:
        return False
    pair = [commit.id for commit in history.commits[age : age + 2]]
    return bool(run(folder, ["diff-tree", "-r", "--name-only", *pair, "--", ":/", ":(exclude)."]))


def _merged(
    history: History, age: int, wanted: list[_Touch], shown: set[str]
) -> list[tuple[str, str]]:
    """A merge says little by itself. Of what it brought, each commit is judged by its own files."""
    (prefix, repository, _), (own, parent) = history.checkout, history.commits[age : age + 2]
    if not own.is_merge or top_of(repository.folder) != repository.folder:
        return []
    paths = [f":(literal){each.path.removeprefix(prefix)}" for each in wanted[:MOST_PATHS]]
    span = ["--no-merges", f"-n{MOST_MERGED}", f"{parent.id}..{own.id}", "--", *paths]
    merged = []
    with suppress(GitError):
        for commit in list_commits(repository, span):
            options = ["-r", "-z", "--root", "--name-only", "--no-renames", "--no-commit-id"]
            touched = repository.run(["diff-tree", *options, commit.id]).split("\0")[:-1]
            if shown.issuperset(prefix + path for path in touched):
                merged.append((commit.author, commit.message))
    return merged


def _symbols_by_age(history: History, head: Document) -> dict[int, list[str]]:
    """The symbols in which each commit's lines still stand, or from whose middle it took some."""
    blame, names = history.blame(head.path, len(head.lines)), defaultdict[int, list[str]](list)
    written = [(row, age, 0) for row, age in enumerate(blame.lines) if head.lines[row].strip()]
    taken = [(row, age, 1) for row, (age, _) in blame.removals.items()]
    for row, age, rows_below in [*written, *taken]:
        if age in (blame.vague, len(history.commits) - 1):
            continue
        lineage = list(head.lineage(head.symbol_at(row)))
        outermost = (symbol for symbol in reversed(lineage) if symbol.is_function)
        symbol = next(outermost, lineage[0] if lineage else None)
        if symbol and symbol.kind != "heading" and row + rows_below < symbol.stop:
            names[age].append(symbol.qualified_name)
    return {age: list(dict.fromkeys(each)) for age, each in names.items()}
