"""The one object behind every front end. It is used from one thread, but for `status`."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ctxmode.context.answer import Answer
from ctxmode.context.assemble import assemble
from ctxmode.context.request import Mode, Range, Request
from ctxmode.context.scope import Boundary, boundary_of
from ctxmode.context.tokens import tokenizer_named
from ctxmode.engine.buffer import Buffer
from ctxmode.engine.folders import Folders
from ctxmode.engine.observe import Observation
from ctxmode.engine.positions import Encoding
from ctxmode.engine.settings import read_settings
from ctxmode_index.search.snapshot import Place
from ctxmode_index.store.locations import Locations
from ctxmode_index.workspace.gate import ExcludedError

LISTING_SECONDS = 2.0


class Status(Struct, frozen=True, omit_defaults=True):
    state: Literal["indexing", "ready"]
    files: int
    chunks: int
    skipped: int
    waiting: int
    parsed: int
    problems: tuple[str, ...] = ()


class Engine:
    def __init__(self, *, watch: bool, on_update: Callable[[], None] = lambda: None) -> None:
        """`on_update` is called from other threads, whenever the status may have changed."""
        self.encoding: Encoding = "utf-16"
        self._folders = Folders(Locations.from_environment(), on_update, watch=watch)
        self._buffers: dict[str, Buffer] = {}
        self._callers: dict[str | None, tuple[Mode, Boundary, int]] = {}

    def add_folder(self, uri: str, name: str | None = None) -> None:
        self._folders.add(uri, name)
        for buffer in self._buffers.values():
            self._place(buffer)

    def remove_folder(self, uri: str) -> None:
        self._folders.remove(uri)
        for buffer in self._buffers.values():
            self._place(buffer)

    def open(self, uri: str, text: str, language_id: str) -> None:
        self._buffers[uri] = Buffer(uri, text, language_id)
        self._place(self._buffers[uri])

    def edit(self, uri: str, where: Range | None, text: str) -> None:
        if buffer := self._buffers.get(uri):
            buffer.edit(where, text, self.encoding)
            self._share_draft(buffer)

    def saved(self, uri: str) -> None:
        """A hint, for file systems that send no events."""
        with suppress(ExcludedError):
            place = self._folders.place_of(uri)
            if index := self._folders.indexes().get(place.folder):
                index.hint(place.path)

    def close(self, uri: str) -> None:
        buffer = self._buffers.pop(uri, None)
        if buffer and buffer.place and (index := self._folders.indexes().get(buffer.place.folder)):
            index.drafts.pop(buffer.place.path, None)

    def prepare(self) -> None:
        """Load in the background what the first request will need."""
        threading.Thread(target=tokenizer_named, args=["o200k_base"], daemon=True).start()

    def assemble(self, request: Request) -> Answer:
        boundary = self._boundary(request)
        if boundary.includes:  # only a listing can tell a mistyped path from one not yet indexed
            for index in self._folders.indexes().values():
                index.listed.wait(LISTING_SECONDS)
        observation = Observation(self._folders, self._buffers.values(), self.encoding)
        world = observation.world(request)
        indexes = observation.indexes
        if boundary.includes and all(index.is_listed for index in indexes.values()):
            waiting = [Place(root, path) for root in indexes for path in indexes[root].waiting]
            boundary.check_paths(world.parts, waiting)
        return assemble(request, boundary, world, self._context_version(request, boundary))

    def status(self) -> Status:
        live = self._folders.indexes().values()
        indexes = [each.current for each in live]
        problems = tuple(each.failure for each in live if each.failure)
        return Status(
            "ready" if all(index.is_complete for index in indexes) and not problems else "indexing",
            files=sum(index.file_count for index in indexes),
            chunks=sum(index.chunk_count for index in indexes),
            skipped=sum(len(index.skipped) for index in indexes),
            waiting=sum(len(index.waiting) for index in indexes),
            parsed=sum(index.parsed for index in indexes),
            problems=problems,
        )

    def skipped(self) -> dict[str, str]:
        """The files that were passed over, each with the reason."""
        indexes = [each.current for each in self._folders.indexes().values()]
        return dict(sorted(pair for index in indexes for pair in index.skipped.items()))

    def catch_up(self) -> None:
        """Wait until all that is on disk and in git at this moment is searchable."""
        for done in [index.catch_up() for index in self._folders.indexes().values()]:
            done.result()

    def shut_down(self) -> None:
        for folder in list(self._folders):
            self._folders.remove(folder.uri)

    def _boundary(self, request: Request) -> Boundary:
        if not request.scope:
            return Boundary()
        folders = list(self._folders)
        is_named = request.scope.name is not None
        named = {f.root: read_settings(Path(f.root)).scopes for f in folders if is_named}
        return boundary_of(request.scope, folders, named)

    def _context_version(self, request: Request, boundary: Boundary) -> int:
        mode, earlier, version = self._callers.get(request.session_id, (None, None, 0))
        version += (mode, earlier) != (request.mode, boundary)
        self._callers[request.session_id] = request.mode, boundary, version
        return version

    def _place(self, buffer: Buffer) -> None:
        buffer.place = None
        with suppress(ExcludedError):
            buffer.place = self._folders.place_of(buffer.uri)
        self._share_draft(buffer)

    def _share_draft(self, buffer: Buffer) -> None:
        if buffer.place and (index := self._folders.indexes().get(buffer.place.folder)):
            index.drafts[buffer.place.path] = buffer.draft
