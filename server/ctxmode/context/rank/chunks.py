"""Ranks chunks by their chance of being what a question is about."""

from typing import NamedTuple

import numpy as np

from ctxmode.context.rank.network import Features, best_of_group, relative
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.caching import cached_property
from ctxmode_index.search import (
    IS_FUNCTION,
    NOISE_FLOOR,
    UNIT,
    ChunkColumn,
    FileColumn,
    Floats,
    Mask,
    Numbers,
    SparseVector,
    SymbolColumn,
    TermCounts,
    Terms,
    count_terms,
    embed,
    first_of_equals,
    name_term,
    top,
    words,
)

MOST_TERMS = 300
MOST_REPEATS = 4
BY_WORDS, BY_TITLE, BY_MEANING, BY_NAME = 150, 40, 40, 40  # candidates from each search
BEST_FILES, MOST_PER_FILE = 8, 100
FEEDBACK_CHUNKS = 12  # the best matches, whose callers and callees gain from them
FUSION_OFFSET = 10  # the k of reciprocal rank fusion
# A match by words is noise under this share of the best match's score, or of what the few
# rarest words would score. The second stops one common word from answering a whole question.
SHARE_OF_BEST = 0.15
SHARE_OF_RAREST = 0.25
RAREST_TERMS = 4


class QueryTerms(NamedTuple):
    """A question as the searches take it: weighted terms, names and a vector."""

    terms: Terms
    weights: Floats
    in_title: Floats  # one for the terms of its first line
    names: SparseVector  # every word, as a name
    vector: np.ndarray

    @classmethod
    def of(cls, text: str) -> "QueryTerms":
        title = text.strip().partition("\n")[0]
        found = count_terms([text, title], is_code=False)
        terms, counts = found.terms[found.texts == 0], found.counts[found.texts == 0]
        counts = counts.clip(max=MOST_REPEATS)  # or a pasted log would drown the question
        in_title = np.isin(terms, found.terms[found.texts == 1]).astype(float)
        weights = 1 + np.log(counts, dtype=float) / 2 + in_title / 2
        kept = np.sort(np.argsort(-weights - (terms & 1), kind="stable")[:MOST_TERMS])
        terms, counts = terms[kept], counts[kept]
        vector = embed(TermCounts(np.zeros_like(terms), terms, counts), 1)[0]
        names = np.array([name_term(word.decode()) for word in set(words(text))], np.uint32)
        return cls(terms, relative(weights[kept]), in_title[kept], SparseVector.of(names), vector)


