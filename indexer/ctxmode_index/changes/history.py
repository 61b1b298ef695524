"""The commit that last touched each line of HEAD, by replaying the first-parent history.

This agrees with `git blame --first-parent`, but one pass over the patches serves every file.
"""

import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from msgspec import msgpack

from ctxmode_index.changes.patches import ONLY_BLANKS, FilePatch, Patch, read_patches
from ctxmode_index.store.table import Table
from ctxmode_index.workspace.listing import Checkout

RECENT_COMMITS = 20
BULK_FILES = 50  # a commit of more files than this is a reformat or an import, not work in hand
REPLAYED_COMMITS = 1000
REPLAYED_BYTES = 32 << 20  # of patches, once the recent commits are in


class Commit(NamedTuple):
    id: str
    time: int  # the author's, which a rebase keeps, in milliseconds
    files: dict[str, FilePatch]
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
            touched = [(names_now.get(path, path), path, p) for path, p in commit.files.items()]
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


def read_history(checkout: Checkout, cache: Table) -> History:
    """It ends early at a commit whose objects the clone lacks."""
    if not checkout.head:
        return History(checkout, [])
    listing = ["rev-list", "--first-parent", f"-n{REPLAYED_COMMITS + 1}", "--format=%at"]
    words = checkout.repository.run([*listing, checkout.head, "--"]).split("\n")
    ids = [line.removeprefix("commit ") for line in words[:-1:2]]
    times = [int(line or 0) * 1000 for line in words[1::2]]
    patches = _patches(checkout, ids, cache)
    commits = [
        Commit(id_, time, patch.by_path(), age < RECENT_COMMITS and len(patch.files) <= BULK_FILES)
        for age, (id_, time, patch) in enumerate(zip(ids, times, patches, strict=False))
    ]
    return History(checkout, [*commits, Commit(ids[len(commits)], times[len(commits)], {}, False)])


def _patches(checkout: Checkout, ids: list[str], cache: Table) -> list[Patch]:
    """The patches of the commits, each against the next, for as far as is affordable."""
    folder = os.fsencode(checkout.repository.folder)
    pairs = [f"{commit} {parent}" for commit, parent in pairwise(ids)]
    keys = [pair.encode() + folder for pair in pairs]
    cached = cache.get(keys)
    missing = [pair for pair, key in zip(pairs, keys, strict=True) if key not in cached]
    # One more commit, compared with itself, closes the last patch and shows that git got there.
    given = "".join(f"{pair}\n" for pair in [*missing, f"{ids[0]} {ids[0]}"])
    options = ["-r", "-M", "-D", "-U0", "--always", "--relative", "--no-ext-diff", "--no-textconv"]
    patches: list[Patch] = []
    fresh, size = {}, 0
    with checkout.repository.stream(["diff-tree", "--stdin", "-p", *options], given) as output:
        incoming = (patch for _, patch in read_patches(output))
        for key in keys:
            patch = (
                msgpack.decode(cached[key], type=Patch) if key in cached else next(incoming, None)
            )
            if patch is None:
                break
            if key not in cached:
                fresh[key] = msgpack.encode(patch)
            patches.append(patch)
            size += patch.size
            if size > REPLAYED_BYTES and len(patches) >= RECENT_COMMITS:
                break
    cache.put(fresh)
    return patches
