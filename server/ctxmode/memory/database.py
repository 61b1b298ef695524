"""A private SQLite file that several processes share. A durable one is never replaced."""

import os
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ctxmode.validation import OperationError
from ctxmode_index.store.locations import make_private_folder

PATIENCE_SECONDS = 10  # for another process's write
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class DamagedStoreError(OperationError):
    def __init__(self, file: Path, cause: object) -> None:
        super().__init__(
            f"The conversation store {file} is damaged ({cause}), and was left as it is. Restore "
            "it from a backup, or move it away with its -wal and -shm files to start anew. "
            "Requests without `sessionId` go on working."
        )


class Database:
    def __init__(self, file: Path, schema: str, version: int, *, is_durable: bool) -> None:
        self.file = file
        self._schema = schema
        self._version = version
        self._is_durable = is_durable
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield connection

    def scrub(self) -> None:
        """Deleted rows are zeroed in the file, but their old pages live on in the log."""
        with self._connected() as connection:
            connection.execute("VACUUM")
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise OperationError(
                    f"It is deleted, but another program is reading {self.file}, so a copy may "
                    "remain in that file's log. Close the program, and delete again."
                )

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                # Writes to a file that was moved away or removed would be answered, and lost.
                if not self.file.exists() or self.file.stat().st_ino != self._inode:
                    self.close()
                self._connection = self._connection or self._open()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                self.close()  # the next use checks the file afresh
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                    raise DamagedStoreError(self.file, error) from None
                raise OperationError(
                    f"The conversation store {self.file} cannot be used: {error}. Check that its "
                    "disk has room, and that you may write to it."
                ) from None

    def _open(self) -> sqlite3.Connection:
        try:
            if not self.file.exists():
                self._create()
            self._check()
        except (OperationError, sqlite3.DatabaseError):
            if self._is_durable:
                raise
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self.file}{suffix}").unlink(missing_ok=True)
            self._create()
        self._inode = self.file.stat().st_ino
        connection = sqlite3.connect(
            self.file, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            f"""PRAGMA synchronous = {"FULL" if self._is_durable else "NORMAL"};
            PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"""
        )
        return connection

    def _create(self) -> None:
        """It appears whole or not at all, so an empty file is always a damaged one."""
        log = Path(f"{self.file}-wal")
        # SQLite would replay the old file's log into the new one.
        if log.exists() and log.stat().st_size and not self.file.exists():
            raise DamagedStoreError(self.file, "it is gone, but its -wal file is not")
        make_private_folder(self.file.parent)
        descriptor, draft = tempfile.mkstemp(dir=self.file.parent, suffix=".draft")
        os.close(descriptor)
        try:
            with closing(sqlite3.connect(draft)) as connection:
                connection.executescript(
                    f"""BEGIN; {self._schema} PRAGMA user_version = {self._version}; COMMIT;
                    PRAGMA journal_mode = WAL;"""
                )
            try:
                os.link(draft, self.file)
            except OSError:  # another process was quicker, or this file system has no links
                if not self.file.exists():
                    os.rename(draft, self.file)
        finally:
            Path(draft).unlink(missing_ok=True)

    def _check(self) -> None:
        """Read-only, since even closing a connection that may write can change the file."""
        if not self.file.stat().st_size:
            raise DamagedStoreError(self.file, "it is empty")
        uri = f"{self.file.as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, PATIENCE_SECONDS, uri=True)) as connection:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            [verdict] = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok" or version < 1:
            raise DamagedStoreError(self.file, "it fails SQLite's check, or has no format version")
        if version != self._version:
            raise OperationError(
                f"The conversation store {self.file} has format {version}, and this release reads "
                f"format {self._version}. It was left as it is. Upgrade ctxmode."
            )
