"""Replays a repository's history once, and stores the World that each case's request would see.

Training and its trials then need neither git nor an index.
"""

import argparse
import copyreg
import os
import pickle
import random
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tools.judge import cases
from tools.judge.cases import Case, Commit
from tools.judge.quality import BUDGETS
from tools.judge.repo import Repo

from ctxmode.context.caches import ContextCaches
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.host.host import Host
from ctxmode.protocol.request import Request, parse_request
from ctxmode.session.builder import SnapshotBuilder
from ctxmode.session.session import Session
from ctxmode_index.search.deferred import DeferredSegment
from ctxmode_index.search.searcher import SegmentReader
from ctxmode_index.search.segment import Segment

CURSORS_PER_COMMIT = 3

for kind in (Segment, DeferredSegment):
    copyreg.pickle(kind, lambda segment: (Segment, (bytes(segment.buffer),)))
copyreg.pickle(ContextCaches, lambda _: (ContextCaches, ()))
copyreg.pickle(
    SegmentReader, lambda reader: (SegmentReader, (reader.folder, reader.segment, reader.live))
)


@dataclass
class Moment:
    case: Case
    edited: dict[str, list[range]] = field(default_factory=dict)  # all that a query's commit did
    request: Request | None = None
    snapshot: WorkspaceSnapshot | None = None


def load(file: Path) -> list[Moment]:
    return [Moment(**fields) for fields in pickle.loads(file.read_bytes())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--skip", type=int, default=0, help="newest commits to pass over")
    parser.add_argument("--commits", type=int, default=200, help="for each of the two tasks")
    parser.add_argument("--judged", action="store_true", help="only the cases that the judge makes")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        repo = Repo(args.repo, Path(scratch).resolve() / "tree")
        moments = list(_moments(repo, args.skip, args.commits, is_judged=args.judged))[::-1]
        os.environ["CTXMODE_HOME"] = f"{scratch}/home"
        _take_snapshots(repo, moments)
        args.output.write_bytes(pickle.dumps([vars(moment) for moment in moments]))
    print(f"{args.output}: {len(moments)} cases")


def _moments(repo: Repo, skip: int, count: int, *, is_judged: bool) -> Iterator[Moment]:
    suffix, cursors, queries = repo.main_suffix(), 0, 0
    for commit in cases.commits(repo, suffix, skip):
        if cursors < count:
            each = 1 if is_judged else CURSORS_PER_COMMIT
            found = list(islice(cases.cursor_cases_of(repo, commit, suffix), each))
            cursors += bool(found)
            if found and not is_judged:
                found += _ordinary_cursor(repo, commit, suffix)
            yield from map(Moment, found)
        if queries < count and (case := cases.query_case_of(repo, commit, suffix)):
            queries += 1
            paths = repo.git("diff", "--name-only", "--diff-filter=M", commit.base, commit.id)
            hunks = {
                p: cases.hunks(repo, commit.base, commit.id, p) for p in paths.splitlines()[:20]
            }
            yield Moment(case, {path: [old for old, _ in found] for path, found in hunks.items()})
        if min(cursors, queries) == count:
            return


def _ordinary_cursor(repo: Repo, commit: Commit, suffix: str) -> list[Case]:
    """Anywhere in any added line, even within a word, whatever the next lines go on to use."""
    rng = random.Random(commit.base)
    old, new = repo.sources(commit.base, (suffix,)), repo.sources(commit.id, (suffix,))
    spots = [s for s in cases.added_rows(repo, commit, new) if new[s[0]].split("\n")[s[2]].strip()]
    path, hunk, row = rng.choice(spots)
    after = new[path].split("\n")
    top, bottom = cases.rewind(rng, old[path].split("\n"), after, hunk, row)
    column = rng.randrange(len(after[row]) - len(after[row].lstrip()), len(after[row]))
    typed = after[row][:column]
    hidden = "\n".join(after[row : min(row + cases.HIDDEN_LINES, hunk[1].stop)])[column:]
    files = old | {path: "\n".join([*top, typed, *bottom])}
    case = Case(commit.base, files, [], path=path, line=len(top), typed=typed, hidden=hidden)
    cases.add_working_set(rng, repo, case, commit, new)
    return [case]


def _take_snapshots(repo: Repo, moments: list[Moment]) -> None:
    """Edits are left unsaved, so that all the cases of one commit share one scan."""
    host, base = Host(is_long_lived=False), None
    session = Session(host)
    session.add_folder(repo.root.as_uri())
    for moment in moments:
        case = moment.case
        if case.base != base:
            repo.check_out(base := case.base, {})
            session.state.folders.indexes[str(repo.root)].catch_up().result()
        for uri in session.state.buffers:
            session.close(uri)
        params: dict[str, object] = {"query": case.query, "budget": {"tokens": BUDGETS["query"]}}
        if not case.query:
            for path in [*case.tabs, case.path]:
                session.open(uri := (repo.root / path).as_uri(), case.files[path], "")
            params = {
                "textDocument": {"uri": uri},
                "position": {"line": case.line, "character": len(case.typed)},
                "omit": ["cursor"],
                "budget": {"tokens": BUDGETS["cursor"]},
            }
        moment.request = parse_request({"mode": "full", **params})
        moment.snapshot = SnapshotBuilder(session.state).snapshot(moment.request, host.caches)
    host.close()


if __name__ == "__main__":
    main()
