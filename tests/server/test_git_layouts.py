"""Git as it is used. Each layout gives what a plain clone gives."""

import os
import shutil
import subprocess

import pytest

from ctxmode_index.git import process
from support.editor import paths
from support.platforms import needs_posix
from support.repository import Repository, function
from support.workspace import running

HISTORY = [
    {"lib/old.py": function("old"), "app/main.py": function("main")},
    {"lib/recent.py": function("recent")},
]


def with_history(repo):
    for files in HISTORY:
        repo.commit(files)
    return repo


def clone(origin, target, *options):
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", *options, origin.root.as_uri(), str(target))
    return Repository(target)


def objects(repo):
    return sorted(file for file in (repo.root / ".git").rglob("*") if file.is_file())


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ([], "update-index --index-version 4"),
        ([], "add --intent-to-add app/new.py"),  # which makes it version 3
        ([], "update-index --split-index"),
        ([], "checkout -q --detach"),
        ([], "sparse-checkout set --sparse-index app"),
        ([], "config core.autocrlf true"),
        (["--object-format=sha256"], "gc -q"),
        (["--separate-git-dir=../elsewhere"], "status"),
    ],
)
def test_every_format_tells_the_same_changes(tmp_path, start, options, command):
    repo = with_history(Repository(tmp_path / "project", *options))
    repo.write("app/staged.py", function("staged"))
    repo.git("add", "app")
    repo.write("app/new.py", function("new"))
    repo.git(*command.split())
    editor = start(repo.root)
    assert editor.changes() == {"recent": "committed", "staged": "staged", "new": "modified"}
    assert "problems" not in editor.wait()
    assert paths(editor.assemble(review={"base": "HEAD~"})) >= {"lib/recent.py", "app/new.py"}


def test_a_shallow_clone(repo, start, tmp_path):
    shallow = clone(with_history(repo), tmp_path / "shallow", "--depth=1")
    shallow.replace("lib/old.py", "return 0", "return 1")
    assert start(shallow.root).changes() == {"old": "modified"}


def test_a_partial_clone_is_never_fetched_into(repo, start, tmp_path):
    with_history(repo).commit({f"far/{n}.py": function(f"far_{n}") for n in range(100)})
    partial = clone(repo, tmp_path / "partial", "--filter=blob:none", "--sparse")
    partial.git("sparse-checkout", "set", "app", "lib")
    partial.git("sparse-checkout", "set", "app")
    before = objects(partial)
    editor = start(partial.root)
    assert (editor.wait()["files"], editor.wait()["skipped"]) == (3, 100)
    assert "def old" in editor.assemble(query="old")["text"]
    editor.assemble(review={"base": "HEAD~2"})
    assert objects(partial) == before
    partial.git("sparse-checkout", "disable")
    assert editor.wait()["files"] == 103


@pytest.mark.parametrize("command", ["merge", "rebase"])
def test_a_conflict(repo, start, command):
    with_history(repo).git("checkout", "-qb", "topic")
    repo.commit({"lib/old.py": function("old", "'theirs'")})
    repo.git("checkout", "-q", "main")
    repo.commit({"lib/old.py": function("old", "'ours'")})
    editor = start(repo.root)
    editor.wait()
    assert subprocess.run(["git", command, "topic"], cwd=repo.root, capture_output=True).returncode
    text = editor.assemble(review={})["text"]
    assert all(each in text for each in ("<<<<<<<", "'ours'", "'theirs'"))
    repo.git(command, "--abort")
    assert editor.assemble(review={})["match"] == "none"


def test_a_submodule_that_is_empty_then_filled(repo, start, tmp_path):
    library = with_history(Repository(tmp_path / "library"))
    allow = ["-c", "protocol.file.allow=always", "submodule", "--quiet"]
    repo.git(*allow, "add", library.root.as_uri(), "vendored")
    repo.commit()
    repo.git(*allow, "deinit", "--all")
    editor = start(repo.root)
    editor.open("vendored/draft.py", function("draft"))
    assert editor.changes() == {"draft": "unsaved"}
    (repo.root / "vendored/.git").mkdir()  # as a copy that went wrong leaves it
    assert editor.wait()["files"] == 1
    (repo.root / "vendored/.git").rmdir()
    repo.git(*allow, "update", "--init")
    repo.replace("vendored/lib/old.py", "return 0", "return 1")
    assert editor.changes() == {"recent": "committed", "old": "modified", "draft": "unsaved"}
    assert start(repo.root / "vendored").changes() == {"recent": "committed", "old": "modified"}


