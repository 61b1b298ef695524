"""Changes on disk and in git show up with no prompt from the client."""

import shutil
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support.editor import WORKING_SET, items
from support.platforms import needs_linux, needs_posix
from support.repository import Repository, function


@pytest.fixture
def editor(editor):
    editor.wait()
    return editor


def shows(editor, name):
    editor.eventually(lambda answer: f"def {name}" in answer["text"], query=name)


def lacks(editor, name):
    editor.eventually(lambda answer: f"def {name}" not in answer["text"], query=name)


def reaches(editor, expected):
    def states(answer):
        return {item["symbol"]: item["change"] for item in items(answer, "changed")}

    editor.eventually(lambda answer: states(answer) == expected, **WORKING_SET)


def test_saves_renames_and_deletions(shop, editor):
    shop.write("shop/tax.py", function("saved"))
    shows(editor, "saved")
    shop.write("shop/.tax.py.tmp", function("atomic"))
    (shop.root / "shop/.tax.py.tmp").replace(shop.root / "shop/tax.py")
    shows(editor, "atomic")
    lacks(editor, "saved")
    (shop.root / "shop/tax.py").unlink()
    lacks(editor, "atomic")


def test_folders_that_come_move_and_go(shop, editor):
    for name in ("born", "reborn"):
        shop.write("new/deep/file.py", function(name))
        shows(editor, name)
        shop.write("new/deep/file.py", function(f"{name}_again"))
        shows(editor, f"{name}_again")
        shutil.rmtree(shop.root / "new")
    lacks(editor, "reborn_again")
    (shop.root / "shop").rename(shop.root / "store")
    editor.eventually(lambda answer: "store/tax.py" in answer["text"], query="rate_for")
    shop.write("store/tax.py", function("moved"))
    shows(editor, "moved")


def test_add_commit_and_soft_reset(shop, editor):
    shop.write("work.py", function("work"))
    reaches(editor, {"work": "modified"})
    shop.git("add", "-A")
    reaches(editor, {"work": "staged"})
    shop.git("commit", "-qm", "Work")
    reaches(editor, {"work": "committed"})
    shop.git("reset", "-q", "--soft", "HEAD~")
    reaches(editor, {"work": "staged"})


def test_checkout_stash_and_rebase(shop, editor):
    shop.git("checkout", "-qb", "topic")
    shop.commit({"topic.py": function("on_topic")})
    shop.git("checkout", "-q", "main")
    shop.commit({"main.py": function("on_main")})
    reaches(editor, {"on_main": "committed"})
    shop.git("checkout", "-q", "topic")
    reaches(editor, {"on_topic": "committed"})
    shop.replace("topic.py", "return 0", "return 1")
    reaches(editor, {"on_topic": "modified"})
    shop.git("stash", "-q")
    reaches(editor, {"on_topic": "committed"})
    shop.git("rebase", "-q", "main")
    reaches(editor, {"on_main": "committed", "on_topic": "committed"})


@pytest.mark.parametrize("ignore_file", [".gitignore", ".ctxmodeignore", ".git/info/exclude"])
def test_a_changed_ignore_file(shop, editor, ignore_file):
    shop.write("scratch/notes.py", function("scribble"))
    shows(editor, "scribble")
    (shop.root / ignore_file).parent.mkdir(exist_ok=True)
    shop.write(ignore_file, "scratch/\n")
    lacks(editor, "scribble")
    shop.write(ignore_file, "")
    shows(editor, "scribble")


def test_a_file_that_is_not_checked_out_is_read_from_git(shop, editor):
    shop.git("sparse-checkout", "set", "web")
    assert not (shop.root / "shop").exists()
    (shop.root / "web/banner.ts").unlink()
    assert "def rate_for" in editor.assemble(query="rate_for")["text"]
    assert "showBanner" not in editor.assemble(query="showBanner")["text"]
    assert editor.changes() == {}


def test_a_linked_work_tree(shop, start, tmp_path):
    shop.git("worktree", "add", "-q", str(tmp_path / "linked"))
    linked = Repository(tmp_path / "linked")
    linked.write("work.py", function("work"))
    editor = start(linked.root)
    reaches(editor, {"work": "modified"})
    linked.git("add", "-A")
    reaches(editor, {"work": "staged"})


