"""What history says of files and chunks: how lately and often they changed, and for what."""

from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from ctxmode.context.rank.network import Features, relative
from ctxmode.context.rank.question.pool import Pool
from ctxmode_index.caching import cached_property
from ctxmode_index.changes import History
from ctxmode_index.search import (
    ChunkColumn,
    FileColumn,
    Floats,
    Mask,
    Numbers,
    SparseVector,
    Terms,
    distinct_terms,
    path_key,
)

MESSAGE_LENGTH = 300  # characters that are searched
USUAL_TERMS = 20
BLAMED_FILES = 10
LATELY = 40  # commits


class CommitIndex:
    """A history's commits as arrays: the files that each touched, and its message's terms."""

    def __init__(self, history: History) -> None:
        self._commits, touched = history.commits, history.ordinary_paths
        # One entry for each commit and file.
        self.ages = np.arange(len(touched)).repeat([len(paths) for paths in touched])
        keys = {path: path_key(path) for path in set(chain(*touched))}
        self.paths = np.array([keys[path] for path in chain(*touched)], np.uint32)

    def likeness(self, importance: SparseVector) -> Floats:
        """How much of a question each message says, for its length."""
        ages, terms = self._terms
        said = np.bincount(ages, importance.at(terms), len(self._commits))
        return np.asarray(said / np.sqrt(np.bincount(ages, None, len(said)) + USUAL_TERMS))

    @cached_property
    def _terms(self) -> tuple[Numbers, Terms]:
        return distinct_terms(commit.message[:MESSAGE_LENGTH] for commit in self._commits)


class _Commits(NamedTuple):
    """A number for each commit, by its age."""

    counts: Floats  # one if it touched a file in the scope
    recency: Floats
    likeness: Floats  # of its message to the question


class Past:
    """The features. A commit that touched nothing in the scope counts for nothing, not even age."""

    def __init__(self, pool: Pool, *, is_task: bool) -> None:
        """Only a task is worth reading messages for, and asking who changed each line."""
        self._pool, self._is_task = pool, is_task
        self._churn, self._recent_churn, self._best_message, self._messages = np.zeros(
            (4, len(pool.files))
        )
        self._is_blamed, self._recency, self._commits, self._last_message = np.zeros(
            (4, pool.count)
        )
        histories = [pool.scoped.history_of(key) for key in pool.file_keys]
        promise = pool.best_of_files(pool.by_words[pool.chunks]) * pool.by_file[pool.files]
        best = np.argsort(-promise * pool.terms.is_source[pool.files], kind="stable")[:BLAMED_FILES]
        for history in dict.fromkeys(each for each in histories if each and each.commits):
            index = pool.scoped.caches.commits.get(history, partial(CommitIndex, history))
            commits = self._weighed(index, len(history.commits))
            self._add_to_files(index, commits, np.array([each is history for each in histories]))
            for at in best.tolist() if is_task else ():
                if histories[at] is history:
                    self._add_to_chunks(history, commits, at)

    @property
    def of_files(self) -> Features:
        return {
            "churn": np.log1p(self._churn),
            "relative_churn": np.sqrt(relative(self._churn)),
            "recent_churn": np.log1p(self._recent_churn),
            "best_message": self._best_message,
            "messages": relative(self._messages),
        }

    @property
    def of_chunks(self) -> Features:
        return {
            "is_blamed": self._is_blamed,
            "recency": self._recency,
            "commits": np.log1p(self._commits),
            "last_message": self._last_message,
        }

    def _weighed(self, index: CommitIndex, count: int) -> _Commits:
        searcher = self._pool.searcher
        in_scope = searcher.file_table[searcher.live_files, FileColumn.ORDER]
        counts = np.zeros(count)
        counts[index.ages[SparseVector.of(in_scope).at(index.paths) > 0]] = 1
        said = index.likeness(self._pool.terms.importance) if self._is_task else np.zeros(count)
        recency = counts * LATELY / (LATELY + counts.cumsum())
        return _Commits(counts, recency, relative(said * counts) ** 2)

    def _add_to_files(self, index: CommitIndex, commits: _Commits, is_its_own: Mask) -> None:
        paths = self._pool.searcher.file_table[self._pool.files, FileColumn.ORDER] * is_its_own
        order = paths.argsort()
        places = order[paths[order[:-1]].searchsorted(index.paths)]
        is_found = paths[places] == index.paths
        places, ages = places[is_found], index.ages[is_found]
        np.add.at(self._churn, places, commits.counts[ages])
        np.add.at(self._recent_churn, places, commits.recency[ages] ** 2)
        np.add.at(self._messages, places, commits.likeness[ages] ** 2)
        np.maximum.at(self._best_message, places, commits.likeness[ages])

    def _add_to_chunks(self, history: History, commits: _Commits, at: int) -> None:
        """Rows are HEAD's, which is near enough for a file that has been edited since."""
        pool = self._pool
        places = np.flatnonzero(pool.groups == at)
        spans = pool.table[places][:, [ChunkColumn.START, ChunkColumn.STOP]].astype(int)
        ages = np.array(history.blame(pool.file_keys[at].path, spans.max() + 1).lines)
        runs = np.append(0, (np.diff(ages) != 0).cumsum())
        self._is_blamed[places] = 1
        self._commits[places] = runs[spans[:, 1] - 1] - runs[spans[:, 0]]
        self._recency[places] = np.maximum.reduceat(commits.recency[ages], spans.ravel())[::2]
        self._last_message[places] = np.maximum.reduceat(commits.likeness[ages], spans.ravel())[::2]
