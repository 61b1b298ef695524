"""A text that has passed the gate and is not in the index, analysed in the server itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from cachetools import LRUCache

from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document
from ctxmode_index.search.analysis import Analysis, analyse, digest_of
from ctxmode_index.search.sections import joined, sections_of
from ctxmode_index.search.segment import Entry, Segment, build_segment
from ctxmode_index.search.snapshot import Part, Place
from ctxmode_index.syntax.languages import Language
from ctxmode_index.syntax.parse import outline_of, windows_outline

PARSE_SECONDS = 1.0
PAUSE_AFTER_A_STALL_SECONDS = 30
SPARE_SECTIONS = 4


class Analyser:
    """For the successive texts of one buffer."""

    def __init__(self) -> None:
        self._known: LRUCache[tuple[str, Language], Analysis] = LRUCache(SPARE_SECTIONS)
        self._parse_again_at = 0.0

    def analyse(self, text: str, language: Language, saved: Document | None) -> Analysis:
        sections = sections_of(text, saved)
        if len(sections) == 1:
            return self._analyse(text, language)
        if len(sections) > self._known.maxsize - SPARE_SECTIONS:
            self._known = LRUCache(len(sections) + 2 * SPARE_SECTIONS)
        return joined(
            [self._known.get((s, language)) or self._remember(s, language) for s in sections]
        )

    def _remember(self, text: str, language: Language) -> Analysis:
        analysis = self._analyse(text, language)
        if time.monotonic() >= self._parse_again_at:
            self._known[text, language] = analysis
        return analysis

    def _analyse(self, text: str, language: Language) -> Analysis:
        """A text that stalls its grammar gets plain windows, as do the next for a while."""
        if time.monotonic() >= self._parse_again_at:
            try:
                return analyse(text, language, outline_of(text, language, seconds=PARSE_SECONDS))
            except TimeoutError:
                self._parse_again_at = time.monotonic() + PAUSE_AFTER_A_STALL_SECONDS
        return analyse(text, language, windows_outline(text))


class Content:
    def __init__(
        self,
        place: Place,
        text: str,
        language: Language,
        analyser: Analyser | None = None,
        saved: Callable[[], Document | None] = lambda: None,
    ) -> None:
        self.place = place
        self.text = text
        self.language = language
        self.digest = digest_of(text, language)
        self._analyser = analyser or Analyser()
        self._saved = saved

    @cached_property
    def part(self) -> Part:
        analysis = self._analyser.analyse(self.text, self.language, self._saved())
        del self._saved  # it would keep an old index alive
        entry = Entry(self.place.path, self.language, self.digest, self.text, analysis)
        return Part.whole(self.place.folder, Segment(build_segment([entry])))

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
