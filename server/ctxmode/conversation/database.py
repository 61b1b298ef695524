"""A private SQLite file that several processes share. A durable one is never replaced."""

import os
import sqlite3
import stat
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ctxmode_index.errors import OperationError
from ctxmode_index.store.locations import make_private_folder

PATIENCE_SECONDS = 10  # for another process's write
TURN_MILLISECONDS = 20
_SUFFIXES = ("-wal", "-shm", "")
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class DamagedStoreError(OperationError):
    def __init__(self, file: Path, cause: object) -> None:
        super().__init__(
            f"The conversation store {file} is damaged ({cause}), and was left as it is. Restore "
            "it from a backup, or move it away with its -wal and -shm files to start anew. "
            "Requests without `sessionId` go on working."
        )


class UnwritableStoreError(OperationError):
    def __init__(self, file: Path, cause: object) -> None:
        super().__init__(
            f"The conversation store {file} cannot be used: {cause}. Nothing in it was lost. "
            "Check that its disk has room, and that you may write to it."
        )


class _Stamp(NamedTuple):
    inode: int = 0
    size: int = 0
    changed_at: int = 0


class Database:
    def __init__(self, file: Path, schema: str, version: int, *, is_durable: bool) -> None:
        self.file = file
        self._schema = schema
        self._version = version
        self._is_durable = is_durable
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._stamp = _Stamp()  # of the file, as this process last left it

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection:
            with connection:
                if writes:
                    self._begin_writing(connection)
                else:
                    connection.execute("BEGIN")
                yield connection
            if writes and self._is_durable:
                self._empty_the_log(connection)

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
                # SQLite would go on from its cache, and answer writes to a file that was moved
                # away, cut short or overwritten.
                if self._stamp_now() != self._stamp:
                    self.close()
                self._connection = self._connection or self._open()
                yield self._connection
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code in _NO_ROOM and self._connection:  # it could not be opened again to read
                    raise UnwritableStoreError(self.file, error) from None
                self.close()
                self._stamp = _Stamp()  # the next use checks the file afresh
                if code in _DAMAGE:
                    raise DamagedStoreError(self.file, error) from None
                if not code and isinstance(error, sqlite3.OperationalError):  # it quotes the text
                    raise DamagedStoreError(self.file, "a text in it is not UTF-8") from None
                raise UnwritableStoreError(self.file, error) from None

    def _begin_writing(self, connection: sqlite3.Connection) -> None:
        """SQLite's own wait looks ever more rarely, and so never gets in beside a busy writer."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                return _impatiently(connection, "BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
        raise OperationError(
            f"Another program has held the conversation store {self.file} for {PATIENCE_SECONDS} "
            "s, so nothing was written. Close it, or try again."
        )

    def _empty_the_log(self, connection: sqlite3.Connection) -> None:
        """SQLite cannot tell that a log was cut short or lost, so nothing is left to rest there.

        The write is safe already, so a reader or a full disk only puts this off to the next one.
        """
        with suppress(sqlite3.OperationalError):
            _impatiently(connection, "PRAGMA wal_checkpoint(TRUNCATE)")
        self._stamp = self._stamp_now()

    def _stamp_now(self) -> _Stamp:
        try:
            status = self.file.stat()
        except FileNotFoundError:
            return _Stamp()
        return _Stamp(status.st_ino, status.st_size, status.st_mtime_ns if self._is_durable else 0)

    def _open(self) -> sqlite3.Connection:
        try:
            if not self.file.exists():
                self._create()
            self._make_private()
            self._check()
        except (OperationError, sqlite3.DatabaseError):
            if self._is_durable:
                raise
            for suffix in _SUFFIXES:
                Path(f"{self.file}{suffix}").unlink(missing_ok=True)
            self._create()
        self._stamp = self._stamp_now()
        connection = sqlite3.connect(
            self.file, PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            f"""PRAGMA synchronous = {"FULL" if self._is_durable else "NORMAL"};
            PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"""
        )
        return connection

    def _make_private(self) -> None:
        """Also a folder that was there before, or a store that came back from a backup.

        SQLite gives the files that it makes beside the store the store's own permissions.
        """
        for path in (self.file.parent, *(Path(f"{self.file}{each}") for each in _SUFFIXES)):
            with suppress(OSError):
                if (mode := stat.S_IMODE(path.stat().st_mode)) & ~stat.S_IRWXU:
                    path.chmod(mode & stat.S_IRWXU)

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
            os.chmod(draft, 0o600)  # whatever the umask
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
        if not (stamp := self._stamp_now()).size:
            raise DamagedStoreError(self.file, "it is empty")
        # Reading all of it after each write of another process would be slow.
        has_only_grown = stamp.inode == self._stamp.inode and stamp.size >= self._stamp.size
        check = "SELECT 'ok'" if has_only_grown else "PRAGMA quick_check(1)"
        uri = f"{self.file.as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, PATIENCE_SECONDS, uri=True)) as connection:
            [version] = connection.execute("PRAGMA user_version").fetchone()
            [verdict] = connection.execute(check).fetchone()
        if verdict != "ok" or version < 1:
            raise DamagedStoreError(self.file, "it fails SQLite's check, or has no format version")
        if version != self._version:
            raise OperationError(
                f"The conversation store {self.file} has format {version}, and this release reads "
                f"format {self._version}. It was left as it is. Upgrade ctxmode."
            )


def _impatiently(connection: sqlite3.Connection, statement: str) -> None:
    connection.execute(f"PRAGMA busy_timeout = {TURN_MILLISECONDS}")
    try:
        connection.execute(statement)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {1000 * PATIENCE_SECONDS}")
