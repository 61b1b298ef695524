"""The commit that last touched each line of HEAD, by replaying the first-parent history.

This agrees with `git blame --first-parent`, but one pass over the patches serves every file.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from ctxmode_index.caching import cached_property
from ctxmode_index.changes.compare import NEW, compare
from ctxmode_index.changes.git_diffs import RECENT_COMMITS, patches_of
from ctxmode_index.changes.patches import ONLY_BLANKS, Hunk, Patch
from ctxmode_index.changes.recount import FilePatches, recounted
from ctxmode_index.document import Document, indent_of
from ctxmode_index.git.repository import Repository
from ctxmode_index.policy.listing import Checkout
from ctxmode_index.store.blob_cache import BlobCache

BULK_FILES = 50  # a commit of more files than this is a reformat or an import, not work in hand
REPLAYED_COMMITS = 1000
CO_CHANGE_COMMITS = 30
LONGEST_MESSAGE = 4000  # characters
# These change a commit's parents, or bring the objects that a clone lacked, while HEAD stays.
_GROUNDS = ["shallow", "info/grafts", "refs/replace", "packed-refs", "objects/pack"]


class Commit(NamedTuple):
    """One first-parent commit, with what it touched."""

    id: str
    time: int  # the author's, which a rebase keeps, in milliseconds
    patch: Patch
    is_recent: bool
    message: str = ""  # not yet redacted
    author: str = ""  # their name
    is_merge: bool = False


class Blame(NamedTuple):
    """Commits are given by age: their place in `History.commits`."""

    lines: list[int]
    removals: dict[int, tuple[int, int]]  # row -> age and indentation of what went just below it
    vague: int | None  # a commit that is known to have touched the file, but not which lines


class History:
    """A checkout's first-parent commits, the newest first, and the lines that each touched."""

    def __init__(
        self, checkout: Checkout, grounds: object, commits: list[Commit], patches: FilePatches
    ) -> None:
        """The last commit stands for all that is older, and its files are not looked at."""
        self.checkout = checkout
        self.grounds = grounds
        self.commits = commits
        self._patches = patches

    def recent_paths(self) -> list[str]:
        """The files that recent commits touched, by today's names, the latest first."""
        return [
            path
            for path, patches in self._patches.items()
            if patches[0][0] < RECENT_COMMITS
            and any(self.commits[age].is_recent for age, _ in patches[:RECENT_COMMITS])
        ]

    def ages(self, path: str) -> list[int]:
        """The commits that touched the file, the latest first."""
        return [age for age, _ in self._patches.get(path, ())]

    def ages_behind(self, head: Document, now: Document, rows: Collection[int]) -> list[int]:
        """The commits that touched some rows of a file, the latest first, as `git log -L` has it.

        The rows count in the version `now`, and `head` is the one that HEAD has.
        """
        if now is not head:
            origins = compare(now, head).origins
            rows = {origins[row] for row in rows} - {NEW}
        ages: set[int] = set()
        for _, pairs in groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0]):
            run = [row for _, row in pairs]
            indent = indent_of(head.lines[run[0]])
            ages.update(self._trace(head.path, run[0], run[-1] + 1, indent))
        return sorted(ages)

    def _trace(self, path: str, start: int, stop: int, indent: int) -> Iterator[int]:
        def touches(hunk: Hunk) -> bool:
            # What went just below the last row was part of them only if it was indented.
            is_tail = hunk.row == stop and hunk.removed_indent > indent
            return is_tail or (hunk.row < stop and start < hunk.row + hunk.added)

        for age, patch in self._patches.get(path, ()):
            if patch.is_opaque or start >= stop:
                return
            if patch.is_new or any(map(touches, patch.hunks)):
                yield age
            if patch.is_new:
                return
            start, stop = _before(patch.hunks, start).start, _before(patch.hunks, stop - 1).stop

    @cached_property
    def names_today(self) -> dict[tuple[int, bytes], str]:
        """What each file is called now, by a commit's age and the file's path in its patch."""
        patches = self._patches.items()
        return {(age, patch.path): path for path, each in patches for age, patch in each}

    def co_changes(self, path: str) -> dict[str, float]:
        """The files that changed together with this one, each with a share of its commits."""
        if path not in self._co_changes:
            commits = [self.ordinary_paths[age] for age in self.ages(path)[:CO_CHANGE_COMMITS]]
            together = Counter(other for paths in commits for other in paths if other != path)
            self._co_changes[path] = {
                p: count / (len(commits) + 2) for p, count in together.items()
            }
        return self._co_changes[path]

    @cached_property
    def _co_changes(self) -> dict[str, dict[str, float]]:
        return {}

    @cached_property
    def ordinary_paths(self) -> list[list[str]]:
        """Each commit's files by today's names, or none for a bulk commit."""
        paths: list[list[str]] = [[] for _ in self.commits]
        for path, patches in self._patches.items():
            for age, _ in patches:
                if len(self.commits[age].patch.files) <= BULK_FILES:
                    paths[age].append(path)
        return paths

    def blame(self, path: str, line_count: int) -> Blame:
        oldest = len(self.commits) - 1
        lines: list[_Line] = []
        filler, vague = _Line(oldest), None
        for age, patch in reversed(self._patches.get(path, ())):
            line = _Line(age)
            if patch.is_new or patch.is_opaque:
                lines, filler, vague = [], line, age if patch.is_opaque else None
                continue
            for hunk in patch.hunks:
                lines += [filler] * (hunk.row + hunk.removed - len(lines))
                lines[hunk.row : hunk.row + hunk.removed] = [line] * hunk.added
                if hunk.removed_indent != ONLY_BLANKS and hunk.row:
                    above = lines[hunk.row - 1]
                    lines[hunk.row - 1] = _Line(above.age, (age, hunk.removed_indent))
        del lines[line_count:]
        return Blame(
            [line.age for line in lines] + [filler.age] * (line_count - len(lines)),
            {row: line.removal for row, line in enumerate(lines) if line.removal},
            vague,
        )


