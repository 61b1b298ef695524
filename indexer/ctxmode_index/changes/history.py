"""The commit that last touched each line of HEAD, by replaying the first-parent history.

This agrees with `git blame --first-parent`, but one pass over the patches serves every file.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from msgspec import msgpack

from ctxmode_index.changes.patches import ONLY_BLANKS, FilePatch, Patch, read_patches
from ctxmode_index.store.table import Table
from ctxmode_index.workspace.listing import Checkout

RECENT_COMMITS = 20
BULK_FILES = 50  # a commit of more files than this is a reformat or an import, not work in hand
REPLAYED_COMMITS = 1000
COMPANION_COMMITS = 30
REPLAYED_BYTES = 32 << 20  # of patches, once the recent commits are in


class Commit(NamedTuple):
    id: str
    time: int  # the author's, which a rebase keeps, in milliseconds
    patch: Patch
    is_recent: bool


class Blame(NamedTuple):
    """Commits are given by age: their place in `History.commits`."""

    lines: list[int]
    removals: dict[int, tuple[int, int]]  # row -> age and indentation of what went just below it


class History:
    def __init__(self, checkout: Checkout, commits: list[Commit]) -> None:
        """The last commit stands for all that is older, and its files are not looked at."""
        self.checkout = checkout
        self.commits = commits
        self._patches: dict[str, list[tuple[int, FilePatch]]] = defaultdict(list)
        names_now: dict[str, str | None] = {}  # None for a name that belongs to no file of today
        for age, commit in enumerate(commits[:-1]):
            touched = [
                (names_now.get(path, path), path, p) for path, p in commit.patch.by_path.items()
            ]
            for _, path, patch in touched:
                if patch.is_whole or patch.old_path != patch.path:
                    names_now[path] = None
            for name, _, patch in touched:
                if patch.old_path != patch.path:
                    names_now[os.fsdecode(patch.old_path)] = name
                if name is not None:
                    self._patches[checkout.prefix + name].append((age, patch))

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

    def companions(self, path: str) -> dict[str, float]:
        """The files that changed together with this one, each with a share of its commits."""
        if path not in self._companions:
            commits = [self._ordinary_paths[age] for age in self.ages(path)[:COMPANION_COMMITS]]
            together = Counter(other for paths in commits for other in paths if other != path)
            self._companions[path] = {
                p: count / (len(commits) + 2) for p, count in together.items()
            }
        return self._companions[path]

    @cached_property
    def _companions(self) -> dict[str, dict[str, float]]:
        return {}

    @cached_property
    def _ordinary_paths(self) -> list[list[str]]:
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
        filler = _Line(oldest)
        for age, patch in reversed(self._patches.get(path, ())):
            line = _Line(age)
            if patch.is_whole:
                lines, filler = [], line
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
        )


@dataclass(frozen=True, slots=True)
class _Line:
    age: int
    removal: tuple[int, int] | None = None


def read_history(checkout: Checkout, cache: Table, earlier: History | None = None) -> History:
    """It ends early at a commit whose objects the clone lacks. An earlier one saves work."""
    if not checkout.head:
        return History(checkout, [])
    listing = ["rev-list", "--first-parent", f"-n{REPLAYED_COMMITS + 1}", "--format=%at"]
    lines = checkout.repository.run([*listing, checkout.head, "--"]).split("\n")
    ids = [line.removeprefix("commit ") for line in lines[:-1:2]]
    known = {commit.id: commit.patch for commit in earlier.commits[:-1]} if earlier else {}
    patches = _patches(checkout, ids, cache, known)
    commits = []
    for age, patch in enumerate([*patches, Patch()]):
        is_recent = age < min(RECENT_COMMITS, len(patches)) and len(patch.files) <= BULK_FILES
        commits.append(Commit(ids[age], int(lines[2 * age + 1] or 0) * 1000, patch, is_recent))
    return History(checkout, commits)


def _patches(
    checkout: Checkout, ids: list[str], cache: Table, known: dict[str, Patch]
) -> list[Patch]:
    """The patches of the commits, each against the next, for as far as is affordable."""
    folder = os.fsencode(checkout.repository.folder)
    pairs = {
        commit: f"{commit} {parent}\n" for commit, parent in pairwise(ids) if commit not in known
    }
    keys = {commit: pair.encode() + folder for commit, pair in pairs.items()}
    cached = cache.get(keys.values())
    known |= {
        c: msgpack.decode(cached[key], type=Patch) for c, key in keys.items() if key in cached
    }
    missing = "".join(pair for commit, pair in pairs.items() if commit not in known)
    patches: list[Patch] = []
    fresh, size = {}, 0
    with closing(_diff(checkout, missing)) as incoming:
        for commit in ids[:-1]:
            if not (patch := known.get(commit) or next(incoming, None)):
                break
            if commit not in known:
                fresh[keys[commit]] = msgpack.encode(patch)
            patches.append(patch)
            size += patch.size
            if size > REPLAYED_BYTES and len(patches) >= RECENT_COMMITS:
                break
    cache.put(fresh)
    return patches


def _diff(checkout: Checkout, pairs: str) -> Generator[Patch, None, None]:
    # One more commit, compared with itself, closes the last patch and shows that git got there.
    given = f"{pairs}{checkout.head} {checkout.head}\n"
    options = ["-r", "-M", "-D", "-U0", "--always", "--relative", "--no-ext-diff", "--no-textconv"]
    with checkout.repository.stream(["diff-tree", "--stdin", "-p", *options], given) as output:
        yield from read_patches(output)
