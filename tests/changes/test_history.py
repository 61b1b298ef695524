"""The replay against real git. CTXMODE_HISTORIES=300 makes the comparison with blame longer."""

import os
import random
import re
import sys

import pytest

from ctxmode_index.changes.history import read_history
from ctxmode_index.policy.listing import list_files
from ctxmode_index.store.blob_cache import BlobCache
from support.editor import WORKING_SET, items
from support.proofs import seeds
from support.repository import Repository, function, module
from support.workspace import running

NAMES = ["plain", "a b", " lead", "b/x", "a/x b/x", "ü 猫", "-dash", "[x]", "rename from x"]
if sys.platform == "linux":
    NAMES += ['q"uote', "back\\slash", "tab\t", "new\nline", "cr\r", "\x1b[0m", ":x", "\udcff"]
# Lines that look like parts of a patch must not confuse its reader.
STARTS = [
    "++ b/x",
    "-- a/x",
    "@@ -1 +1 @@",
    "diff --git",
    "\\ No newline",
    "a" * 40,
    "\f",
    ":100644",
]
JANUARY, FEBRUARY, MARCH, APRIL = (f"2026-0{month}-01T00:00:00.000Z" for month in range(1, 5))


@pytest.mark.parametrize("seed", seeds("CTXMODE_HISTORIES", 4))
def test_the_replay_agrees_with_git_blame(tmp_path, seed):
    rng = random.Random(seed)
    repo = Repository(tmp_path / "project", f"--object-format=sha{rng.choice([1, 256])}")
    files = {}

    def lines(count):
        return [f"{rng.choice(STARTS)} {rng.random()} {rng.random()}" for _ in range(count)]

    def work():
        for path in rng.sample(NAMES, 3) if len(files) < 3 else rng.sample(sorted(files), 2):
            step, spare = rng.random(), rng.choice(NAMES)
            (repo.root / path).unlink(missing_ok=True)
            text = files.pop(path, None) or lines(30)
            if step < 0.1:
                continue
            if step < 0.3 and spare not in files:
                path = spare
            for _ in range(rng.randint(0, 3)):
                at = rng.randint(0, len(text))
                text[at : at + rng.randint(0, 2)] = lines(rng.randint(0, 3))
            files[path] = text
            repo.write(path, ("\n".join(text) + rng.choice(["", "\n"])).encode())
            os.chmod(repo.root / path, rng.choice([0o644, 0o755]))
        repo.commit()

    work()
    for _ in range(20):
        if rng.random() < 0.15:
            repo.git("checkout", "-qB", "side")
            work()
            work()
            repo.git("checkout", "-q", "main")
            repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
        work()

    cache = BlobCache(tmp_path / "cache", most_bytes=1 << 20)
    for _ in ("from git", "from the cache"):
        history = read_history(list_files(repo.root).checkouts[0], cache)
        for path, text in files.items():
            blamed = repo.git("blame", "--first-parent", "--root", "-p", "--", f"./{path}")
            replayed = [history.commits[age].id for age in history.blame(path, len(text)).lines]
            assert replayed == re.findall(r"^([0-9a-f]{40,}) \d", blamed, re.MULTILINE), path


def numbers(*edited, names=("one", "two", "three", "four")):
    return module(*(function(name, repr(name * (1 + (name in edited)))) for name in names))


def recent(assemble):
    answer = assemble(**WORKING_SET)
    return {(i["path"], i["symbol"]): i["changedAt"] for i in items(answer, "changed")}


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r", 5).encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-be"),
    ],
    ids=["LF", "CR", "some CR", "UTF-16", "UTF-16 BE"],
)
@pytest.mark.parametrize("attributes", ["", "*.py -diff"])
def test_lines_are_counted_as_an_editor_does(repo, saved, attributes):
    repo.commit({"old.py": saved(numbers()), ".gitattributes": attributes}, date=JANUARY)
    repo.commit({"old.py": saved(numbers("three"))}, date=FEBRUARY)
    repo.git("mv", "old.py", "n.py")
    repo.commit(date=MARCH)
    repo.commit({"n.py": saved(numbers("three").replace("    return 'two'\n", ""))}, date=APRIL)
    for _ in ("from git", "from the cache"):
        with running(repo) as assemble:
            assert recent(assemble) == {("n.py", "three"): FEBRUARY, ("n.py", "two"): APRIL}