@dataclass(frozen=True, slots=True)
class _Line:
    age: int
    removal: tuple[int, int] | None = None


def _before(hunks: list[Hunk], row: int) -> range:
    """The rows that stood in a row's place before a patch."""
    for hunk in reversed(hunks):
        if hunk.row <= row < hunk.row + hunk.added:
            start = hunk.row + sum(h.removed - h.added for h in hunks if h.row < hunk.row)
            return range(start, start + hunk.removed)
    row += sum(hunk.removed - hunk.added for hunk in hunks if hunk.row <= row)
    return range(row, row + 1)


def read_history(checkout: Checkout, cache: BlobCache, earlier: History | None = None) -> History:
    """An earlier one saves work, and is itself the answer if nothing that it rests on has moved."""
    grounds = _grounds(checkout)
    if earlier and earlier.grounds == grounds:
        return earlier
    commits = _commits(checkout, cache, earlier.commits if earlier else []) if checkout.head else []
    patches = patches_by_file(checkout.prefix, commits)
    recent = {age for age, commit in enumerate(commits) if commit.is_recent}
    patches |= recounted(checkout.repository, patches, recent, cache)
    return History(checkout, grounds, commits, patches)


def patches_by_file(prefix: str, commits: list[Commit]) -> FilePatches:
    patches: FilePatches = defaultdict(list)
    names_now: dict[str, str | None] = {}  # None for a name that belongs to no file of today
    for age, commit in enumerate(commits):
        touched = [(names_now.get(path, path), path, p) for path, p in commit.patch.by_path.items()]
        for _, path, patch in touched:
            if patch.is_new or patch.old_path != patch.path:
                names_now[path] = None
        for name, _, patch in touched:
            if patch.old_path != patch.path:
                names_now[os.fsdecode(patch.old_path)] = name
            if name is not None:
                patches[prefix + name].append((age, patch))
    return patches


def _grounds(checkout: Checkout) -> object:
    stamps = {}
    for name in _GROUNDS:
        with suppress(OSError):
            status = os.stat(f"{checkout.repository.common_dir}/{name}")
            stamps[name] = status.st_mtime_ns, status.st_size, status.st_ino
    return checkout, stamps


def list_commits(repository: Repository, arguments: list[str]) -> list[Commit]:
    """Those that `git rev-list` names, without their patches."""
    options = ["--encoding=UTF-8", "--format=%at,%p,%an%n%B%x00"]
    # A stream ends where git fails, so a damaged commit costs only what is older.
    with repository.stream(["rev-list", *options, *arguments], "") as output:
        text = output.read().decode(errors="replace")
    commits = []
    for record in text.split("\0\n")[:-1]:
        title, header, message = record.split("\n", 2)
        seconds, parents, author = header.split(",", 2)
        if len(message) > LONGEST_MESSAGE:  # half of a credential would not be recognised
            message = message[:LONGEST_MESSAGE].rpartition("\n")[0]
        id_, time = title.removeprefix("commit "), int(seconds or 0) * 1000
        commits.append(Commit(id_, time, Patch(), False, message.strip(), author, " " in parents))
    return commits


def _commits(checkout: Checkout, cache: BlobCache, earlier: list[Commit]) -> list[Commit]:
    wanted = ["--first-parent", f"-n{REPLAYED_COMMITS + 1}", str(checkout.head), "--"]
    if not (listed := list_commits(checkout.repository, wanted)):
        return []
    known = {(c.id, parent.id): c.patch for c, parent in pairwise(earlier) if c.patch.is_final}
    pairs = list(pairwise(commit.id for commit in listed))
    patches = patches_of(checkout.repository, pairs, cache, known)
    commits = []
    for age, patch in enumerate([*patches, Patch()]):
        is_recent = age < min(RECENT_COMMITS, len(patches)) and len(patch.files) <= BULK_FILES
        commits.append(listed[age]._replace(patch=patch, is_recent=is_recent))
    return commits
