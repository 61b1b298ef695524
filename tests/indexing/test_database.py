"""SQLite on a network file system, for which a false table of mounts stands in."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from ctxmode.conversation.store import FILE_NAME, Address, Store
from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.store.database import Database
from ctxmode_index.store.mounts import is_on_network
from support.repository import FIXTURES

KILLED = """
import os, sqlite3, sys
sql = sqlite3.connect(sys.argv[1], isolation_level=None)
sql.executescript(sys.argv[2])
os._exit(0)
"""


def mount(monkeypatch, kinds):
    table = [SimpleNamespace(mountpoint=str(at), fstype=kind) for at, kind in kinds.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
    is_on_network.cache_clear()


@pytest.fixture
def remote(tmp_path, monkeypatch):
    mount(monkeypatch, {tmp_path: "nfs4"})
    return tmp_path


def notes(folder):
    return closing(Database(folder / "db", "notes", "CREATE TABLE t (n);", 1, is_durable=True))


def numbers(folder):
    with notes(folder) as database, database.transaction() as sql:
        return [n for (n,) in sql.execute("SELECT n FROM t ORDER BY n")]


def journal_mode(file):
    with closing(sqlite3.connect(file)) as sql:
        return sql.execute("PRAGMA journal_mode").fetchone()[0]


def die_after(file, script):
    subprocess.run([sys.executable, "-c", KILLED, file, script], check=True)


def test_the_innermost_mount_decides(tmp_path, monkeypatch):
    mount(monkeypatch, {tmp_path: "nfs", tmp_path / "a": "ext4", tmp_path / "a/b": "fuse.sshfs"})
    found = [is_on_network(tmp_path / path) for path in ("ab", "a/c", "a/b/c")]
    assert found == [True, False, True]


def test_writers_share_a_store_without_shared_memory(remote):
    (remote / "db-shm").mkdir()

    def write(first):
        with notes(remote) as database:
            for n in range(first, first + 10):
                with database.transaction(writes=True) as sql:
                    sql.execute("INSERT INTO t VALUES (?)", (n,))
            database.scrub()

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(write, (0, 10, 20)))
    assert numbers(remote) == list(range(30))
    assert journal_mode(remote / "db") == "delete"


def test_the_released_store_opens_whole(remote):
    shutil.copy(FIXTURES / "conversations-1.sqlite3", remote / FILE_NAME)
    assert journal_mode(remote / FILE_NAME) == "wal"
    (remote / f"{FILE_NAME}-shm").mkdir()
    with closing(Store(remote)) as store, store.reading(Address("sample", ("/shop",))) as rows:
        assert len(rows.messages()) == 21
    assert journal_mode(remote / FILE_NAME) == "delete"


def test_what_rests_in_a_log_is_kept(remote):
    script = "PRAGMA journal_mode = WAL; CREATE TABLE t (n); PRAGMA user_version = 1;"
    die_after(remote / "db", f"{script} INSERT INTO t VALUES (7);")
    assert (remote / "db-wal").stat().st_size
    assert numbers(remote) == [7]


@pytest.mark.parametrize("kind", ["nfs", "ext4"])
def test_a_write_that_was_cut_short_is_rolled_back(remote, monkeypatch, kind):
    assert numbers(remote) == []
    spill = "PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(1000000));"
    die_after(remote / "db", f"INSERT INTO t VALUES (7); {spill}")
    assert (remote / "db-journal").stat().st_size
    mount(monkeypatch, {remote: kind})
    assert numbers(remote) == [7]


@pytest.mark.parametrize("kind", ["nfs", "ext4"])
def test_a_released_table_is_kept_and_a_damaged_one_starts_afresh(tmp_path, monkeypatch, kind):
    mount(monkeypatch, {tmp_path: kind})
    die_after(
        file := tmp_path / "table",
        """PRAGMA journal_mode = WAL;
        CREATE TABLE entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);
        INSERT INTO entries VALUES (x'6b', 0, x'');""",
    )
    cache = BlobCache(file, most_bytes=1 << 20)
    assert cache.get([b"k"]) == {b"k": b""}
    file.write_bytes(b"damaged" * 999)
    cache.put({b"new": b"value"})
    assert cache.get([b"k", b"new"]) == {b"new": b"value"}
