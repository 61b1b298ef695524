"""A segment of one file that can be read at once, and is indexed only when it is searched.

Most versions of a buffer last for one letter, and are shown without ever being searched.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ctxmode_index.document import Document
from ctxmode_index.search.segment import Segment, SegmentEntry, build_segment


class DeferredSegment(Segment):
    """The segment of one buffer."""

    def __init__(
        self, document: Document, digest: bytes, entry: Callable[[], SegmentEntry]
    ) -> None:
        self._document = document
        self._digest = digest
        self._entry: Callable[[], SegmentEntry] | None = entry
        self._indexing = threading.RLock()
        self.paths = [document.path]
        self.chunk_counts = np.array([len(document.outline.chunks)], np.int64)
        self.symbol_counts = np.array([len(document.outline.symbols)], np.int64)

    def digest(self, number: int) -> bytes:
        return self._digest

    def document(self, number: int) -> Document:
        return self._document

    def __getattr__(self, name: str) -> Any:
        """Python calls this for what is not set yet: the tables, postings and vectors."""
        with self._indexing:
            if self._entry:
                super().__init__(build_segment([self._entry()]))
                self._entry = None
        return self.__getattribute__(name)
