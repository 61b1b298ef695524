"""A key-value table that several processes share, for values that can be done without."""

import logging
import sqlite3
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from zlib import crc32

from ctxmode_index.errors import OperationError
from ctxmode_index.store.database import Database

log = logging.getLogger(__name__)

KEYS_PER_STATEMENT = 500
_SCHEMA = "CREATE TABLE entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB);"


class BlobCache:
    """Checksummed values by key, up to a size. Any failure reads as a miss and writes nothing."""

    def __init__(self, file: Path, *, most_bytes: int) -> None:
        self._file = file
        self._most_bytes = most_bytes

    def get(self, keys: Collection[bytes]) -> dict[bytes, bytes]:
        found: dict[bytes, bytes] = {}

        def read(sql: sqlite3.Connection) -> None:
            remaining = iter(keys)
            while some := list(islice(remaining, KEYS_PER_STATEMENT)):
                marks = ",".join("?" * len(some))
                rows = sql.execute(f"SELECT * FROM entries WHERE key IN ({marks})", some)
                found.update((k, v) for k, sum_, v in rows if type(v) is bytes and crc32(v) == sum_)

        if keys:
            self._attempt(read, writes=False)
        return found

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        def write(sql: sqlite3.Connection) -> None:
            sql.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            self._evict(sql)

        if rows := [(key, crc32(value), value) for key, value in entries.items()]:
            self._attempt(write, writes=True)

    def delete(self, keys: Collection[bytes]) -> None:
        if rows := [(key,) for key in keys]:
            statement = "DELETE FROM entries WHERE key = ?"
            self._attempt(lambda sql: sql.executemany(statement, rows), writes=True)

    def _attempt(self, work: Callable[[sqlite3.Connection], object], *, writes: bool) -> None:
        # The format is in the name of the file or of its folder, so the file has no version.
        database = Database(self._file, "cache", _SCHEMA, 0, is_durable=False, is_large=True)
        try:
            with closing(database), database.transaction(writes=writes) as sql:
                work(sql)
        except OperationError as error:
            log.warning("%s", error)

    def _evict(self, sql: sqlite3.Connection) -> None:
        """Past the cap the oldest quarter goes, and its pages are used again."""
        (used,) = sql.execute(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if used > self._most_bytes:
            sql.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid"
                " LIMIT (SELECT count(*) / 4 + 1 FROM entries))"
            )
