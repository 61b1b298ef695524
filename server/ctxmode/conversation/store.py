"""Every conversation, in one file. A change is on disk when its `with` block ends."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ctxmode.conversation.label import Label
from ctxmode.conversation.records import Fact, Head, Message, Summary
from ctxmode.protocol.conversations import Namespace
from ctxmode_index.store import Database

FILE_NAME = "conversations.sqlite3"
FORMAT_VERSION = 1
MOST_SUMMARIES = 4000  # of one conversation, over all its scopes; they can be made again
MOST_OVERVIEWS = 32
MOST_OLD_VALUES = 20  # of one key

_OWNER = "conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE"
_SCHEMA = f"""
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, workspace BLOB NOT NULL, name BLOB NOT NULL,
    revision INTEGER DEFAULT 0, task INTEGER DEFAULT 0, task_start INTEGER DEFAULT 0,
    version INTEGER DEFAULT 0, last_label TEXT, UNIQUE (name, workspace));
CREATE TABLE messages (
    {_OWNER}, number INTEGER, role TEXT, text TEXT, label TEXT, time INTEGER, is_partial INTEGER,
    PRIMARY KEY (conversation, number));
CREATE TABLE facts (
    {_OWNER}, namespace TEXT, key TEXT, value TEXT, label TEXT, time INTEGER, expires INTEGER,
    priority REAL, is_pinned INTEGER, role TEXT, message INTEGER, start INTEGER, stop INTEGER,
    standing TEXT, task INTEGER, id INTEGER PRIMARY KEY AUTOINCREMENT);
CREATE INDEX facts_by_name ON facts (conversation, namespace, key);
CREATE TABLE summaries (
    {_OWNER}, digest BLOB, is_overview INTEGER, summary TEXT, PRIMARY KEY (conversation, digest));
"""


class Address(NamedTuple):
    """A conversation's name and workspace. It belongs to the first folder, while that is open."""

    name: str
    folders: tuple[str, ...]


class Overview(NamedTuple):
    """One line of the list of conversations."""

    name: str
    workspace: str
    messages: int
    facts: int
    time: int | None


class Store:
    """The file of all conversations. Safe to use from several threads and processes."""

    def __init__(self, folder: Path) -> None:
        self._database = Database(
            folder / FILE_NAME, "conversation store", _SCHEMA, FORMAT_VERSION, is_durable=True
        )
        self.close = self._database.close

    @contextmanager
    def reading(self, address: Address) -> Iterator["StoredConversation | None"]:
        with self._transaction(writes=False) as sql:
            yield _find(sql, address)

    @contextmanager
    def writing(self, address: Address) -> Iterator["StoredConversation"]:
        """Begins the conversation if there is none."""
        with self._transaction(writes=True) as sql:
            if not (rows := _find(sql, address)):
                names = _blob(address.folders[0]), _blob(address.name)
                sql.execute("INSERT INTO conversations (workspace, name) VALUES (?, ?)", names)
                rows = _find(sql, address)
            assert rows
            yield rows

    def keep_summary(self, owner: int, digest: bytes, summary: Summary, is_overview: bool) -> None:
        """Does nothing if the conversation was deleted while the summary was being written."""
        with self._transaction(writes=True) as sql:
            sql.execute(
                "INSERT OR REPLACE INTO summaries SELECT id, ?, ?, ? FROM conversations WHERE id=?",
                (digest, is_overview, json.dumps(summary), owner),
            )
            sql.execute(
                """DELETE FROM summaries WHERE rowid IN (SELECT rowid FROM summaries
                WHERE conversation = ? AND is_overview = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)
                """,
                (owner, is_overview, MOST_OVERVIEWS if is_overview else MOST_SUMMARIES),
            )

    def summary(self, owner: int, digest: bytes) -> Summary | None:
        with self._transaction(writes=False) as sql:
            query = "SELECT summary FROM summaries WHERE conversation = ? AND digest = ?"
            row = sql.execute(query, (owner, digest)).fetchone()
            return msgspec.json.decode(row[0], type=Summary) if row else None

    def listings(self, now: int) -> list[Overview]:
        with self._transaction(writes=False) as sql:
            rows = sql.execute(
                """SELECT name, workspace,
                (SELECT count(*) FROM messages WHERE conversation = c.id),
                (SELECT count(*) FROM facts WHERE conversation = c.id AND standing = 'current'
                    AND (expires IS NULL OR expires > ?)),
                (SELECT max(time) FROM (SELECT time FROM messages WHERE conversation = c.id
                    UNION ALL SELECT time FROM facts WHERE conversation = c.id)) AS newest
                FROM conversations c ORDER BY newest DESC""",
                (now,),
            )
            return [Overview(_text(name), _text(root), *rest) for name, root, *rest in rows]

    def erase(self, address: Address) -> bool:
        with self._transaction(writes=True) as sql:
            if rows := _find(sql, address):
                sql.execute("DELETE FROM conversations WHERE id = ?", (rows.head.id,))
        self._database.scrub()
        return bool(rows)

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        try:
            with self._database.transaction(writes=writes) as sql:
                yield sql
        except (msgspec.DecodeError, json.JSONDecodeError) as error:
            raise self._database.damaged(error) from None


