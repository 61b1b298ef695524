"""Turns real commits into moments at which a programmer needed context."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tools.judge.repo import Repo
from tools.judge.syntax import TEST_PATH, Definition, outline

ABOVE, BELOW = 40, 20  # lines around the cursor that a client already shows its model
HIDDEN_LINES = 3
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
IMPORT = re.compile(r"\s*(import|from|use|pub use|export \{)\b|\s*(type )?[\w.]+,?\s*$")
DISTINCTIVE = re.compile(r"[a-z]_[a-z]|[a-z][A-Z]|^[A-Z][a-z]{5}")  # unlikely to be a library's


@dataclass(frozen=True)
class Need:
    """Consecutive lines of the repository that good context holds."""

    path: str
    text: str


@dataclass(eq=False)
class Case:
    base: str  # the commit that is checked out
    files: dict[str, str]  # every source file as it stands at that moment
    needs: list[Need]
    named: list[Need] = field(default_factory=list)  # like needs, but the name is already in sight
    query: str = ""
    edits: dict[str, str] = field(default_factory=dict)  # uncommitted, oldest first
    tabs: list[str] = field(default_factory=list)
    path: str = ""
    line: int = 0
    typed: str = ""  # the cursor's line, up to the cursor
    hidden: str = ""  # what the programmer typed next

    def in_sight(self) -> range:
        return range(max(0, self.line - ABOVE), self.line + BELOW + 1)

    def before_cursor(self, lines: int) -> str:
        return "\n".join(
            self.files[self.path].split("\n")[max(0, self.line - lines) : self.line + 1]
        )

    def around_cursor(self) -> str:
        sight = self.in_sight()
        return "\n".join(self.files[self.path].split("\n")[sight.start : sight.stop])


class Commit(NamedTuple):
    id: str
    base: str
    author: str
    changed: dict[str, str]  # git's status letter, by path


def hunks(repo: Repo, base: str, commit: str, path: str) -> list[tuple[range, range]]:
    """Zero-based (old lines, new lines) of each change."""

    def span(start: str, count: str) -> range:
        size = int(count or 1)
        first = int(start) - (1 if size else 0)
        return range(first, first + size)

    diff = repo.git("diff", "-U0", "--no-renames", base, commit, "--", path)
    return [(span(a, b), span(c, d)) for a, b, c, d in HUNK.findall(diff)]


def commits(repo: Repo, suffix: str, skip: int) -> Iterator[Commit]:
    """Ordinary commits, the newest first."""
    log = repo.git("log", "--no-merges", f"--skip={skip}", "-n4000", "--format=%H %P %aE", repo.tip)
    for row in log.splitlines():
        if len(words := row.split()) != 3:
            continue
        commit, base, author = words
        rows = repo.git("diff", "--name-status", "--no-renames", base, commit).splitlines()
        changed = {row[2:]: row[0] for row in rows if row.endswith(suffix)}
        if 1 <= len(changed) <= 8 and "D" not in changed.values():
            yield Commit(commit, base, author, changed)


def cursor_cases(repo: Repo, suffix: str, skip: int) -> Iterator[Case]:
    for commit in commits(repo, suffix, skip):
        yield from islice(cursor_cases_of(repo, commit, suffix), 1)


def cursor_cases_of(repo: Repo, commit: Commit, suffix: str) -> Iterator[Case]:
    """The cursor stands in an added line, before its use of a definition that is out of sight."""
    rng = random.Random(commit.id)
    old, new = repo.sources(commit.base, (suffix,)), repo.sources(commit.id, (suffix,))
    homes = defaultdict(list)
    for path, text in new.items():
        for definition in outline(path, text).definitions:
            homes[definition.name].append((path, definition))
    unique = {
        name: at[0] for name, at in homes.items() if len(at) == 1 and DISTINCTIVE.search(name)
    }
    spots = [
        (path, hunk, row)
        for path, hunk, row in added_rows(repo, commit, new)
        if any(name in unique for _, name in outline(path, new[path]).uses.get(row, []))
    ]
    rng.shuffle(spots)
    for path, hunk, row in spots[:20]:
        if case := _cut(rng, commit.base, old, new, unique, path, hunk, row):
            add_working_set(rng, repo, case, commit, new)
            yield case


def added_rows(
    repo: Repo, commit: Commit, new: dict[str, str]
) -> Iterator[tuple[str, tuple[range, range], int]]:
    for path, status in commit.changed.items():
        if status == "M" and path in new:
            for hunk in hunks(repo, commit.base, commit.id, path):
                yield from ((path, hunk, row) for row in hunk[1])


def rewind(
    rng: random.Random, before: list[str], after: list[str], hunk: tuple[range, range], row: int
) -> tuple[list[str], list[str]]:
    """The lines above and below this row at the moment when it was being typed."""
    removed, added = hunk
    # Half the time the file's earlier changes, new imports among them, are still to come.
    top = after[: added.start] if rng.random() < 0.5 else before[: removed.start]
    return top + after[added.start : row], before[removed.stop :]


def _cut(
    rng: random.Random,
    base: str,
    old: dict[str, str],
    new: dict[str, str],
    unique: dict[str, tuple[str, Definition]],
    path: str,
    hunk: tuple[range, range],
    row: int,
) -> Case | None:
    """The case for one row, if it goes on to use a definition that is out of sight."""
    before, after = old[path].split("\n"), new[path].split("\n")
    if IMPORT.match(after[row]) or not after[row].isascii():
        return None
    top, bottom = rewind(rng, before, after, hunk, row)
    sight = set(re.findall(r"\w+", "\n".join(top[-ABOVE:] + bottom[:BELOW])))
    rows = range(row, min(row + HIDDEN_LINES, hunk[1].stop))
    uses, written = outline(path, new[path]).uses, set(top + bottom)
    needs, named, first = {}, {}, None
    for at in rows:
        for column, name in uses.get(at, []):
            if name in unique:
                home, definition = unique[name]
                head = new[home].split("\n")[definition.line : definition.signature_end + 1]
                rest = after[at][column + len(name) :]
                is_use = rest.startswith(("(", "<", "::<")) or not definition.is_function
                if not is_use or (home == path and not written.issuperset(head)):
                    continue
                if name in sight:
                    if home != path and "\n".join(head) in old.get(home, ""):
                        named[name] = Need(home, "\n".join(head))
                else:
                    needs[name] = Need(home, "\n".join(head))
                    first = first or (at, column)
    if not first or first[0] != row:
        return None
    starts = [word.start() for word in re.finditer(r"\w+", after[row]) if word.start() <= first[1]]
    column = rng.choice(starts)
    typed = after[row][:column]
    hidden = "\n".join(after[rows.start : rows.stop])[column:]
    files = old | {path: "\n".join([*top, typed, *bottom])}
    wanted = list(needs.values()), list(named.values())
    return Case(base, files, *wanted, path=path, line=len(top), typed=typed, hidden=hidden)


def add_working_set(
    rng: random.Random, repo: Repo, case: Case, commit: Commit, new: dict[str, str]
) -> None:
    """Half of the commit's other files are edited already; the author's last files are open."""
    for path in filter(new.__contains__, commit.changed):
        lacking = any(n.path == path and n.text not in case.files.get(path, "") for n in case.needs)
        if path != case.path and (rng.random() < 0.5 or lacking):
            case.edits[path] = case.files[path] = new[path]
    log = repo.git(
        "log",
        "-n3",
        "--no-merges",
        "-F",
        f"--author={commit.author}",
        "--name-only",
        "--format=",
        case.base,
    )
    earlier = [path for path in log.splitlines() if path in case.files]
    tabs = dict.fromkeys([*case.edits, *earlier[:5]])
    case.tabs = [path for path in reversed(tabs) if path != case.path]


def query_cases(repo: Repo, suffix: str, skip: int) -> Iterator[Case]:
    return filter(None, (query_case_of(repo, each, suffix) for each in commits(repo, suffix, skip)))


def query_case_of(repo: Repo, commit: Commit, suffix: str) -> Case | None:
    """A commit's message is the task, and the needs are the places that it went on to edit."""
    if not (message := message_of(repo, commit)):
        return None
    files = repo.sources(commit.base, (suffix,))
    edited = {
        path: [removed for removed, _ in hunks(repo, commit.base, commit.id, path)]
        for path in commit.changed
        if path in files and not TEST_PATH.search(path)
    }
    needs = edited_places(files, edited)
    return Case(commit.base, files, needs, query=message) if 1 <= len(needs) <= 4 else None


def message_of(repo: Repo, commit: Commit) -> str:
    """Without its trailers and links, or nothing if it describes no task."""
    message = repo.git("log", "-1", "--format=%B", commit.id)
    message = re.sub(r"(?im)^[\w-]+-by:.*$|https?://\S+|\(?#\d+\)?", "", message).strip()
    is_task = len(message.split()) >= 8 and not re.match(r"(?i)revert|bump|release", message)
    return message[:2000] if is_task else ""


def edited_places(files: dict[str, str], edited: dict[str, list[range]]) -> list[Need]:
    """For each edited function, five lines around its first edit."""
    needs = {}
    for path, spans in edited.items():
        lines = files[path].split("\n")
        functions = [d for d in outline(path, files[path]).definitions if d.is_function]
        for span in spans:
            around = [d for d in functions if d.start + (not span) <= span.start <= d.end]
            if around:
                inner = around[-1]
                rows = max(inner.line, span.start - 2), min(inner.end, span.start + 2) + 1
                needs.setdefault((path, inner.start), Need(path, "\n".join(lines[slice(*rows)])))
    return list(needs.values())
