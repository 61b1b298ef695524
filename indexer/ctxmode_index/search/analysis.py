"""All that is derived from a text alone, and so can be cached under its digest."""

from hashlib import sha256

import numpy as np
from msgspec import Struct, msgpack

from ctxmode_index.document import split_lines
from ctxmode_index.search.embedder import embed
from ctxmode_index.search.tables import chunk_table, chunk_texts, symbol_table
from ctxmode_index.syntax.languages import Language
from ctxmode_index.syntax.outline import Outline
from ctxmode_index.syntax.terms import TermCounts, count_terms

DIGEST_BYTES = 16


class Analysis(Struct, array_like=True, frozen=True):
    """Arrays are kept as their bytes, so that a segment is built by joining them."""

    outline: bytes  # an Outline, as MessagePack
    chunk_count: int
    symbol_count: int
    chunk_table: bytes
    symbol_table: bytes
    term_chunks: bytes  # these three are the columns of a TermCounts
    terms: bytes
    term_counts: bytes
    vectors: bytes

    @property
    def counts(self) -> TermCounts:
        chunks, terms = (np.frombuffer(each, np.uint32) for each in (self.term_chunks, self.terms))
        return TermCounts(chunks, terms, np.frombuffer(self.term_counts, np.uint8))


def digest_of(text: str, language: Language) -> bytes:
    return sha256(f"{language.name}\n{text}".encode()).digest()[:DIGEST_BYTES]


def analyse(text: str, language: Language, outline: Outline) -> Analysis:
    lines = split_lines(text)
    texts = chunk_texts(outline, lines)
    counts = count_terms(texts, is_code=language.is_code)
    return Analysis(
        msgpack.encode(outline),
        len(texts),
        len(outline.symbols),
        chunk_table(outline, texts, counts).tobytes(),
        symbol_table(outline, lines).tobytes(),
        counts.texts.tobytes(),
        counts.terms.tobytes(),
        counts.counts.tobytes(),
        np.ascontiguousarray(embed(counts, len(texts))).tobytes(),
    )