class StoredConversation:
    """One conversation, within a transaction."""

    def __init__(self, sql: sqlite3.Connection, head: Head) -> None:
        self._sql = sql
        self.head = head

    def messages(self, after: int = 0) -> list[Message]:
        rows = self._select("messages", "AND number > ? ORDER BY number", after)
        return [
            Message(n, role, text, Label.from_json(label), *rest)
            for n, role, text, label, *rest in rows
        ]

    def facts(self, condition: str = "", *values: object) -> list[Fact]:
        rows = self._select("facts", f"{condition} ORDER BY id", *values)
        return [Fact._make((*row[:3], Label.from_json(row[3]), *row[4:])) for row in rows]

    def summaries(self) -> list[Summary]:
        rows = self._select("summaries", "ORDER BY rowid")
        return [msgspec.json.decode(row[-1], type=Summary) for row in rows]

    def message_count(self) -> int:
        query = "SELECT max(number) FROM messages WHERE conversation = ?"
        return int(self._sql.execute(query, (self.head.id,)).fetchone()[0] or 0)

    def add_message(self, message: Message) -> int:
        number = self.message_count() + 1
        self._insert("messages", (number, *message[1:3], message.label.json, *message[4:]))
        return number

    def add_fact(self, fact: Fact, capacity: Mapping[Namespace, int]) -> tuple[bool, list[Fact]]:
        """Whether it superseded another, and the facts that were evicted, perhaps with itself."""
        namesakes = self.facts("AND namespace = ? AND key = ?", *fact.name)
        # A remark in passing replaces only an earlier one in the same place, and never a pin.
        replaced = [
            old
            for old in namesakes
            if old.standing == "current"
            and (not fact.message or (old.message and old.label == fact.label))
        ]
        # One that came from a message stays, to mark that sentence as out of date.
        past = [old for old in namesakes if old.standing != "current" and not old.message]
        repeated = [old for old in replaced if old.value == fact.value and not old.message]
        self._each("UPDATE facts SET standing = 'superseded'", replaced)
        self._each("DELETE FROM facts", past[: -MOST_OLD_VALUES + 1] + repeated)
        self._insert("facts", (*fact[:3], fact.label.json, *fact[4:-2], self.head.task, None))

        held = self.facts(
            "AND namespace = ? AND standing = 'current' AND (expires IS NULL OR expires > ?)",
            fact.namespace,
            fact.time,
        )
        weakest = sorted((f for f in held if not f.is_pinned), key=lambda f: (f.priority, f.id))
        evicted = weakest[: max(0, len(held) - capacity[fact.namespace])]
        self._each("DELETE FROM facts", evicted)
        return any(old.value != fact.value for old in replaced), evicted

    def forget(self, key: str, namespace: Namespace | None) -> int:
        """Old values go too. All that stays is which sentence of a message to pass over."""
        found = [f for f in self.facts("AND key = ?", key) if namespace in (None, f.namespace)]
        self._each("DELETE FROM facts", [fact for fact in found if not fact.message])
        self._each("UPDATE facts SET key = '', value = '', standing = 'forgotten'", found)
        self._update("revision = revision + 1")
        return sum(fact.standing == "current" for fact in found)

    def switch_task(self) -> None:
        self._update(
            "task = task + 1, task_start = ?, version = version + 1, revision = revision + 1",
            self.message_count(),
        )
        self.head = self.head._replace(task=self.head.task + 1, version=self.head.version + 1)

    def enter(self, label: Label) -> int:
        """The context version of a request in this mode and scope."""
        version = self.head.version + (label != self.head.last_label)
        self._update("version = ?, last_label = ?", version, label.json)
        return version

    def _select(self, table: str, rest: str, *values: object) -> list[Any]:
        query = f"SELECT * FROM {table} WHERE conversation = ? {rest}"
        return [row[1:] for row in self._sql.execute(query, (self.head.id, *values))]

    def _insert(self, table: str, row: Sequence[object]) -> None:
        self._sql.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(row)})", (self.head.id, *row))
        self._update("revision = revision + 1")

    def _update(self, settings: str, *values: object) -> None:
        query = f"UPDATE conversations SET {settings} WHERE id = ?"
        self._sql.execute(query, (*values, self.head.id))

    def _each(self, statement: str, facts: Sequence[Fact]) -> None:
        self._sql.executemany(f"{statement} WHERE id = ?", [(fact.id,) for fact in facts])


def _find(sql: sqlite3.Connection, address: Address) -> StoredConversation | None:
    found = {
        _text(workspace): Head._make((*numbers, label and Label.from_json(label)))
        for workspace, *numbers, label in sql.execute(
            """SELECT workspace, id, revision, task, task_start, version, last_label
            FROM conversations WHERE name = ?""",
            (_blob(address.name),),
        )
    }
    return next(
        (StoredConversation(sql, found[root]) for root in address.folders if root in found), None
    )


def _blob(name: str) -> bytes:
    return name.encode(errors="surrogatepass")  # a folder's name need not be valid Unicode


def _text(blob: bytes) -> str:
    return blob.decode(errors="surrogatepass")
