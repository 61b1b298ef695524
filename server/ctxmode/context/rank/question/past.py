"""What history says of files and chunks: how lately and often they changed, and for what."""

from functools import partial
from itertools import chain

import numpy as np

from ctxmode.context.rank.network import Features, relative
from ctxmode.context.rank.question.pool import Pool
from ctxmode_index.caching import cached_property
from ctxmode_index.changes import History
from ctxmode_index.search import (
    ChunkColumn,
    FileColumn,
    Floats,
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


class Past:
    """The features. A commit that touched nothing in the scope counts for nothing, not even age."""

    def __init__(self, pool: Pool, *, is_task: bool) -> None:
        """Only a task is worth reading messages for, and asking who changed each line."""
        self._is_task = is_task
        self._pool = pool
        self._of_files = np.zeros((4, len(pool.files)))
        self._of_chunks = np.zeros((4, pool.count))
        histories = [pool.scoped.history_of(key) for key in pool.file_keys]
        promise = pool.best_of_files(pool.by_words[pool.chunks]) * pool.by_file[pool.files]
        best = np.argsort(-promise * pool.terms.is_source[pool.files], kind="stable")[:BLAMED_FILES]
        for history in dict.fromkeys(each for each in histories if each and each.commits):
            recency, likeness = self._weigh(history, np.array([h is history for h in histories]))
            for at in best.tolist() if is_task else ():
                if histories[at] is history:
                    self._blame(history, at, pool.file_keys[at].path, recency, likeness)

    @property
    def of_files(self) -> Features:
        churn, recent, best_message, messages = self._of_files
        return {
            "churn": np.log1p(churn),
            "relative_churn": np.sqrt(relative(churn)),
            "recent_churn": np.log1p(recent),
            "best_message": best_message,
            "messages": relative(messages),
        }

    @property
    def of_chunks(self) -> Features:
        is_blamed, recency, commits, message = self._of_chunks
        return {
            "is_blamed": is_blamed,
            "recency": recency,
            "commits": np.log1p(commits),
            "last_message": message,
        }

    def _weigh(self, history: History, is_ours: np.ndarray) -> tuple[Floats, Floats]:
        """Fills in the files' features, and gives each commit's recency and likeness."""
        pool, count = self._pool, len(history.commits)
        commits = pool.scoped.caches.commits.get(history, partial(CommitIndex, history))
        ages, paths = commits.ages, commits.paths
        all_paths = pool.searcher.file_table[:, FileColumn.ORDER]
        counts = np.zeros(count, bool)
        counts[ages[np.isin(paths, all_paths[pool.searcher.live_files])]] = True
        recency = counts * LATELY / (LATELY + counts.cumsum())
        likeness = np.zeros(count)
        if self._is_task:
            likeness = relative(commits.likeness(pool.terms.importance) * counts) ** 2

        own = all_paths[pool.files] * is_ours
        order = own.argsort()
        places = order[own[order[:-1]].searchsorted(paths)]
        places, ages = places[own[places] == paths], ages[own[places] == paths]
        for row, values in (0, counts), (1, recency**2), (3, likeness**2):
            self._of_files[row] += np.bincount(places, values[ages], len(own))
        np.maximum.at(self._of_files[2], places, likeness[ages])
        return recency, likeness

    def _blame(
        self, history: History, at: int, path: str, recency: Floats, likeness: Floats
    ) -> None:
        """Rows are HEAD's, which is near enough for a file that has been edited since."""
        pool = self._pool
        places = np.flatnonzero(pool.groups == at)
        spans = pool.table[places][:, [ChunkColumn.START, ChunkColumn.STOP]].astype(int)
        ages = np.array(history.blame(path, spans.max() + 1).lines)
        is_new_run = np.append(0, (np.diff(ages) != 0).cumsum())
        self._of_chunks[0, places] = 1
        self._of_chunks[1, places] = np.maximum.reduceat(recency[ages], spans.ravel())[::2]
        self._of_chunks[2, places] = is_new_run[spans[:, 1] - 1] - is_new_run[spans[:, 0]]
        self._of_chunks[3, places] = np.maximum.reduceat(likeness[ages], spans.ravel())[::2]