class Chunks:
    """The chunks that are worth weighing, in a repeatable order."""

    def __init__(
        self, scoped: ScopedSnapshot, question: QueryTerms, searchable: Mask, breadth: float
    ) -> None:
        """`breadth` multiplies the number of candidates, for budgets that can hold more."""
        self._scoped = scoped
        self._searcher = searcher = scoped.searcher
        self._question = question
        self._found = searcher.chunk_words.bm25(question.terms)
        self._by_words = self._found.scores(question.weights) * searchable
        self._by_title = self._by_words
        if not question.in_title.all():
            self._by_title = self._found.scores(question.in_title) * searchable
        self._by_path = searcher.path_words.bm25(question.terms).scores(question.weights)
        self._by_file = self._score_files()

        is_test = searcher.file_table[:, FileColumn.IS_TEST]
        is_source = (searcher.file_table[:, FileColumn.FAMILY] != 0) & (is_test == 0)
        promise = relative(self._by_file) + 0.4 * relative(self._by_path)
        best_files = top(promise * (1 + is_source), BEST_FILES)[: 4 * BEST_FILES]
        # Tests and manuals repeat a question's words, and would crowd out the code it is about.
        rough = self._by_words * ((1 + is_source) * (1 + promise / 2)).repeat(
            searcher.chunks.counts
        )
        found = [
            searcher.best_chunks(rough, int(BY_WORDS * breadth)),
            searcher.best_chunks(self._by_words, int(BY_TITLE * breadth)),
            searcher.nearest(question.vector, int(BY_MEANING * breadth), searchable),
            self._defining_names(),
            searcher.chunks.in_files(best_files, MOST_PER_FILE),
            self._best_of_open_files(),
        ]
        if self._by_title is not self._by_words:
            found.append(searcher.best_chunks(self._by_title, BY_TITLE))
        pool = np.concatenate(found)
        self.numbers = searcher.in_order(searcher.chunks, pool[searchable[pool]])
        self.count = len(self.numbers)
        self.files = searcher.chunks.files_of(self.numbers)
        self.table = searcher.chunk_table(self.numbers)
        self.cosines = (
            searcher.vectors(self.numbers).astype(np.float32)
            @ question.vector.astype(np.float32)
            / UNIT
        )

    @cached_property
    def word_scores(self) -> Floats:
        return self._by_words[self.numbers] + self._by_path[self.files]

    @cached_property
    def matches_words(self) -> Mask:
        floor = max(SHARE_OF_BEST * self.word_scores.max(initial=0), SHARE_OF_RAREST * self._rarest)
        return self.word_scores > floor

    @cached_property
    def matches_meaning(self) -> Mask:
        return np.asarray(self.cosines > NOISE_FLOOR)

    @cached_property
    def fused(self) -> Floats:
        """The two searches' reciprocal ranks, each counted only where it is above noise."""
        by_words = self.matches_words / (FUSION_OFFSET + _ranks(self.word_scores))
        by_meaning = self.matches_meaning / (FUSION_OFFSET + _ranks(self.cosines))
        return (by_words + by_meaning) * FUSION_OFFSET / 2

    @cached_property
    def features(self) -> Features:
        searcher, numbers, files = self._searcher, self.numbers, self.files
        words_, firsts = relative(self._by_words), searcher.chunks.firsts
        is_name = self._question.terms & 1
        file_rows = searcher.file_table[files]
        unique_files, of_file = np.unique(files, return_inverse=True)
        recent = [firsts[file] + n for file, _, edit in self._scoped.edits for n in edit.chunks]
        return {
            "words": words_[numbers],
            "word_rank": np.log1p(_ranks(words_[numbers])),
            "word_coverage": np.tanh(self._by_words[numbers] / self._rarest / 2),
            "title_words": relative(self._by_title)[numbers],
            "exact_names": np.tanh(
                self._found.only(is_name == 1).scores(self._question.weights)[numbers] / 10
            ),
            "words_before": words_[numbers - 1] * (numbers > firsts[files]),
            "words_after": words_[(numbers + 1) % max(1, len(words_))]
            * (numbers + 1 < firsts[files + 1]),
            "best_words_in_file": best_of_group(words_[numbers], of_file),
            "file_words": relative(self._by_file)[files],
            "file_rank": np.log1p(_ranks(self._by_file[unique_files]))[of_file],
            "path_words": np.tanh(self._by_path[files] / 8),
            "relative_path_words": relative(self._by_path)[files],
            "recently_changed": np.isin(numbers, recent),
            "size": np.log(self.table[:, ChunkColumn.SIZE] + 10.0),
            "names": np.log1p(self.table[:, ChunkColumn.NAME_COUNT]),
            "file_size": np.log(searcher.chunks.counts[files]),
            "is_code": file_rows[:, FileColumn.FAMILY] != 0,
            "is_test": file_rows[:, FileColumn.IS_TEST],
            "question_length": np.log1p(len(self._question.terms)),
            "meaning": self.cosines,
            "meaning_gap": self.cosines - self.cosines.max(initial=0),
            "best_meaning_in_file": best_of_group(self.cosines, of_file),
            "fused": self.fused,
            **self._symbol_features(words_[numbers]),
        }

    def with_their_symbols(self, marked: Mask) -> Mask:
        """The marked chunks, and the other chunks of the same symbols."""
        return best_of_group(marked.astype(float), self._symbols[1]) > 0

    @cached_property
    def _symbols(self) -> tuple[Numbers, Numbers]:
        """Each chunk's symbol, or a negative number; and the same numbered from zero."""
        places = self.table[:, ChunkColumn.SYMBOL].astype(int)
        firsts = self._searcher.symbols.firsts[self.files]
        symbols = np.where(places > 0, firsts + places - 1, -1 - self.numbers)
        return symbols, np.unique(symbols, return_inverse=True)[1]

    def _symbol_features(self, by_words: Floats) -> Features:
        searcher, question = self._searcher, self._question
        symbols, of_symbol = self._symbols
        has_symbol = symbols >= 0
        table = np.zeros((self.count, SymbolColumn.WIDTH), np.uint32)
        table[has_symbol] = searcher.symbol_table(symbols[has_symbol])
        names, parts = table[:, SymbolColumn.NAME], table[:, SymbolColumn.PARTS]
        idf = SparseVector(question.terms, self._found.idf * question.weights)
        title = SparseVector(question.terms, question.in_title)
        part_count = (parts != 0).sum(axis=1) + 0.5
        specificity = 1 / np.log2(2 + searcher.users_of(names))

        # The code to change is often what the best matches call, or what calls them.
        feedback = np.argsort(-by_words, kind="stable")[:FEEDBACK_CHUNKS]
        users, used = searcher.names_in(self.numbers)
        feedback_weights = np.zeros(self.count)
        feedback_weights[feedback] = by_words[feedback] ** 2
        is_call = used != names[users]
        from_feedback = is_call & (feedback_weights[users] > 0)
        called = (
            SparseVector.of(used[from_feedback], feedback_weights[users[from_feedback]])
            .at(names)
            .round(6)
        )
        defined = SparseVector.of(
            names[feedback], (feedback_weights * specificity)[feedback], np.maximum
        )
        return {
            "is_function": IS_FUNCTION[table[:, SymbolColumn.KIND]] & has_symbol,
            "has_symbol": has_symbol,
            "symbol_length": np.log1p(table[:, SymbolColumn.LENGTH]),
            "opens_symbol": has_symbol
            & (table[:, SymbolColumn.HEAD] >= self.table[:, ChunkColumn.START]),
            "best_words_in_symbol": best_of_group(by_words, of_symbol),
            "name_asked": question.names.at(names) * specificity,
            "identifier_asked": idf.at(names) / 10,
            "owner_asked": question.names.at(table[:, SymbolColumn.OWNER]),
            "name_parts": idf.at(parts).sum(axis=1) / self._rarest,
            "share_of_name": (idf.at(parts) > 0).sum(axis=1) / part_count,
            "share_of_name_in_title": title.at(parts).sum(axis=1) / part_count,
            "name_specificity": specificity * has_symbol,
            "called_by_best": np.sqrt(called * specificity),
            "calls_best": np.sqrt(np.bincount(users, defined.at(used) * is_call, self.count)),
        }

    @cached_property
    def _rarest(self) -> float:
        return float(np.sort(self._found.idf * self._question.weights)[-RAREST_TERMS:].sum()) + 1e-9

    def _score_files(self) -> Floats:
        """Each term counts once for a file, by its best chunk there."""
        matches, chunks = self._found.matches, self._searcher.chunks
        files = chunks.files[matches.rows]
        starts = np.flatnonzero(first_of_equals(files) | first_of_equals(matches.terms))
        gains = (
            np.maximum.reduceat(self._found.gains, starts)
            * self._question.weights[matches.terms[starts]]
        )
        return np.asarray(
            np.bincount(files[starts], gains, len(chunks.counts)) / (2 + np.log1p(chunks.counts))
        )

    def _defining_names(self) -> Numbers:
        """The chunks that define the question's words, the least ambiguous first."""
        searcher = self._searcher
        found = searcher.definitions.matches(self._question.names.terms)
        symbols = found.rows[top(1 / np.bincount(found.terms)[found.terms], BY_NAME)]
        first_chunks = searcher.chunks.firsts[searcher.symbols.files_of(symbols)]
        chunks = first_chunks + searcher.symbol_table(symbols)[:, SymbolColumn.CHUNK]
        return searcher.in_order(searcher.chunks, chunks)[: 4 * BY_NAME]

    def _best_of_open_files(self) -> Numbers:
        chunks = self._searcher.chunks.in_files(np.array(self._scoped.open_files, int))
        return chunks[top(self._by_words[chunks], BY_TITLE)][: 4 * BY_TITLE]


def _ranks(scores: Floats) -> Numbers:
    """How many scores are above each."""
    return np.sort(-scores).searchsorted(-scores)
