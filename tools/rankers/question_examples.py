"""Labels the terms, chunks and files of a question by its known answer."""

import posixpath
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from tools.rankers.fit import Example
from tools.rankers.record import Moment

from ctxmode.context.rank.question.query import Query
from ctxmode.context.rank.question.ranking import Ranking
from ctxmode.context.rank.question.terms import QueryTerms
from ctxmode.context.scope import ResolvedScope, resolve_scope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.sources.search import search
from ctxmode.protocol.request import Scope
from ctxmode_index.search import FileKey, Floats, Numbers

# Real reports and other people's questions are scarce, and so count for more.
WEIGHTS = {"search": 1.5, "report": 2.5, "query": 1.0}
FOREIGN_WEIGHT = 2.5
WELCOME_LABEL, ASIDE_LABEL = 0.3, 0.1  # a file that is good to have; a test that a fix touched
SCOPED_SHARE, TITLE_SHARE, OFF_TOPIC_SHARE = 0.4, 0.3, 0.25
FIRST_FILES = 2


class Asked(NamedTuple):
    """One way of asking a recorded case."""

    moment: Moment
    text: str
    scoped: ScopedSnapshot
    weight: float

    def ranking(self) -> Ranking | None:
        found = search(self.scoped, self.text, self.scoped.searcher.live_chunks)
        return found.ranking if found else None

    def files(self) -> dict[int, float]:
        """Each file that answers it, with its label."""
        labels = {path: 1 if self._is_needed(path) else ASIDE_LABEL for path in self._rows()}
        if question := self.moment.question:
            labels = dict.fromkeys(question.welcome, WELCOME_LABEL) | labels
        return {file: label for p, label in labels.items() if (file := self._find(p)) is not None}

    def chunks(self) -> Numbers:
        """Those that hold the edits of its fix, or the definitions that answer it."""
        searcher, chunks = self.scoped.searcher, []
        for path, rows in self._rows().items():
            if self._is_needed(path) and (file := self._find(path)) is not None:
                starts = searcher.document(file).chunk_starts
                chunks += [*searcher.chunks.firsts[file] + starts.searchsorted(rows, "right") - 1]
        return np.unique(np.array(chunks, int))

    def _rows(self) -> dict[str, list[int]]:
        return self.moment.question.needed if self.moment.question else self.moment.edited

    def _is_needed(self, path: str) -> bool:
        return bool(self.moment.question) or any(n.path == path for n in self.moment.case.needs)

    def _find(self, path: str) -> int | None:
        return self.scoped.searcher.find(FileKey(self.scoped.folders[0].root, path))


def ways_to_ask(moment: Moment) -> Iterator[Asked]:
    """Some questions are also asked within a folder, and some tasks by their title alone."""
    text, question, snapshot = moment.case.query, moment.question, moment.snapshot
    rng, whole = random.Random(text), ScopedSnapshot(snapshot, ResolvedScope())
    is_foreign = question and not any(question.needed.values())
    weight = FOREIGN_WEIGHT if is_foreign else WEIGHTS[moment.task]
    yield Asked(moment, text, whole, weight)
    if question and (is_foreign or rng.random() < SCOPED_SHARE):
        folder = question.folder if is_foreign else posixpath.dirname(next(iter(question.needed)))
        if folder:
            scope = resolve_scope(Scope(paths=(folder,)), snapshot.folders, {})
            yield Asked(moment, text, ScopedSnapshot(snapshot, scope), weight)
    elif "\n" in text and rng.random() < TITLE_SHARE:
        yield Asked(moment, text.partition("\n")[0], whole, weight / 2)


def intent_examples(moment: Moment) -> Iterator[Example]:
    text = moment.case.query
    for wording in dict.fromkeys([text, text.partition("\n")[0]]):
        yield Example(Query(wording).features, np.array([moment.question is None], float))


def term_examples(moment: Moment) -> Iterator[Example]:
    """A term is good if the chunks that are needed hold it, or their paths do."""
    asked = next(ways_to_ask(moment))
    searcher, query, chunks = asked.scoped.searcher, Query(asked.text), asked.chunks()
    if len(chunks) and len(query.terms):
        terms = QueryTerms(searcher, query)
        in_chunks, in_paths = terms.in_chunks.matches, terms.in_paths.matches
        labels = np.zeros(len(query.terms))
        labels[in_chunks.terms[np.isin(in_chunks.rows, chunks)]] = 1
        labels[in_paths.terms[np.isin(in_paths.rows, searcher.chunks.files_of(chunks))]] = 1
        labels[terms.holders == 0] = np.nan
        yield Example(terms.features, labels, asked.weight / np.sqrt(len(labels)))


def chunk_examples(moment: Moment) -> Iterator[Example]:
    for asked in ways_to_ask(moment):
        if len(chunks := asked.chunks()) and (ranking := asked.ranking()):
            labels = np.isin(ranking.pool.chunks, chunks) / len(chunks)
            if labels.any():
                yield Example(ranking.chunk_features, labels, asked.weight)


def file_examples(moment: Moment) -> Iterator[Example]:
    for asked in ways_to_ask(moment):
        if (ranking := asked.ranking()) and (labels := _file_labels(asked, ranking)).max() == 1:
            yield Example(ranking.file_features, labels / labels.sum(), asked.weight)


def match_examples(moment: Moment, off_topic: list[str]) -> Iterator[Example]:
    rng = random.Random(moment.case.query)
    for asked in ways_to_ask(moment):
        if ranking := asked.ranking():
            first = np.argsort(-ranking.file_chances)[:FIRST_FILES]
            is_good = _file_labels(asked, ranking)[first].max() >= WELCOME_LABEL
            yield Example(ranking.match_features, np.array([is_good], float))
        is_doubled = moment.question and rng.random() < OFF_TOPIC_SHARE
        if is_doubled and (ranking := asked._replace(text=rng.choice(off_topic)).ranking()):
            yield Example(ranking.match_features, np.zeros(1))


def _file_labels(asked: Asked, ranking: Ranking) -> Floats:
    labels = asked.files()
    return np.array([labels.get(file, 0) for file in ranking.pool.files.tolist()], float)
