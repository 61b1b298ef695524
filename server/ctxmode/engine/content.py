"""A text that has passed the gate and is not in the index, analysed in the server itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ctxmode_index.caching import cached_property
from ctxmode_index.changes.revision import revised_outline
from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document, split_lines
from ctxmode_index.languages import Language
from ctxmode_index.search.analysis import ChunkTerms, analyse, digest_of
from ctxmode_index.search.deferred import DeferredSegment
from ctxmode_index.search.searcher import FileKey, SegmentReader
from ctxmode_index.search.segment import SegmentEntry
from ctxmode_index.syntax.outline import Outline
from ctxmode_index.syntax.parse import outline_of, windows_outline

PARSE_SECONDS = 1.0
WARY_PARSE_SECONDS = 0.1
WARY_AFTER_A_STALL_SECONDS = 30


class Analyser:
    """For the successive texts of one buffer."""

    def __init__(self) -> None:
        self._last: tuple[Language, ChunkTerms] | None = None
        self._wary_until = 0.0

    def outline(self, text: str, language: Language, saved: Document | None) -> Outline:
        """A text that stalls its grammar gets plain windows, and the next get less time."""
        is_wary = time.monotonic() < self._wary_until
        seconds = WARY_PARSE_SECONDS if is_wary else PARSE_SECONDS
        try:
            if saved and saved.language == language:
                return revised_outline(text, saved, seconds=seconds)
            return outline_of(text, language, seconds=seconds)
        except TimeoutError:
            if not is_wary:
                self._wary_until = time.monotonic() + WARY_AFTER_A_STALL_SECONDS
            return windows_outline(text)

    def entry(self, document: Document, digest: bytes, text: str) -> SegmentEntry:
        analysis = analyse(text, document.language, document.outline, self._terms)
        return SegmentEntry(document.path, document.language, digest, text, analysis)

    def _terms(self, texts: list[str], language: Language) -> ChunkTerms:
        terms_of = self._last[1].revised if self._last and self._last[0] == language else None
        self._last = language, (terms_of or ChunkTerms.of)(texts, language)
        return self._last[1]


class Content:
    def __init__(
        self,
        file_key: FileKey,
        text: str,
        language: Language,
        analyser: Analyser | None = None,
        saved: Callable[[], Document | None] = lambda: None,
    ) -> None:
        self.file_key = file_key
        self.text = text
        self.language = language
        self.digest = digest_of(text, language)
        self._analyser = analyser or Analyser()
        self._saved = saved

    @cached_property
    def document(self) -> Document:
        outline = self._analyser.outline(self.text, self.language, self._saved())
        del self._saved  # it would keep an old index alive
        return Document(self.file_key.path, self.language, split_lines(self.text), outline)

    @cached_property
    def reader(self) -> SegmentReader:
        entry = partial(self._analyser.entry, self.document, self.digest, self.text)
        return SegmentReader.whole(
            self.file_key.folder, DeferredSegment(self.document, self.digest, entry)
        )


@dataclass(frozen=True)
class Overlay:
    """What takes a file's place in a snapshot."""

    content: Content
    timeline: Timeline

    @classmethod
    def without_history(cls, content: Content) -> "Overlay":
        return cls(content, Timeline.committed(content.document, None))
