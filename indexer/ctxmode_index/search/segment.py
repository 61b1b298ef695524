"""An immutable, searchable batch of files in one buffer, which may be a mapped file."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct, msgpack
from numpy.typing import NDArray

from ctxmode_index.document import Document, split_lines
from ctxmode_index.search import vectors
from ctxmode_index.search.analysis import Analysis
from ctxmode_index.search.columns import Columns, pack_columns, unpack_columns
from ctxmode_index.search.embedder import DIMENSIONS
from ctxmode_index.search.postings import Postings
from ctxmode_index.syntax.languages import Language, language_named
from ctxmode_index.syntax.outline import Outline
from ctxmode_index.syntax.terms import TermCounts, count_terms

REMEMBERED_DOCUMENTS = 256


class Entry(NamedTuple):
    """A file on its way into a segment."""

    path: str
    language: Language
    digest: bytes
    text: str
    analysis: Analysis


class _File(Struct, array_like=True, frozen=True, gc=False):
    path: bytes
    language: str
    digest: bytes
    text_size: int
    outline_size: int
    chunk_count: int


class Segment:
    def __init__(self, buffer: bytes | memoryview) -> None:
        self.buffer = buffer
        columns = unpack_columns(buffer)
        self._files = msgpack.decode(columns["files"].data, type=list[_File])
        self._contents = columns["contents"].data  # each file's text, then its outline
        self._sizes = np.array([f.text_size + f.outline_size for f in self._files], np.int64)
        self._stops: list[int] = self._sizes.cumsum().tolist()
        self._documents: dict[int, Document] = {}

        self.paths = [os.fsdecode(file.path) for file in self._files]
        self.chunk_counts = np.array([file.chunk_count for file in self._files], np.int64)
        self.chunk_words = Postings(*(columns[f"chunk_words.{n}"] for n in Postings._fields))
        self.path_words = Postings(*(columns[f"path_words.{n}"] for n in Postings._fields))
        self.vectors = vectors.VectorIndex(columns["vectors"])

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each path's place in `paths`."""
        return {path: number for number, path in enumerate(self.paths)}

    def digest(self, number: int) -> bytes:
        return self._files[number].digest

    def size(self, files: NDArray[np.bool_]) -> int:
        return int(self._sizes[files].sum())

    def document(self, number: int) -> Document:
        # Taking it out and putting it back keeps the dictionary in order of use.
        document = self._documents.pop(number, None) or self._read(number)
        self._documents[number] = document
        if len(self._documents) > REMEMBERED_DOCUMENTS:
            for stale in list(self._documents)[: REMEMBERED_DOCUMENTS // 4]:
                self._documents.pop(stale, None)
        return document

    def _read(self, number: int) -> Document:
        file, content = self._files[number], self._content(number)
        lines = split_lines(str(content[: file.text_size], "utf-8"))
        outline = msgpack.decode(content[file.text_size :], type=Outline)
        return Document(self.paths[number], language_named(file.language), lines, outline)

    def _content(self, number: int) -> memoryview:
        return self._contents[self._stops[number - 1] if number else 0 : self._stops[number]]


def build_segment(entries: Sequence[Entry]) -> bytes:
    files, contents = [], []
    for path, language, digest, text, analysis in entries:
        encoded = text.encode()
        sizes = len(encoded), len(analysis.outline), analysis.chunk_count
        files.append(_File(os.fsencode(path), language.name, digest, *sizes))
        contents += [encoded, analysis.outline]

    def joined(field: str, dtype: type) -> NDArray[Any]:
        return np.frombuffer(b"".join(getattr(e.analysis, field) for e in entries), dtype)

    first_chunks = np.cumsum([0, *(file.chunk_count for file in files)], dtype=np.uint32)
    shifts = first_chunks[:-1].repeat([len(entry.analysis.term_counts) for entry in entries])
    chunk_terms = TermCounts(
        joined("term_chunks", np.uint32) + shifts,
        joined("terms", np.uint32),
        joined("term_counts", np.uint8),
    )
    path_terms = count_terms((entry.path for entry in entries), is_code=False)
    return _pack(
        files,
        contents,
        joined("vectors", np.int8).reshape(-1, DIMENSIONS),
        chunk_words=Postings.invert(chunk_terms, int(first_chunks[-1])),
        path_words=Postings.invert(path_terms, len(files)),
    )


def merge_segments(sources: Sequence[tuple[Segment, NDArray[np.bool_]]]) -> bytes:
    """One segment with the marked files of each source."""
    kept = [(segment, n) for segment, files in sources for n in np.flatnonzero(files).tolist()]
    chunks = [(segment, files.repeat(segment.chunk_counts)) for segment, files in sources]
    return _pack(
        [segment._files[number] for segment, number in kept],
        [segment._content(number) for segment, number in kept],
        np.concatenate([segment.vectors.vectors(rows) for segment, rows in chunks]),
        chunk_words=Postings.merge([(segment.chunk_words, rows) for segment, rows in chunks]),
        path_words=Postings.merge([(segment.path_words, files) for segment, files in sources]),
    )


def _pack(
    files: list[_File],
    contents: Sequence[bytes | memoryview],
    chunk_vectors: NDArray[np.int8],
    **postings: Postings,
) -> bytes:
    columns: Columns = {
        "files": np.frombuffer(msgpack.encode(files), np.uint8),
        "contents": np.frombuffer(b"".join(contents), np.uint8),
        "vectors": vectors.serialise(chunk_vectors),
    }
    for name, table in postings.items():
        columns |= {f"{name}.{field}": column for field, column in table._asdict().items()}
    return pack_columns(columns)