def test_a_workspace_below_the_top_of_its_repository(shop, start):
    shop.write(".ctxmodeignore", "shop/people.py\n")
    shop.commit({"shop/work.py": function("inside"), "web/work.py": function("outside")})
    editor = start(shop.root / "shop")
    assert [item["path"] for item in editor.assemble(**WORKING_SET)["items"]] == ["work.py"]
    assert "delete_user" not in editor.assemble(query="delete_user")["text"]


def test_a_nested_repository_keeps_its_own_rules_and_history(shop, editor):
    nested = Repository(shop.root / "plugins/pay")
    nested.commit({".gitignore": "local.py\n", "old.py": function("settled")})
    nested.write("local.py", function("private"))
    nested.write("work.py", function("work"))
    reaches(editor, {"work": "modified"})
    nested.git("add", "-A")
    reaches(editor, {"work": "staged"})
    shows(editor, "settled")


def test_a_folder_with_no_repository_then_one_with_no_commit(tmp_path, start):
    root = tmp_path / "plain"
    root.mkdir()
    (root / ".gitignore").write_text("secret.py\n")
    (root / "secret.py").write_text(function("private"))
    (root / "work.py").write_text(function("work"))
    editor = start(root)
    reaches(editor, {None: "modified", "work": "modified"})
    Repository(root).git("add", "-A")
    reaches(editor, {None: "staged", "work": "staged"})


@needs_posix  # Windows cannot move a folder that is in use
@pytest.mark.parametrize("how", ["moved", "removed"])
@pytest.mark.parametrize("what", ["outer", "outer/proj", "outer/proj/.git", "outer/proj/shop"])
def test_a_folder_that_is_replaced(shop, start, tmp_path, what, how):
    for parent in (tmp_path, tmp_path / "spare"):
        shop.git("clone", "-q", ".", str(parent / "outer/proj"))
    clone = Repository(tmp_path / "outer/proj")
    editor = start(clone.root)
    editor.wait()
    editor.wait()  # so that no scan is still to come
    shutil.rmtree(tmp_path / what) if how == "removed" else (tmp_path / what).rename(tmp_path / "x")
    shutil.copytree(tmp_path / "spare" / what, tmp_path / what)
    for name in ("first", "second"):
        clone.write("shop/tax.py", function(name))
        shows(editor, name)
    clone.commit()
    editor.eventually(
        lambda answer: {item["change"] for item in items(answer, "changed")} == {"committed"},
        **WORKING_SET,
    )


def test_a_folder_that_was_empty_or_ignored(shop, editor):
    (shop.root / "empty/within").mkdir(parents=True)
    shop.write(".gitignore", "built/\n")
    shop.write("built/old.py", "")
    editor.wait()
    editor.wait()
    shop.write("empty/within/new.py", function("arrived"))
    shows(editor, "arrived")
    shop.write(".gitignore", "")
    for name in ("first", "second"):
        shop.write("built/old.py", function(name))
        shows(editor, name)


def inotify(editor):
    """The number of watches in each of the server's instances."""
    found = []
    for link in Path(f"/proc/{editor.process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if link.readlink().name == "anon_inode:inotify":
                found.append((link.parents[1] / "fdinfo" / link.name).read_text().count("wd:"))
    return found


@needs_linux
def test_a_workspace_folder_costs_one_thread(tmp_path, start):
    repos = [Repository(tmp_path / f"folder{n}") for n in range(12)]
    for repo in repos:
        repo.commit({f"package{n}/file.py": function(f"work_{n}") for n in range(10)})
    editor = start(*(repo.root for repo in repos))
    editor.wait()
    assert psutil.Process(editor.process.pid).num_threads() < len(repos) + 10
    assert len(inotify(editor)) == 1
    repos[-1].write("package9/file.py", function("saved"))
    shows(editor, "saved")


@needs_linux
def test_ignored_trees_take_no_watches_however_deep_or_late(shop, editor):
    shop.commit({".gitignore": "built/\n", "a/b/c/app.py": function("app")})
    editor.wait()
    before = inotify(editor)
    for n in range(10):
        shop.write(f"a/b/c/node_modules/{n}/index.js", "")
        shop.write(f"a/b/c/built/{n}/index.js", "")
    editor.wait()
    assert inotify(editor) == before
