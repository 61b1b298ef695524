"""A key-value table in SQLite that several processes share, for values that can be done without."""

import logging
import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from zlib import crc32

from ctxmode_index.store.locations import make_private_folder

log = logging.getLogger(__name__)

KEYS_PER_STATEMENT = 500
BUSY_SECONDS = 10
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_SET_UP = """
    PRAGMA page_size = 16384;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);
"""


class BlobCache:
    """Any failure reads as a miss and writes nothing, and a damaged file is started afresh."""

    def __init__(self, file: Path, *, most_bytes: int) -> None:
        self._file = file
        self._most_bytes = most_bytes

    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}
        remaining = iter(keys)
        if keys:
            with _healing(self._file), closing(self._connect()) as database:
                while some := list(islice(remaining, KEYS_PER_STATEMENT)):
                    marks = ",".join("?" * len(some))
                    rows = database.execute(f"SELECT * FROM entries WHERE key IN ({marks})", some)
                    found |= {k: v for k, sum_, v in rows if type(v) is bytes and crc32(v) == sum_}
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        rows = [(key, crc32(value), value) for key, value in entries.items()]
        if rows:
            with _healing(self._file), closing(self._connect()) as database, database:
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                self._evict(database)

    def delete(self, keys: Collection[bytes]) -> None:
        if keys:
            with _healing(self._file), closing(self._connect()) as database, database:
                database.executemany("DELETE FROM entries WHERE key = ?", [(key,) for key in keys])

    def _evict(self, database: sqlite3.Connection) -> None:
        """Past the cap the oldest quarter goes, and its pages are used again."""
        (used,) = database.execute(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if used > self._most_bytes:
            database.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid"
                " LIMIT (SELECT count(*) / 4 + 1 FROM entries))"
            )

    def _connect(self) -> sqlite3.Connection:
        make_private_folder(self._file.parent)
        if not self._file.exists():  # SQLite gives its other files the mode of this one
            self._file.touch(0o600)
        database = sqlite3.connect(self._file, timeout=BUSY_SECONDS)
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                database.executescript(_SET_UP)
                return database
            except sqlite3.Error as error:
                # Two processes that both switch a new file to WAL do not wait for each other.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    database.close()
                    raise
                time.sleep(0.01)


@contextmanager
def _healing(file: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        log.warning("cannot use %s: %s", file, error)
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            for suffix in ("", "-wal", "-shm"):
                with suppress(OSError):
                    Path(f"{file}{suffix}").unlink()