@pytest.fixture
def clone(repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.commit({"a.py": numbers(), "b.py": numbers(names=["five", "six"])}, date=JANUARY)
    repo.commit({"a.py": numbers("one"), "c.py": function("seven")}, date=FEBRUARY)
    repo.commit(
        {"a.py": numbers("one", "two"), "b.py": numbers("six", names=["five", "six"])}, date=MARCH
    )

    def clone(*options):
        repo.git("clone", "-q", *options, repo.root.as_uri(), tmp_path / "clone")
        return Repository(tmp_path / "clone")

    return clone


WHOLE = {("a.py", "one"): FEBRUARY, ("c.py", "seven"): FEBRUARY}
WHOLE |= {("a.py", "two"): MARCH, ("b.py", "six"): MARCH}


def test_a_partial_clone_tells_what_it_can_and_the_rest_once_it_has_the_blobs(clone):
    partial = clone("--filter=blob:none")
    partial.git("show", "HEAD~:b.py")  # which fetches it
    partial.commit({"a.py": numbers("one", "two", "four")}, date=APRIL)
    own = {("a.py", "four"): APRIL}
    objects = partial.git("count-objects", "-v")
    with running(partial) as assemble:
        assert recent(assemble) == own | {("b.py", "six"): MARCH, ("c.py", "seven"): FEBRUARY}
        times = {i["symbol"]: i["changedAt"] for i in assemble(query="three five")["items"]}
        assert (times["three"], times["five"]) == (MARCH, JANUARY)  # the latest that they can be
        assert partial.git("count-objects", "-v") == objects
        partial.git("log", "-p")
        assert recent(assemble) == own | WHOLE


def test_a_missing_old_version_is_read_once_it_is_there(clone):
    partial = clone("--filter=blob:none")
    partial.git("reset", "--soft", "HEAD~")
    with running(partial) as assemble:
        assert ("b.py", "five") in recent(assemble)  # there is nothing to compare it with
        partial.git("show", "HEAD:b.py")
        assert {name for path, name in recent(assemble) if path == "b.py"} == {"six"}


def test_a_clone_without_trees_knows_its_own_commits(clone):
    partial = clone("--filter=tree:0")
    partial.commit({"a.py": numbers("one", "two", "four")}, date=APRIL)
    objects = partial.git("count-objects", "-v")
    with running(partial) as assemble:
        assert recent(assemble) == {("a.py", "four"): APRIL}
    assert partial.git("count-objects", "-v") == objects


def test_a_shallow_clone_learns_more_when_it_is_deepened(clone):
    shallow = clone("--depth=1")
    with running(shallow) as assemble:
        assert recent(assemble) == {}
        shallow.git("fetch", "-q", "--deepen=1")
        assert recent(assemble) == {key: time for key, time in WHOLE.items() if time == MARCH}
        shallow.git("fetch", "-q", "--unshallow")
        assert recent(assemble) == WHOLE


def test_a_graft_takes_effect_and_can_be_undone(clone):
    grafted = clone()
    with running(grafted) as assemble:
        assert recent(assemble) == WHOLE
        grafted.git("replace", "--graft", "HEAD", "HEAD~2")
        assert recent(assemble) == dict.fromkeys(WHOLE, MARCH)
        grafted.git("replace", "-d", "HEAD")
        assert recent(assemble) == WHOLE


def test_the_encoding_of_logs_does_not_matter(clone):
    recoded = clone("--config=i18n.logOutputEncoding=UTF-16")
    with running(recoded) as assemble:
        assert recent(assemble) == WHOLE
