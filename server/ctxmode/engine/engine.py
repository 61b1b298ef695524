"""The one object behind every front end. It is used from one thread, but for `status`."""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent import futures
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from msgspec import Struct

from ctxmode.completion.prompt import Prompter
from ctxmode.completion.window import column_shown
from ctxmode.context.assemble import assemble
from ctxmode.context.scope import ResolvedScope, resolve_scope
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.tokens import tokenizer_named
from ctxmode.engine.buffer import Buffer
from ctxmode.engine.folders import Folders
from ctxmode.engine.observe import SnapshotBuilder
from ctxmode.engine.positions import Encoding, point_at
from ctxmode.engine.settings import read_settings
from ctxmode.engine.symbol_search import FoundSymbol, find_symbols
from ctxmode.engine.trace import Trace
from ctxmode.protocol.answer import Answer, Item
from ctxmode.protocol.request import Mode, Position, Range, Request, Scope
from ctxmode_index.changes.draft import Point
from ctxmode_index.errors import OperationError
from ctxmode_index.policy.content import ExcludedError
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.store.locations import Locations

if TYPE_CHECKING:
    from ctxmode.engine.conversations import Conversations

LISTING_SECONDS = 2.0
HEAD_START_SECONDS = 0.3
SUMMARY_SECONDS = 5.0  # a model that writes them may take far longer
MOST_ATTEMPTS = 5

T = TypeVar("T")


class Status(Struct, frozen=True, omit_defaults=True):
    state: Literal["indexing", "ready"]
    files: int
    chunks: int
    skipped: int
    waiting: int
    parsed: int
    problems: tuple[str, ...] = ()
    failed: bool = False  # indexing has stopped until one of the problems is mended


class NamedScope(Struct, frozen=True):
    name: str
    folder: str  # its URI


class _Assembled(NamedTuple):
    answer: Answer
    places: frozenset[FileKey]
    is_cached: bool