def test_a_work_tree_within_its_repository_is_no_second_copy(repo, start):
    with_history(repo).git("worktree", "add", "-q", ".trees/topic")
    repo.write(".trees/topic/work.py", function("work"))
    outer = start(repo.root)
    assert paths(outer.assemble(query="old")) == {"lib/old.py"}
    assert (outer.wait()["files"], outer.wait()["skipped"]) == (3, 1)
    assert "def work" in outer.assemble(**outer.at(".trees/topic/work.py", 1))["text"]
    assert start(repo.root / ".trees/topic").changes() == {
        "recent": "committed",
        "work": "modified",
    }


def test_work_trees_beside_a_bare_repository(repo, start, tmp_path):
    top = tmp_path / "top"
    with_history(repo).git("clone", "-q", "--bare", ".", str(top / ".bare"))
    (top / ".git").write_text("gitdir: .bare\n")
    Repository(top).git("worktree", "add", "-q", "main")
    editor = start(top)
    assert editor.wait()["files"] == 3
    assert editor.changes() == {"recent": "committed"}


def test_a_moved_work_tree_keeps_its_history(repo, start, tmp_path):
    with_history(repo).git("worktree", "add", "-q", str(tmp_path / "before"))
    shutil.move(tmp_path / "before", tmp_path / "after")
    assert start(tmp_path / "after").changes() == {"recent": "committed"}


def test_git_locks_are_neither_taken_nor_waited_for(repo, start):
    with_history(repo).write("lib/old.py", function("old", "1"))
    for name in ("index.lock", "HEAD.lock"):
        (repo.root / ".git" / name).write_text("theirs")
    before = {file: file.read_bytes() for file in objects(repo)}
    editor = start(repo.root)
    assert paths(editor.assemble(review={})) == {"lib/old.py"}
    assert {file: file.read_bytes() for file in objects(repo)} == before


@pytest.mark.parametrize("cause", ["git is not installed", "index"])
def test_where_git_fails_its_rules_still_hold(repo, start, home, monkeypatch, cause):
    with_history(repo).commit({".gitignore": "above.py\n"})
    repo.write(".git/info/exclude", "local.py\n")
    (home / "git").mkdir()
    (home / "git/ignore").write_text("mine.py\n")
    for name in ("above", "local", "mine"):
        repo.write(f"lib/{name}.py", function(name))
    if cause == "index":
        repo.write(".git/index", "cut short")
    else:
        monkeypatch.setenv("PATH", str(home))
    editor = start(repo.root / "lib")
    editor.open("local.py")
    assert set(editor.changes()) == {"old", "recent"}
    status = editor.wait()
    assert status["state"] == "ready"
    assert "indexed without git" in status["problems"][0]
    assert cause in status["problems"][0]


@needs_posix
def test_a_pipe_that_git_waits_on_hangs_nothing(repo, monkeypatch):
    monkeypatch.setattr(process, "RUN_SECONDS", 1)
    os.mkfifo(with_history(repo).root / ".gitignore")
    with running(repo) as assemble:
        assert paths(assemble(query="old")) >= {"lib/old.py"}


@pytest.mark.parametrize("lost", ["HEAD~", "HEAD~2", "HEAD~^{tree}"])
def test_a_damaged_history_costs_only_the_times(repo, start, lost):
    with_history(repo).commit({"lib/newest.py": function("newest")})
    name = repo.git("rev-parse", lost).strip()
    (repo.root / ".git/objects" / name[:2] / name[2:]).unlink()
    repo.replace("lib/recent.py", "return 0", "return 1")
    editor = start(repo.root)
    assert "def old" in editor.assemble(query="old")["text"]
    assert editor.changes()["recent"] == "modified"
    assert "failed" not in editor.wait()
