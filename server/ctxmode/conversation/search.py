"""Hybrid search over a list of texts that only grows, with the parts that search code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.search import (
    NOISE_FLOOR,
    UNIT,
    Postings,
    VectorIndex,
    WordIndex,
    count_terms,
    embed,
    serialise,
)

LONGEST_PROBE = 4000  # characters
NEAREST = 32
RAREST_TERMS = 4
WORDS_WEIGHT, VECTOR_WEIGHT, NAME_WEIGHT = 0.7, 0.4, 0.3


class Probe(NamedTuple):
    """The terms and vector of the text that is searched for."""

    terms: NDArray[np.uint32]
    vector: NDArray[np.int8]

    @classmethod
    def of(cls, text: str) -> "Probe":
        # A traceback's point is at its end, and a question's is often at its start.
        half = LONGEST_PROBE // 2
        counts = count_terms([f"{text[:half]}{text[half:][-half:]}"], is_code=False)
        return cls(counts.terms, embed(counts, 1)[0])


class Relevance(NamedTuple):
    """How well each text matches a probe."""

    scores: NDArray[np.float64]  # from 0 to 1, for each text
    terms: NDArray[np.uint32]  # the probe's, sorted
    idf: NDArray[np.float64]

    def of_sentences(self, sentences: Sequence[str]) -> NDArray[np.float64]:
        """How much of the probe each holds, by the rarity of its words in the texts searched."""
        if not len(self.terms):
            return np.zeros(len(sentences))
        found = count_terms(sentences, is_code=False)
        at = self.terms.searchsorted(found.terms).clip(max=len(self.terms) - 1)
        # A word that every message has still tells one sentence from the next.
        gain = (1 + self.idf[at]) * (self.terms[at] == found.terms)
        return np.bincount(found.texts, gain, len(sentences)).astype(float)


class _Segment(NamedTuple):
    postings: Postings
    vectors: VectorIndex
    size: int


@dataclass(frozen=True)
class TextIndex:
    """An immutable BM25 and vector index of texts, which are known by their order."""

    _segments: tuple[_Segment, ...] = ()

    def extended(self, texts: Sequence[str]) -> "TextIndex":
        """Segments of like size are merged, so there are few and adding stays cheap."""
        if not texts:
            return self
        counts = count_terms(texts, is_code=False)
        postings, vectors = Postings.invert(counts, len(texts)), embed(counts, len(texts))
        segments = list(self._segments)
        while segments and segments[-1].size <= 4 * len(vectors):
            older = segments.pop()
            whole = np.ones(older.size, bool)
            newer = postings, np.ones(len(vectors), bool)
            postings = Postings.merge([(older.postings, whole), newer])
            vectors = np.concatenate([older.vectors.vectors(whole), vectors])
        newest = _Segment(postings, VectorIndex(serialise(vectors)), len(vectors))
        return TextIndex((*segments, newest))

    def relevance(self, probe: Probe, among: NDArray[np.bool_]) -> Relevance:
        """Texts that are not `among` get 0, and move no other's score."""
        if not len(probe.terms) or not among.any():
            return Relevance(np.zeros(len(among)), probe.terms, np.ones(len(probe.terms)))
        index = WordIndex([segment.postings for segment in self._segments], among)
        words = index.bm25(probe.terms)
        by_words = words.scores(np.ones(len(probe.terms)))
        # Measured against the rarest words too, so that a common one cannot answer a question.
        full_marks = max(by_words.max(), np.sort(words.idf)[-RAREST_TERMS:].sum() / 2, 1e-9)
        names = index.matches(probe.terms[probe.terms & 1 == 1])  # odd terms are exact names
        holders = np.bincount(names.terms)[names.terms]
        by_name = np.bincount(names.rows, 1 / np.sqrt(holders), len(among)).clip(0, 1)
        by_meaning = (self._cosines(probe, among) - NOISE_FLOOR).clip(0) / (1 - NOISE_FLOOR)
        total = (
            WORDS_WEIGHT * by_words / full_marks
            + VECTOR_WEIGHT * by_meaning
            + NAME_WEIGHT * by_name
        )
        return Relevance(total.clip(0, 1), probe.terms, words.idf)

    def _cosines(self, probe: Probe, among: NDArray[np.bool_]) -> NDArray[np.float64]:
        cosines, first = np.zeros(len(among)), 0
        for _, vectors, size in self._segments:
            rows, products = vectors.nearest(probe.vector, NEAREST + 1, among[first : first + size])
            cosines[first + rows] = products / UNIT
            first += size
        # Only the nearest of all count, so that where the segments end makes no difference.
        if len(cosines) > NEAREST:
            cosines[cosines <= np.partition(cosines, -NEAREST - 1)[-NEAREST - 1]] = 0
        return cosines


def relevance_of(texts: tuple[str, ...], probe: Probe) -> list[float]:
    return list(_index_of(texts).relevance(probe, np.ones(len(texts), bool)).scores.tolist())


@lru_cache(maxsize=8)
def _index_of(texts: tuple[str, ...]) -> TextIndex:
    return TextIndex().extended(texts)
