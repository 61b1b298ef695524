"""Hybrid search: BM25 and vectors, each cut where it turns to noise, fused by reciprocal rank."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ctxmode.context.world import Cursor
from ctxmode_index.search.embedder import NOISE_FLOOR, embed
from ctxmode_index.search.snapshot import Mask, Snapshot
from ctxmode_index.syntax.terms import TermCounts, count_terms

FUSION_OFFSET = 10  # the k of reciprocal rank fusion
VECTOR_WEIGHT = 0.5
PATH_WEIGHT = 1.0
MOST_TERMS = 400
# A match by words must have this share of the best match's score, and of what the few rarest
# words would score. The second stops a common word from answering for a whole question.
SHARE_OF_BEST = 0.3
SHARE_OF_RAREST = 0.25
RAREST_TERMS = 4


class Probe(NamedTuple):
    """What a search looks for."""

    terms: NDArray[np.uint32]
    weights: NDArray[np.float64]
    vector: NDArray[np.int8]

    @classmethod
    def of(cls, texts: Iterable[tuple[str, float]]) -> "Probe":
        """A term takes the greatest weight of the texts that hold it."""
        passages, weights = zip(*sorted(texts, key=lambda each: -each[1]), strict=True)
        found = count_terms(passages, is_code=False)
        terms, first = np.unique(found.terms, return_index=True)
        kept = np.sort(
            np.lexsort((-found.counts[first].astype(int), found.texts[first]))[:MOST_TERMS]
        )
        terms, first = terms[kept], first[kept]
        pooled = TermCounts(np.zeros_like(terms), terms, found.counts[first])
        return cls(terms, np.array(weights)[found.texts[first]], embed(pooled, 1)[0])


class Hit(NamedTuple):
    file: int
    chunk: int  # its place among the file's chunks
    score: float  # from 0 to 1
    by_words: bool


def probe_for(query: str, cursor: Cursor | None) -> Probe | None:
    texts = [(query, 1.0)] if query.strip() else []
    if cursor:
        lines, row = cursor.document.lines, cursor.row
        weight = 0.3 if texts else 1.0
        texts += [
            (cursor.selected_text, weight),
            ("\n".join(lines[max(0, row - 2) : row + 1]), weight),
            ("\n".join(lines[max(0, row - 10) : row + 4]), weight / 2),
        ]
    return Probe.of(texts) if texts else None


def search(snapshot: Snapshot, probe: Probe, among: Mask, count: int) -> list[Hit]:
    words = snapshot.chunk_words.bm25(probe.terms, probe.weights)
    paths = snapshot.path_words.bm25(probe.terms, probe.weights).scores
    by_words = (words.scores + PATH_WEIGHT * paths.repeat(snapshot.chunk_counts)) * among
    rarest = np.sort(words.rarity * probe.weights)[-RAREST_TERMS:].sum()
    floor = max(SHARE_OF_BEST * by_words.max(initial=0), SHARE_OF_RAREST * rarest)
    word_ranking = _ranked(snapshot, by_words, floor, count)
    cosines = snapshot.similarities(probe.vector, count, among)

    fused: dict[tuple[int, int], float] = defaultdict(float)
    for weight, ranking in (
        (1.0, word_ranking),
        (VECTOR_WEIGHT, _ranked(snapshot, cosines, NOISE_FLOOR, count)),
    ):
        for rank, chunk in enumerate(ranking):
            fused[chunk] += weight / (1 + VECTOR_WEIGHT) * FUSION_OFFSET / (FUSION_OFFSET + rank)
    matched = set(word_ranking)
    hits = [Hit(*chunk, score, chunk in matched) for chunk, score in fused.items()]
    return sorted(hits, key=lambda hit: -hit.score)[:count]


def _ranked(
    snapshot: Snapshot, scores: NDArray[np.float64], floor: float, count: int
) -> list[tuple[int, int]]:
    """The best chunks as files and places in them. Equal scores go by path."""
    chunks = np.flatnonzero(scores > floor)
    if len(chunks) > count:
        chunks = chunks[scores[chunks] >= np.partition(scores[chunks], -count)[-count]]
    files = snapshot.files_of(chunks)
    rows = zip(
        scores[chunks].tolist(),
        files.tolist(),
        (chunks - snapshot.first_chunks[files]).tolist(),
        strict=True,
    )
    ordered = sorted(rows, key=lambda row: (-row[0], snapshot.place(row[1]), row[2]))
    return [(file, chunk) for _, file, chunk in ordered[:count]]
