"""Freezes the folders and buffers into the World that one request sees."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ctxmode.context.scope import ResolvedScope
from ctxmode.context.snapshot import Cursor, Reviewed, Settled, WorkspaceSnapshot
from ctxmode.engine.buffer import Buffer
from ctxmode.engine.content import Content, Overlay
from ctxmode.engine.folders import UNTITLED, Folders, reason_against
from ctxmode.engine.positions import Encoding, point_at
from ctxmode.engine.review import reviewed_files
from ctxmode.protocol.answer import Omission
from ctxmode.protocol.request import Position, Range, Request
from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document
from ctxmode_index.errors import UsageError
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.policy.content import ExcludedError, readable_bytes
from ctxmode_index.policy.paths import read_file
from ctxmode_index.policy.redaction.scan import redact
from ctxmode_index.search.searcher import FileKey, SegmentReader

_NOTHING_SAVED = FolderIndex(is_listed=True)


class SnapshotBuilder:
    def __init__(self, folders: Folders, buffers: Iterable[Buffer], encoding: Encoding) -> None:
        self._folders = folders
        self._live = folders.indexes()
        self._encoding = encoding
        self.indexes = {root: index.current for root, index in self._live.items()}
        self._overlays: dict[FileKey, Overlay] = {}
        self._buffers: dict[FileKey, Buffer] = {}
        self._refused: dict[FileKey, str] = {}
        for buffer in sorted(buffers, key=lambda each: -each.used_at):
            if buffer.file_key and buffer.file_key not in self._buffers:
                self._lay_over(buffer.file_key, buffer)
        self._at_hand = {file_key.path for file_key in self._overlays}

    def snapshot(self, request: Request) -> WorkspaceSnapshot:
        cursor, ignored = None, []
        if document := request.text_document:
            try:
                cursor = self._cursor(self._folders.place_of(document.uri), request)
            except ExcludedError as reason:
                name = redact(self._folders.name_of(document.uri))
                ignored.append(Omission(name, None, f"excluded: {reason}"))
        open_files: dict[FileKey, str] = {}
        for tab in request.tabs:
            with suppress(ExcludedError):
                open_files.setdefault(self._folders.place_of(tab.uri), tab.uri)
        open_files |= {file_key: buffer.uri for file_key, buffer in self._buffers.items()}

        # The cursor's file goes last, so that no other's number depends on whether it is there.
        if cursor and (overlay := self._overlays.pop(cursor.file_key, None)):
            self._overlays[cursor.file_key] = overlay
        return WorkspaceSnapshot(
            folders=list(self._folders),
            readers=self._readers(self._overlays),
            changes={root: index.changes for root, index in self.indexes.items()},
            unsaved=_timelines(self._overlays),
            open_files=open_files,
            cursor=cursor,
            caches=self._folders.caches,
            ignored=ignored,
            reviewed=self._reviewed(request.review.base) if request.review else (),
            settled=self._settled(cursor) if cursor else None,
            is_complete=all(index.is_complete for index in self.indexes.values()),
        )

    def check_scope(self, boundary: ResolvedScope, snapshot: WorkspaceSnapshot) -> None:
        """Only a listing can tell a mistyped path from one that is not yet indexed."""
        if boundary.includes and all(index.is_listed for index in self.indexes.values()):
            waiting = [
                FileKey(root, p) for root, index in self.indexes.items() for p in index.waiting
            ]
            boundary.check_paths(snapshot.readers, waiting)

    def is_outdated_for(self, paths: Iterable[str]) -> bool:
        """Whether an ignore file over any of them, the cursor or a buffer has changed."""
        paths, is_outdated = {*paths, *self._at_hand}, False
        for root, index in self.indexes.items():
            is_outdated |= self._live[root].heed_new_rules(index, paths)
        return is_outdated

    def _readers(self, overlays: Mapping[FileKey, Overlay]) -> list[SegmentReader]:
        shadowed = [*overlays, *self._refused]
        saved = [
            reader.without(file_key.path for file_key in shadowed if file_key.folder == root)
            for root, index in self.indexes.items()
            for reader in index.readers
        ]
        return [*saved, *(overlay.content.reader for overlay in overlays.values())]

    def _settled(self, cursor: Cursor) -> Settled | None:
        buffer, file_key, row = self._buffers.get(cursor.file_key), cursor.file_key, cursor.row
        if not buffer or file_key not in self._overlays or not cursor.document.language.is_code:
            return None
        if buffer.draft.lines[row].rstrip("\r\n") != cursor.document.lines[row]:
            return None  # the cursor's column does not count in a line that was redacted or cut
        column = cursor.column - len(cursor.typed_word)
        overlays = {other: each for other, each in self._overlays.items() if other != file_key}
        index = self._index(file_key)
        if overlay := buffer.overlay_without(file_key, index, row, range(column, cursor.column)):
            overlays[file_key] = overlay
        document = overlay.content.document if overlay else index.document(file_key.path)
        return Settled(self._readers(overlays), _timelines(overlays), document, column)

    def _reviewed(self, base: str) -> list[Reviewed]:
        found = reviewed_files(base, self.indexes, self._overlays)
        return [each for each in found if each.file_key not in self._refused]

    def _lay_over(self, file_key: FileKey, buffer: Buffer) -> None:
        live = self._live.get(file_key.folder)
        try:
            overlay = buffer.overlay(file_key, self._index(file_key), live.times if live else None)
        except ExcludedError as reason:
            self._refused[file_key] = str(reason)
            return
        self._buffers[file_key] = buffer
        if overlay:
            self._overlays[file_key] = overlay

    def _cursor(self, file_key: FileKey, request: Request) -> Cursor:
        document = self._document(file_key)
        self._at_hand.add(file_key.path)
        buffer = self._buffers.get(file_key)
        # Columns count in what the editor has, which differs wherever a credential was redacted.
        lines = buffer.draft.lines if buffer else document.lines
        selection = request.selection
        position = request.position or (selection.start if selection else Position(0, 0))
        row, column = point_at(lines, position, self._encoding)
        if not selection or selection.start == selection.end:
            return Cursor(file_key, document, row, column)
        return Cursor(file_key, document, row, column, *self._selected(document, lines, selection))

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

    def _document(self, file_key: FileKey) -> Document:
        index = self._index(file_key)
        if reason := self._refused.get(file_key):
            raise ExcludedError(reason)
        if file_key not in self._overlays and not index.holds(file_key.path):
            self._read_ahead_of_the_index(file_key)
        overlay = self._overlays.get(file_key)
        return overlay.content.document if overlay else index.document(file_key.path)

    def _read_ahead_of_the_index(self, file_key: FileKey) -> None:
        if reason := reason_against(file_key, self._index(file_key)):
            raise ExcludedError(reason)
        try:
            if file_key.folder == UNTITLED:
                raise FileNotFoundError
            admitted = readable_bytes(
                file_key.path, read_file(Path(file_key.folder), file_key.path)
            )
        except FileNotFoundError:
            raise UsageError(
                f"`textDocument` is {file_key.path}, which is neither open nor on disk. "
                "Open it first, or mend its URI."
            ) from None
        self._overlays[file_key] = Overlay.without_history(Content(file_key, *admitted))

    def _index(self, file_key: FileKey) -> FolderIndex:
        return self.indexes.get(file_key.folder, _NOTHING_SAVED)


def _timelines(overlays: Mapping[FileKey, Overlay]) -> dict[FileKey, Timeline]:
    return {file_key: overlay.timeline for file_key, overlay in overlays.items()}
