"""Freezes the folders and buffers into the World that one request sees."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ctxmode.context.answer import Omission
from ctxmode.context.request import Position, Range, Request
from ctxmode.context.scope import Boundary
from ctxmode.context.world import Cursor, Reviewed, Settled, World
from ctxmode.engine.buffer import Buffer
from ctxmode.engine.content import Content, Overlay
from ctxmode.engine.folders import UNTITLED, Folders, reason_against
from ctxmode.engine.positions import Encoding, point_at
from ctxmode.engine.review import reviewed_files
from ctxmode.validation import UsageError
from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.search.snapshot import Part, Place
from ctxmode_index.workspace.admission import ExcludedError, admit_bytes
from ctxmode_index.workspace.credentials import redact
from ctxmode_index.workspace.gate import read_file

_NOTHING_SAVED = FolderIndex(is_listed=True)


class Observation:
    def __init__(self, folders: Folders, buffers: Iterable[Buffer], encoding: Encoding) -> None:
        self._folders = folders
        self._live = folders.indexes()
        self._encoding = encoding
        self.indexes = {root: index.current for root, index in self._live.items()}
        self._overlays: dict[Place, Overlay] = {}
        self._buffers: dict[Place, Buffer] = {}
        self._refused: dict[Place, str] = {}
        for buffer in sorted(buffers, key=lambda each: -each.used_at):
            if buffer.place and buffer.place not in self._buffers:
                self._lay_over(buffer.place, buffer)
        self._at_hand = {place.path for place in self._overlays}

    def world(self, request: Request) -> World:
        cursor, ignored = None, []
        if document := request.text_document:
            try:
                cursor = self._cursor(self._folders.place_of(document.uri), request)
            except ExcludedError as reason:
                name = redact(self._folders.name_of(document.uri))
                ignored.append(Omission(name, None, f"excluded: {reason}"))
        open_files: dict[Place, str] = {}
        for tab in request.tabs:
            with suppress(ExcludedError):
                open_files.setdefault(self._folders.place_of(tab.uri), tab.uri)
        open_files |= {place: buffer.uri for place, buffer in self._buffers.items()}

        # The cursor's file goes last, so that no other's number depends on whether it is there.
        if cursor and (overlay := self._overlays.pop(cursor.place, None)):
            self._overlays[cursor.place] = overlay
        return World(
            folders=list(self._folders),
            parts=self._parts(self._overlays),
            changes={root: index.changes for root, index in self.indexes.items()},
            unsaved=_timelines(self._overlays),
            open_files=open_files,
            cursor=cursor,
            ignored=ignored,
            reviewed=self._reviewed(request.review.base) if request.review else (),
            settled=self._settled(cursor) if cursor else None,
            is_complete=all(index.is_complete for index in self.indexes.values()),
        )

    def check_scope(self, boundary: Boundary, world: World) -> None:
        """Only a listing can tell a mistyped path from one that is not yet indexed."""
        if boundary.includes and all(index.is_listed for index in self.indexes.values()):
            waiting = [
                Place(root, p) for root, index in self.indexes.items() for p in index.waiting
            ]
            boundary.check_paths(world.parts, waiting)

    def is_outdated_for(self, paths: Iterable[str]) -> bool:
        """Whether an ignore file over any of them, the cursor or a buffer has changed."""
        paths, is_outdated = {*paths, *self._at_hand}, False
        for root, index in self.indexes.items():
            is_outdated |= self._live[root].heed_new_rules(index, paths)
        return is_outdated

    def _parts(self, overlays: Mapping[Place, Overlay]) -> list[Part]:
        shadowed = [*overlays, *self._refused]
        saved = [
            part.without(place.path for place in shadowed if place.folder == root)
            for root, index in self.indexes.items()
            for part in index.parts
        ]
        return [*saved, *(overlay.content.part for overlay in overlays.values())]

    def _settled(self, cursor: Cursor) -> Settled | None:
        buffer, place, row = self._buffers.get(cursor.place), cursor.place, cursor.row
        if not buffer or place not in self._overlays or not cursor.document.language.is_code:
            return None
        if buffer.draft.lines[row].rstrip("\r\n") != cursor.document.lines[row]:
            return None  # the cursor's column does not count in a line that was redacted or cut
        column = cursor.column - len(cursor.typed_word)
        overlays = {other: each for other, each in self._overlays.items() if other != place}
        index = self._index(place)
        if overlay := buffer.overlay_without(place, index, row, range(column, cursor.column)):
            overlays[place] = overlay
        document = overlay.content.document if overlay else index.document(place.path)
        return Settled(self._parts(overlays), _timelines(overlays), document, column)

    def _reviewed(self, base: str) -> list[Reviewed]:
        found = reviewed_files(base, self.indexes, self._overlays)
        return [each for each in found if each.place not in self._refused]

    def _lay_over(self, place: Place, buffer: Buffer) -> None:
        live = self._live.get(place.folder)
        try:
            overlay = buffer.overlay(place, self._index(place), live.times if live else None)
        except ExcludedError as reason:
            self._refused[place] = str(reason)
            return
        self._buffers[place] = buffer
        if overlay:
            self._overlays[place] = overlay

    def _cursor(self, place: Place, request: Request) -> Cursor:
        document = self._document(place)
        self._at_hand.add(place.path)
        buffer = self._buffers.get(place)
        # Columns count in what the editor has, which differs wherever a credential was redacted.
        lines = buffer.draft.lines if buffer else document.lines
        selection = request.selection
        position = request.position or (selection.start if selection else Position(0, 0))
        row, column = point_at(lines, position, self._encoding)
        if not selection or selection.start == selection.end:
            return Cursor(place, document, row, column)
        return Cursor(place, document, row, column, *self._selected(document, lines, selection))

    def _selected(
        self, document: Document, lines: list[str], selection: Range
    ) -> tuple[range, str]:
        first, start = point_at(lines, selection.start, self._encoding)
        last, end = point_at(lines, selection.end, self._encoding)
        rows = range(first, last + (end > 0))
        selected = document.lines[rows.start : rows.stop]
        # A line with a redaction is given whole, since a part of it could not be told safely.
        if end and document.lines[last] == lines[last].rstrip("\r\n"):
            selected[-1] = selected[-1][:end]
        if selected and document.lines[first] == lines[first].rstrip("\r\n"):
            selected[0] = selected[0][start:]
        return rows, "\n".join(selected)

    def _document(self, place: Place) -> Document:
        index = self._index(place)
        if reason := self._refused.get(place):
            raise ExcludedError(reason)
        if place not in self._overlays and not index.holds(place.path):
            self._read_ahead_of_the_index(place)
        overlay = self._overlays.get(place)
        return overlay.content.document if overlay else index.document(place.path)

    def _read_ahead_of_the_index(self, place: Place) -> None:
        if reason := reason_against(place, self._index(place)):
            raise ExcludedError(reason)
        try:
            if place.folder == UNTITLED:
                raise FileNotFoundError
            admitted = admit_bytes(place.path, read_file(Path(place.folder), place.path))
        except FileNotFoundError:
            raise UsageError(
                f"`textDocument` is {place.path}, which is neither open nor on disk. "
                "Open it first, or mend its URI."
            ) from None
        self._overlays[place] = Overlay.without_history(Content(place, *admitted))

    def _index(self, place: Place) -> FolderIndex:
        return self.indexes.get(place.folder, _NOTHING_SAVED)


def _timelines(overlays: Mapping[Place, Overlay]) -> dict[Place, Timeline]:
    return {place: overlay.timeline for place, overlay in overlays.items()}
