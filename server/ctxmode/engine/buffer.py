"""An open file. It is analysed when a request needs it, never merely because it changed."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

from ctxmode.context.request import Range
from ctxmode.engine.folders import UNTITLED, reason_against
from ctxmode.engine.positions import Encoding, point_at
from ctxmode_index.changes.compare import Piece
from ctxmode_index.changes.draft import Draft
from ctxmode_index.changes.timeline import Timeline, Version
from ctxmode_index.document import Document
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.search.analysis import analyse, digest_of
from ctxmode_index.search.segment import Entry, Segment, build_segment
from ctxmode_index.search.snapshot import Part, Place
from ctxmode_index.store.change_times import ChangeTimes
from ctxmode_index.syntax.languages import Language, language_named
from ctxmode_index.syntax.parse import outline_of, windows_outline
from ctxmode_index.workspace.gate import ExcludedError, admit_text

PARSE_SECONDS = 1.0
PAUSE_AFTER_A_STALL_SECONDS = 30


class Content:
    """A text that has passed the gate and is not in the index."""

    def __init__(
        self, place: Place, text: str, language: Language, *, may_parse: bool = True
    ) -> None:
        self._place = place
        self.text = text
        self.language = language
        self._may_parse = may_parse
        self.digest = digest_of(text, language)
        self.key = place, self.digest, may_parse
        self.has_stalled = False

    @cached_property
    def part(self) -> Part:
        outline = None
        if self._may_parse:
            with suppress(TimeoutError):
                outline = outline_of(self.text, self.language, seconds=PARSE_SECONDS)
            self.has_stalled = outline is None
        analysis = analyse(self.text, self.language, outline or windows_outline(self.text))
        entry = Entry(self._place.path, self.language, self.digest, self.text, analysis)
        return Part.whole(self._place.folder, Segment(build_segment([entry])))

    @property
    def document(self) -> Document:
        return self.part.segment.document(0)


@dataclass(frozen=True)
class Overlay:
    """What takes a file's place in a snapshot."""

    content: Content
    timeline: Timeline

    @classmethod
    def without_history(cls, content: Content) -> "Overlay":
        return cls(content, Timeline.committed(content.document, None))


class Buffer:
    def __init__(self, uri: str, text: str, language_id: str) -> None:
        self.uri = uri
        self.place: Place | None = None  # it has none while it is outside every folder
        self.draft = Draft.opened(_well_formed(text))
        self.used_at = time.monotonic()
        self._opened_at = _now()
        self._language_id = language_id
        self._parse_again_at = 0.0
        # Each of these is kept with what it was made from.
        self._verdict: tuple[object, str | None] | None = None
        self._content: tuple[object, Content] | None = None
        self._overlays: dict[str, tuple[object, Overlay]] = {}

    def edit(self, where: Range | None, text: str, encoding: Encoding) -> None:
        lines = self.draft.lines
        start, end = (0, 0), (len(lines) - 1, len(lines[-1]))
        if where:
            start, end = sorted(point_at(lines, at, encoding) for at in (where.start, where.end))
        self.draft = self.draft.replaced(start, end, _well_formed(text), _now())
        self.used_at = time.monotonic()

    def overlay(
        self, place: Place, index: FolderIndex, times: ChangeTimes | None
    ) -> Overlay | None:
        """None if the index has this very text. Raises ExcludedError."""
        content = self._admitted(place, index)
        return self._lay(content, place, index, "typed", partial(self._timeline, times))

    def overlay_without(
        self, place: Place, index: FolderIndex, row: int, columns: range
    ) -> Overlay | None:
        """The same for the text less some characters. It only ranks, so its edits are all "now"."""
        content = self._admitted(place, index)
        if columns:
            lines = content.text.split("\n")
            lines[row] = lines[row][: columns.start] + lines[row][columns.stop :]
            content = self._content_of(place, "\n".join(lines), content.language)
        return self._lay(content, place, index, "settled", _timeless)

    def _lay(
        self,
        content: Content,
        place: Place,
        index: FolderIndex,
        purpose: str,
        timeline_of: Callable[[Version | None, Document], Timeline],
    ) -> Overlay | None:
        if index.digest(place.path) == content.digest:
            return None
        saved = index.timeline(place.path)
        # Until the saved file is indexed, there is no telling what was changed.
        is_comparable = index.is_listed and place.path not in index.waiting
        key, overlay = self._overlays.get(purpose, (None, None))
        if overlay is None or key != (content, saved, is_comparable):
            if is_comparable:
                earlier = Version(index.document(place.path), saved) if saved else None
                overlay = Overlay(content, timeline_of(earlier, content.document))
            else:
                overlay = Overlay.without_history(content)
            self._overlays[purpose] = (content, saved, is_comparable), overlay
            if content.has_stalled:
                self._parse_again_at = time.monotonic() + PAUSE_AFTER_A_STALL_SECONDS
        return overlay

    def _content_of(self, place: Place, text: str, language: Language) -> Content:
        content = Content(place, text, language, may_parse=time.monotonic() >= self._parse_again_at)
        known = (overlay.content for _, overlay in self._overlays.values())
        return next((each for each in known if each.key == content.key), content)

    def _admitted(self, place: Place, index: FolderIndex) -> Content:
        if not self._verdict or self._verdict[0] != (place, index):
            self._verdict = (place, index), reason_against(place, index)
        if reason := self._verdict[1]:
            raise ExcludedError(reason)
        if not self._content or self._content[0] != (place, self.draft):
            language = language_named(self._language_id) if place.folder == UNTITLED else None
            admitted = admit_text(place.path, self.draft.text, language)
            self._content = (place, self.draft), self._content_of(place, *admitted)
        return self._content[1]

    def _timeline(
        self, store: ChangeTimes | None, saved: Version | None, document: Document
    ) -> Timeline:
        known = store.of(document.path).unsaved if store else {}
        times: dict[int, int] = {}

        def first_seen(piece: Piece) -> int:
            typed = max(self.draft.typed[piece.rows.start : piece.rows.stop])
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


def _now() -> int:
    return time.time_ns() // 10**6
