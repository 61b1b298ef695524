"""Workspace folders, and the URIs that lead into them."""

import os
import shutil
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from ctxmode.protocol.uris import path_in
from support.editor import paths, run
from support.platforms import needs_posix
from support.repository import Repository, function


@pytest.mark.parametrize(
    ("uri", "windows", "posix"),
    [
        ("file:///c%3A/My%20Work/a.py", r"c:\My Work\a.py", "/c:/My Work/a.py"),
        ("file:///C:/work%5Ca.py", r"C:\work\a.py", "/C:/work\\a.py"),
        ("file://C:/work/a.py", r"C:\work\a.py", None),
        ("file://server/share/a.py", r"\\server\share\a.py", None),
        ("FILE://localhost/w/%E4%B8%AD 文#1?.py", None, "/w/中 文#1?.py"),
        ("file:/w/a+b%2525.py", None, "/w/a+b%25.py"),
        *((uri, None, None) for uri in ("file://", "file:a.py", "file:///%00", "git:/a", "x://[")),
    ],
)
def test_uris(uri, windows, posix):
    for kind, expected in {PureWindowsPath: windows, PurePosixPath: posix}.items():
        found = path_in(uri, "file", kind, is_windows=kind is PureWindowsPath)
        assert found == (expected and kind(expected))


def test_any_script_in_a_path_however_it_is_encoded(tmp_path, start):
    repo = Repository(tmp_path / "мой проект #1")
    repo.commit({"源 码/100% [é].py": function("saved")})
    editor = start(repo.root)
    [item] = editor.assemble(query="saved")["items"]
    assert (item["path"], item["uri"]) == ("源 码/100% [é].py", repo.uri("源 码/100% [é].py"))
    editor.open(item["uri"].replace("%E6", "%e6").replace("%20", " "), function("typed"))
    text = editor.assemble(**editor.at(item["uri"], 1))["text"]
    assert "def typed" in text
    assert "def saved" not in text


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_no_text_is_passed_over_with_the_cause(repo):
    repo.commit({os.fsdecode("中文.py".encode("gbk")): function("legacy"), "ok.py": function("ok")})
    assert "not UTF-8" in run(repo.root, "status", "--skipped").stdout


@needs_posix
def test_a_workspace_reached_through_a_link(shop, start, tmp_path):
    (link := tmp_path / "link").symlink_to(shop.root)
    editor = start(link)
    editor.open(shop.uri("shop/tax.py"), function("typed"))
    assert "def typed" in editor.assemble(**editor.at("shop/tax.py", 1))["text"]
    assert editor.assemble(query="delete_user")["items"][0]["uri"].startswith(link.as_uri())
    editor.change_folders(added=[shop.root.as_uri()], removed=[])
    editor.change_folders(removed=[link.as_uri() + "/"])
    assert editor.wait()["files"] == 8


def test_folders_within_folders_come_and_go(shop, editor):
    def found():
        return [item["path"] for item in editor.assemble(query="rate_for")["items"]]

    alone, inner = found(), (shop.root / "shop").as_uri()
    editor.change_folders(added=[inner])
    assert "tax.py" in found()
    assert len(found()) == len(alone)
    assert editor.wait()["files"] == 8
    editor.open("shop/new.py", function("typed"))
    assert editor.changes() == {"typed": "unsaved"}
    editor.change_folders(removed=[shop.root.as_uri()])
    assert "tests" not in "".join(found())
    editor.change_folders(added=[shop.root.as_uri()], removed=[inner])
    assert editor.changes() == {"typed": "unsaved"}
    editor.close("shop/new.py")
    assert found() == alone


@needs_posix
def test_a_workspace_that_vanishes_and_returns(shop, editor, tmp_path):
    editor.wait()
    shutil.move(shop.root, tmp_path / "away")
    assert "No such file" in editor.wait()["problems"][0]
    assert editor.assemble_now(query="rate_for")["items"] == []
    shutil.move(tmp_path / "away", shop.root)
    editor.eventually(lambda answer: "def rate_for" in answer["text"], query="rate_for")
    shop.write("later.py", function("later"))
    editor.eventually(lambda answer: "def later" in answer["text"], query="later")


def test_a_home_folder_is_not_indexed(repo, start, monkeypatch):
    repo.commit({".bashrc": "alias zanzibar=ls\n"})  # some keep their dotfiles so
    repo.write("notes/todo.py", function("todo"))
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(repo.root))
    for root in (repo.root, repo.root.parent):
        editor = start(root)
        assert editor.assemble(query="zanzibar todo")["items"] == []
        assert "home folder" in editor.wait()["problems"][0]
        assert "home folder" in editor.notifications[0]["params"]["message"]
    for command in (["index"], ["index", "--shard", "1/2"], ["assemble", "--mode", "full"]):
        done = run(repo.root, *command)
        assert (done.returncode, "home folder" in done.stderr) == (2, True)
    assert run(repo.root / "notes", "index").stdout.startswith("1 files")
    repo.write(".ctxmode.toml", "")
    assert ".bashrc" in paths(start(repo.root).assemble(query="zanzibar"))


def test_a_folder_of_credentials_is_no_workspace(tmp_path, start):
    (root := tmp_path / ".kube").mkdir()
    (root / "config").write_text("server: zanzibar\n")
    editor = start(root)
    editor.open("config")
    assert editor.assemble(query="zanzibar", **editor.at("config", 0))["items"] == []
    assert "credentials" in editor.wait()["problems"][0]


def test_a_store_within_the_workspace_is_not_indexed(large, start, monkeypatch):
    monkeypatch.setenv("CTXMODE_HOME", str(large.root / ".store"))
    editor = start(large.root)
    before = editor.wait()
    editor.request("workspace/executeCommand", {"command": "ctxmode.showContext"})
    assert editor.wait() == before | {"skipped": 0}
