"""The marks of the lines that each conversation was given. To lose them only repeats some."""

import logging
from array import array
from collections.abc import Set
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ctxmode.conversation.records import Head
from ctxmode_index.errors import OperationError
from ctxmode_index.store import Database

log = logging.getLogger(__name__)

FILE_NAME = "given-1.sqlite3"
MOST_ANSWERS_EACH, MOST_ANSWERS = 500, 10_000

_SCHEMA = """CREATE TABLE answers (
    id INTEGER PRIMARY KEY, owner BLOB, task INTEGER, digest BLOB, marks BLOB,
    UNIQUE (owner, task, digest));"""


class GivenLines:
    """A cache that processes share, with a row for each answer. It holds no text and no path."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE_NAME
        self._database = Database(self._file, "cache", _SCHEMA, 0, is_durable=False)
        self.close = self._database.close

    def marks(self, name: str, head: Head) -> frozenset[int]:
        """Those of its present task, since a client may well clear its context at a switch."""
        marks = array("Q")
        with suppress(OperationError), self._database.transaction() as sql:
            query = "SELECT digest, marks FROM answers WHERE owner = ? AND task = ?"
            for digest, blob in sql.execute(query, (_owner(name, head), head.task)):
                if isinstance(blob, bytes) and sha256(blob).digest() == digest:
                    marks.frombytes(blob)
        return frozenset(marks)

    def add(self, name: str, head: Head, marks: Set[int]) -> None:
        owner, blob = _owner(name, head), array("Q", sorted(marks)).tobytes()
        try:
            with self._database.transaction(writes=True) as sql:
                row = owner, head.task, sha256(blob).digest(), blob
                added = sql.execute("INSERT OR IGNORE INTO answers VALUES (NULL, ?, ?, ?, ?)", row)
                if added.rowcount:
                    sql.execute(
                        """DELETE FROM answers WHERE id <= ? OR id IN (
                        SELECT id FROM answers WHERE owner = ? ORDER BY id DESC LIMIT -1 OFFSET ?)
                        """,
                        ((added.lastrowid or 0) - MOST_ANSWERS, owner, MOST_ANSWERS_EACH),
                    )
        except OperationError as error:
            log.warning("%s", error)

    def erase(self, name: str, head: Head) -> None:
        """If this fails, no later conversation can read them: it has another `id`."""
        if self._file.exists():
            with suppress(OperationError), self._database.transaction(writes=True) as sql:
                sql.execute("DELETE FROM answers WHERE owner = ?", (_owner(name, head),))


def _owner(name: str, head: Head) -> bytes:
    return sha256(ascii((name, head.id)).encode()).digest()
