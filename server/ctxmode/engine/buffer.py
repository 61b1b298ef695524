"""An open file. It is analysed when a request needs it, never merely because it changed."""

import sys
import time
from collections.abc import Callable
from functools import partial

from ctxmode.engine.clock import now
from ctxmode.engine.content import Analyser, Content, Overlay
from ctxmode.engine.folders import CELL_SCHEME, UNTITLED, reason_against
from ctxmode.engine.positions import Encoding, point_at
from ctxmode.protocol.request import Range
from ctxmode_index.changes.compare import Piece
from ctxmode_index.changes.draft import Draft
from ctxmode_index.changes.timeline import Timeline, Version
from ctxmode_index.document import Document
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.languages import Language, language_named
from ctxmode_index.policy.content import ExcludedError, readable_text
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.syntax import isolation


class Buffer:
    def __init__(self, uri: str, text: str, language_id: str) -> None:
        self.uri = uri
        self.file_key: FileKey | None = None  # it has none while it is outside every folder
        self.draft = Draft.opened(_well_formed(text))
        self.used_at = time.monotonic()
        self._opened_at = now()
        self._language_id = language_id
        self._analyser = Analyser()
        isolation.prepare()
        # Each of these is kept with what it was made from.
        self._verdict: tuple[object, str | None] | None = None
        self._content: tuple[object, Content | str] | None = None  # or why there is none
        self._overlays: dict[str, tuple[object, Overlay]] = {}

    def edit(self, where: Range | None, text: str, encoding: Encoding) -> None:
        lines = self.draft.lines
        start, end = (0, 0), (len(lines) - 1, len(lines[-1]))
        if where:
            start, end = sorted(point_at(lines, at, encoding) for at in (where.start, where.end))
        self.draft = self.draft.replaced(start, end, _well_formed(text), now())
        self.used_at = time.monotonic()

    def overlay(
        self, file_key: FileKey, index: FolderIndex, times: ChangeTimes | None
    ) -> Overlay | None:
        """None if the index has this very text. Raises ExcludedError."""
        content = self._admitted(file_key, index)
        return self._lay(content, file_key, index, "typed", partial(self._timeline, times))

    def overlay_without(
        self, file_key: FileKey, index: FolderIndex, row: int, columns: range
    ) -> Overlay | None:
        """The same for the text less some characters. It only ranks, so its edits are all "now"."""
        content = self._admitted(file_key, index)
        if columns:
            lines = content.text.split("\n")
            lines[row] = lines[row][: columns.start] + lines[row][columns.stop :]
            content = self._content_of(file_key, index, "\n".join(lines), content.language)
        return self._lay(content, file_key, index, "settled", _timeless)

    def _lay(
        self,
        content: Content,
        file_key: FileKey,
        index: FolderIndex,
        purpose: str,
        timeline_of: Callable[[Version | None, Document], Timeline],
    ) -> Overlay | None:
        if index.digest(file_key.path) == content.digest:
            return None
        saved = index.timeline(file_key.path)
        # Until the saved file is indexed, there is no telling what was changed.
        is_comparable = index.is_listed and file_key.path not in index.waiting
        key, overlay = self._overlays.get(purpose, (None, None))
        if overlay is None or key != (content, saved, is_comparable):
            if is_comparable:
                earlier = Version(index.document(file_key.path), saved) if saved else None
                overlay = Overlay(content, timeline_of(earlier, content.document))
            else:
                overlay = Overlay.without_history(content)
            self._overlays[purpose] = (content, saved, is_comparable), overlay
        return overlay

    def _content_of(
        self, file_key: FileKey, index: FolderIndex, text: str, language: Language
    ) -> Content:
        def saved() -> Document | None:
            return index.document(file_key.path) if index.holds(file_key.path) else None

        content = Content(file_key, text, language, self._analyser, saved)
        known = (overlay.content for _, overlay in self._overlays.values())
        return next(
            (c for c in known if (c.file_key, c.digest) == (file_key, content.digest)), content
        )

    def _admitted(self, file_key: FileKey, index: FolderIndex) -> Content:
        if not self._verdict or self._verdict[0] != (file_key, index):
            self._verdict = (file_key, index), reason_against(file_key, index)
        if reason := self._verdict[1]:
            raise ExcludedError(reason)
        if not self._content or self._content[0] != (file_key, self.draft):
            try:
                content = self._content_of(file_key, index, *self._admitted_text(file_key))
                self._content = (file_key, self.draft), content
            except ExcludedError as refusal:
                self._content = (file_key, self.draft), str(refusal)
        if isinstance(self._content[1], str):
            raise ExcludedError(self._content[1])
        return self._content[1]

    def _admitted_text(self, file_key: FileKey) -> tuple[str, Language]:
        is_nameless = file_key.folder == UNTITLED or self.uri.startswith(f"{CELL_SCHEME}:")
        language = language_named(self._language_id) if is_nameless else None
        text, language = readable_text(file_key.path, self.draft.text, language)
        if text.count("\n") + 1 < len(self.draft.lines):
            raise ExcludedError("too large")  # a notebook that could not keep its rows
        return text, language

    def _timeline(
        self, store: ChangeTimes | None, saved: Version | None, document: Document
    ) -> Timeline:
        known = store.of(document.path).unsaved if store else {}
        times: dict[int, int] = {}

        def first_seen(piece: Piece) -> int:
            # A notebook that was saved on one line has rows that the editor has not.
            typed = max(self.draft.typed[piece.rows.start : piece.rows.stop] or self.draft.typed)
            seen = known.get(piece.fingerprint) or typed or self._opened_at
            return times.setdefault(piece.fingerprint, seen)

        timeline = Timeline.after(saved, document, "unsaved", first_seen)
        if store:
            store.update(document.path, unsaved=times)
        return timeline


def _timeless(saved: Version | None, document: Document) -> Timeline:
    return Timeline.after(saved, document, "unsaved", lambda _: sys.maxsize)


def _well_formed(text: str) -> str:
    """JSON can carry half of a surrogate pair, which nothing can encode."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