class Engine:
    def __init__(self, *, watch: bool, on_update: Callable[[], None] = lambda: None) -> None:
        """`on_update` is called from other threads, whenever the status may have changed.

        An engine that does not watch lives for one command, and so waits for summaries.
        """
        self.encoding: Encoding = "utf-16"
        self._locations = Locations.from_environment()
        self._watches = watch
        self._folders = Folders(self._locations, on_update, watch=watch)
        self._buffers: dict[str, Buffer] = {}
        self._buffer_changes = 0
        self._last_request: tuple[Mode, ResolvedScope] | None = None  # of those without a session
        self._version = 0
        self._conversations: Conversations | None = None
        self.trace = Trace(self._locations)

    @property
    def conversations(self) -> "Conversations":
        if not self._conversations:
            from ctxmode.engine.conversations import Conversations

            self._conversations = Conversations(
                self._locations.data,
                self._folders,
                self._boundary,
                self.trace,
                waits_for_summaries=not self._watches,
            )
        return self._conversations

    def add_folder(self, uri: str, name: str | None = None) -> None:
        self._folders.add(uri, name)
        for buffer in self._buffers.values():
            self._file_key(buffer)

    def remove_folder(self, uri: str) -> None:
        self._folders.remove(uri)
        for buffer in self._buffers.values():
            self._file_key(buffer)

    def open(self, uri: str, text: str, language_id: str) -> None:
        self._buffers[uri] = Buffer(uri, text, language_id)
        self._file_key(self._buffers[uri])

    def edit(self, uri: str, where: Range | None, text: str) -> None:
        if buffer := self._buffers.get(uri):
            buffer.edit(where, text, self.encoding)
            self._share_draft(buffer)

    def saved(self, uri: str) -> None:
        """A hint, for file systems that send no events."""
        with suppress(ExcludedError):
            file_key = self._folders.place_of(uri)
            if index := self._folders.indexes().get(file_key.folder):
                index.hint(file_key.path)

    def close(self, uri: str) -> None:
        buffer = self._buffers.pop(uri, None)
        self._buffer_changes += 1
        if (
            buffer
            and buffer.file_key
            and (index := self._folders.indexes().get(buffer.file_key.folder))
        ):
            index.drafts.pop(buffer.file_key.path, None)

    def prepare(self) -> None:
        """Load in the background what the first request will need."""

        def load() -> None:
            # Loading holds the interpreter's lock, so the index first gets its workers going.
            for index in self._folders.indexes().values():
                index.listed.wait(HEAD_START_SECONDS)
            tokenizer_named("o200k_base")

        threading.Thread(target=load, daemon=True).start()

    def assemble(self, request: Request) -> Answer:
        return self.assemble_with_sources(request)[0]

    def assemble_with_sources(self, request: Request) -> tuple[Answer, frozenset[FileKey]]:
        """With a session, also the files that the answer draws on, if only through a message."""
        began = time.perf_counter()
        boundary = self._boundary(request.scope)
        if boundary.includes:
            for index in self._folders.indexes().values():
                index.listed.wait(LISTING_SECONDS)
        version = None

        def answer_from(observation: SnapshotBuilder) -> _Assembled:
            nonlocal version
            snapshot = observation.snapshot(request)
            observation.check_scope(boundary, snapshot)
            version = version or self._context_version(request, boundary)
            return self._answer(request, boundary, snapshot, version, observation)

        answer, places, is_cached = self._by_present_rules(
            answer_from, lambda found: [*_paths_in(found.answer), *(p.path for p in found.places)]
        )
        caller = request.session_id or "", self._folders.roots()
        self.trace.add_request(caller, request, answer, time.perf_counter() - began, is_cached)
        return answer, places

    def symbols(self, query: str) -> list[FoundSymbol]:
        return self._by_present_rules(
            lambda observation: find_symbols(observation.snapshot(Request("full")), query),
            lambda found: [definition.path for definition in found],
        )

    def status(self) -> Status:
        live = self._folders.indexes().values()
        indexes = [each.current for each in live]
        return Status(
            "ready" if all(index.is_complete for index in indexes) else "indexing",
            files=sum(index.file_count for index in indexes),
            chunks=sum(index.chunk_count for index in indexes),
            skipped=sum(len(index.skipped) for index in indexes),
            waiting=sum(len(index.waiting) for index in indexes),
            parsed=sum(index.parsed for index in indexes),
            problems=(
                *self._folders.refusals.values(),
                *(p for each in live for p in each.problems),
            ),
            failed=any(each.failure for each in live),
        )

    def scopes(self) -> list[NamedScope]:
        return [
            NamedScope(name, folder.uri)
            for folder in self._folders
            for name in read_settings(Path(folder.root)).scopes
        ]

    def skipped(self) -> dict[str, str]:
        """The files that were passed over, each with the reason."""
        indexes = [each.current for each in self._folders.indexes().values()]
        return dict(sorted(pair for index in indexes for pair in index.skipped.items()))

    def catch_up(self, seconds: float | None = None) -> bool:
        """Wait until all that is on disk and in git at this moment is searchable and summarised.

        False if the seconds ran out before it was searchable.
        """
        began = time.monotonic()
        scans = [index.catch_up() for index in self._folders.indexes().values()]
        unfinished = futures.wait(scans, seconds).not_done
        if self._conversations:
            left = SUMMARY_SECONDS if seconds is None else began + seconds - time.monotonic()
            self._conversations.catch_up(max(0, left))
        return not unfinished

    def shut_down(self) -> None:
        if self._conversations:
            self._conversations.close()
        self.trace.close()
        self._folders.close()

    def _by_present_rules(
        self, work: Callable[[SnapshotBuilder], T], paths_in: Callable[[T], Iterable[str]]
    ) -> T:
        """Work whose result names a file under an ignore file that has changed is done again."""
        for _ in range(MOST_ATTEMPTS):
            observation = SnapshotBuilder(self._folders, self._buffers.values(), self.encoding)
            if not observation.is_outdated_for(paths_in(result := work(observation))):
                return result
        raise OperationError("The ignore files keep changing. Ask again.")

    def _answer(
        self,
        request: Request,
        boundary: ResolvedScope,
        snapshot: WorkspaceSnapshot,
        version: int,
        seen: SnapshotBuilder,
    ) -> _Assembled:
        places, is_cached = frozenset[FileKey](), False

        def context(request: Request, snapshot: WorkspaceSnapshot) -> Answer:
            nonlocal places, is_cached
            if not request.session_id and request.format != "messages":
                return assemble(request, boundary, snapshot, version)
            answer, places, is_cached = self.conversations.around(
                lambda for_code: assemble(for_code, boundary, snapshot, version),
                self._state(request, snapshot, (boundary, version, *seen.indexes.values())),
                request,
                boundary if request.scope else None,
                snapshot,
            )
            return answer

        if request.is_for_completion:
            prompter = Prompter(request, boundary, snapshot, partial(self._locate, snapshot))
            answer = prompter.answer(context)
        else:
            answer = context(request, snapshot)
        return _Assembled(answer, places, is_cached)

    def _boundary(self, scope: Scope | None) -> ResolvedScope:
        if not scope:
            return ResolvedScope()
        folders = list(self._folders)
        is_named = scope.name is not None
        named = {f.root: read_settings(Path(f.root)).scopes for f in folders if is_named}
        return resolve_scope(scope, folders, named)

    def _context_version(self, request: Request, boundary: ResolvedScope) -> int:
        if request.session_id:
            scope = boundary if request.scope else None
            return self.conversations.context_version(request.session_id, request.mode, scope)
        self._version += self._last_request != (request.mode, boundary)
        self._last_request = request.mode, boundary
        return self._version

    def _state(self, request: Request, snapshot: WorkspaceSnapshot, more: Hashable) -> Hashable:
        """All that a request's code depends on, but for a review, which reads git as it goes."""
        if request.review:
            return None
        # The cursor's file may have been read from the disk, ahead of the index.
        lines = (
            (*snapshot.cursor.document.lines, snapshot.cursor.in_sight) if snapshot.cursor else None
        )
        seen = (
            *snapshot.folders,
            *snapshot.open_files.items(),
            *snapshot.ignored,
            snapshot.is_complete,
        )
        return self._buffer_changes, lines, seen, more

    def _locate(self, snapshot: WorkspaceSnapshot, position: Position) -> Point:
        """Columns count in what the editor has, which differs where a credential was redacted."""
        assert snapshot.cursor
        shown = snapshot.cursor.document.lines
        buffer = self._buffers.get(snapshot.open_files.get(snapshot.cursor.file_key, ""))
        typed = buffer.draft.lines if buffer else shown
        row, column = point_at(typed, position, self.encoding)
        return row, column_shown(typed[row].rstrip("\r\n"), shown[row], column)

    def _file_key(self, buffer: Buffer) -> None:
        buffer.file_key = None
        with suppress(ExcludedError):
            buffer.file_key = self._folders.place_of(buffer.uri)
        self._share_draft(buffer)

    def _share_draft(self, buffer: Buffer) -> None:
        self._buffer_changes += 1
        if buffer.file_key and (index := self._folders.indexes().get(buffer.file_key.folder)):
            index.drafts[buffer.file_key.path] = buffer.draft


def _paths_in(answer: Answer) -> list[str]:
    items = (item for item in answer.items if isinstance(item, Item))
    return [
        *(item.path for item in items),
        *(omission.path for omission in answer.omitted if omission.reason == "budget"),
        *(weighing.path for weighing in answer.explanation or ()),
    ]
