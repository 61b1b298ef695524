"""The files that exist at one moment: segments, each with a mask of its live files."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.document import Document
from ctxmode_index.search.embedder import UNIT
from ctxmode_index.search.postings import WordIndex
from ctxmode_index.search.segment import Segment

Mask = NDArray[np.bool_]


class Place(NamedTuple):
    """Names a file across workspace folders."""

    folder: str
    path: str


@dataclass(frozen=True, eq=False)
class Part:
    folder: str
    segment: Segment
    live: Mask

    @classmethod
    def whole(cls, folder: str, segment: Segment) -> "Part":
        return cls(folder, segment, np.ones(len(segment.paths), bool))

    @cached_property
    def live_chunks(self) -> Mask:
        return self.live.repeat(self.segment.chunk_counts)

    def within(self, files: Mask) -> "Part":
        return Part(self.folder, self.segment, self.live & files)

    def without(self, paths: Iterable[str]) -> "Part":
        numbers = [n for n in map(self.segment.numbers.get, paths) if n is not None]
        if not self.live[numbers].any():
            return self
        live = self.live.copy()
        live[numbers] = False
        return Part(self.folder, self.segment, live)


class Snapshot:
    """Files and chunks are numbered straight through the parts.

    No search finds a masked file, and no statistic counts one. The numbers depend on how the
    files came to be stored, so results are never ordered by them.
    """

    def __init__(self, parts: Iterable[Part]) -> None:
        self.parts = tuple(parts)
        self._first_files = [0, *accumulate(len(part.live) for part in self.parts)]
        self.live_files = _joined([part.live for part in self.parts], bool)
        self.live_chunks = _joined([part.live_chunks for part in self.parts], bool)
        self.chunk_counts = _joined([part.segment.chunk_counts for part in self.parts], np.int64)
        self.first_chunks = np.concatenate([[0], self.chunk_counts.cumsum()])

    def find(self, place: Place) -> int | None:
        for part, first in zip(self.parts, self._first_files, strict=False):
            number = part.segment.numbers.get(place.path)
            if number is not None and part.folder == place.folder and part.live[number]:
                return first + number
        return None

    def place(self, file: int) -> Place:
        part, number = self._locate(file)
        return Place(part.folder, part.segment.paths[number])

    def digest(self, file: int) -> bytes:
        part, number = self._locate(file)
        return part.segment.digest(number)

    def document(self, file: int) -> Document:
        part, number = self._locate(file)
        return part.segment.document(number)

    def chunks_of(self, file: int) -> range:
        return range(self.first_chunks[file], self.first_chunks[file + 1])

    def files_of(self, chunks: NDArray[np.intp]) -> NDArray[np.intp]:
        return self.first_chunks.searchsorted(chunks, "right") - 1

    @cached_property
    def chunk_words(self) -> WordIndex:
        return WordIndex([part.segment.chunk_words for part in self.parts], self.live_chunks)

    @cached_property
    def path_words(self) -> WordIndex:
        return WordIndex([part.segment.path_words for part in self.parts], self.live_files)

    def similarities(
        self, vector: NDArray[np.int8], count: int, among: Mask
    ) -> NDArray[np.float64]:
        """Each chunk's cosine with the vector if it is one of the `count` nearest, else zero."""
        cosines = np.zeros(len(self.live_chunks))
        found: list[NDArray[np.intp]] = []
        for part, first_file in zip(self.parts, self._first_files, strict=False):
            first = self.first_chunks[first_file]
            wanted = part.live_chunks & among[first : first + len(part.live_chunks)]
            if wanted.any():
                rows, products = part.segment.vectors.nearest(vector, count + 1, wanted)
                found.append(rows + first)
                cosines[found[-1]] = products.astype(float) / UNIT
        chunks = _joined(found, np.intp)
        if len(chunks) > count:
            # Which of several equals FAISS returns depends on the layout, so none is kept.
            runner_up = np.sort(cosines[chunks])[-count - 1]
            cosines[chunks[cosines[chunks] <= runner_up]] = 0
        return cosines

    def _locate(self, file: int) -> tuple[Part, int]:
        if not self.live_files[file]:
            raise LookupError(f"file {file} is masked in this snapshot")
        index = bisect_right(self._first_files, file) - 1
        return self.parts[index], file - self._first_files[index]


def locate(parts: Iterable[Part], path: str) -> tuple[Segment, int] | None:
    """The segment that has the live version of a path, and its number there."""
    for part in parts:
        number = part.segment.numbers.get(path)
        if number is not None and part.live[number]:
            return part.segment, number
    return None


def _joined(arrays: Sequence[NDArray[np.generic]], dtype: type) -> np.ndarray:
    return np.concatenate([np.zeros(0, dtype), *arrays])
