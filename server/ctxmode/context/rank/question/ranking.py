"""From a question to a chance for each file and chunk. Each step is a small network.

`intent` tells a task from a question, and `terms` weighs the words. `chunks` ranks what the
searches find, `files` ranks their files with that in hand, and `match` says how far to trust it.
"""

import numpy as np

from ctxmode.context.rank.network import Features, chance, network, ranks, shares
from ctxmode.context.rank.question.chunks import chunk_features
from ctxmode.context.rank.question.definitions import DefinedNames
from ctxmode.context.rank.question.files import file_features
from ctxmode.context.rank.question.past import Past
from ctxmode.context.rank.question.pool import Pool
from ctxmode.context.rank.question.priors import file_priors
from ctxmode.context.rank.question.query import Query
from ctxmode_index.caching import cached_property
from ctxmode_index.search import Floats

TASK_CHANCES = 0.5, 0.9  # between these, a question comes to be treated as a task
# Of the best chunk, these speak for its file, and for the match as a whole.
_TELLING = (
    "words", "coverage", "title_coverage", "meaning", "name_like", "like_name", "name_in_title",
    "is_function", "is_type",
)  # fmt: skip


def task_chance(query: Query) -> float:
    """The chance that it tells of something to fix or build, and is no question of where."""
    return float(chance(network("intent").logits(query.features, 1))[0])


class Ranking:
    """The chances for a pool that is not empty. Each step is worked out when it is first needed."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self.task_chance = task_chance(pool.terms.query)
        self.task_share = float(np.interp(self.task_chance, TASK_CHANCES, (0, 1)))
        self._defined = DefinedNames(pool)
        self._past = Past(pool, is_task=self.task_share > 0)

    @cached_property
    def chunk_features(self) -> Features:
        groups = self.pool.groups
        of_files = {name: np.asarray(each)[groups] for name, each in self._of_files.items()}
        return {
            **self._of_question,
            **of_files,
            **chunk_features(self.pool),
            **self._past.of_chunks,
            **self._defined.of_chunks,
        }

    @cached_property
    def file_features(self) -> Features:
        pool, chances = self.pool, self._first_chances
        total, best = pool.sum_of_files(chances), pool.best_of_files(chances)
        places = np.lexsort((-chances, pool.groups))[pool.starts]
        return {
            **self._of_question,
            **self._of_files,
            "chunks": np.log(total + 1e-6),
            "chunks_rank": ranks(total),
            "best_chunk": np.log(best + 1e-6),
            **{f"best_{name}": self.chunk_features[name][places] for name in _TELLING},
        }

    @cached_property
    def match_features(self) -> Features:
        """None of these is relative to the best score, as that may be a poor one."""
        terms, query = self.pool.terms, self.pool.terms.query
        file, is_said = self.file_chances.argmax(), query.counts > 0
        emphasis = terms.features["weight"].clip(0.3) * (1 + 2 * query.within["title"])
        weights = is_said * query.trust * emphasis
        weights = weights / (weights.sum() + 1e-9)
        in_file = terms.file_terms[terms.files == self.pool.files[file]]
        of_file = [f"best_{name}" for name in _TELLING[1:]]
        of_file += ["file_coverage", "like_path", "stem_spelled", "is_source", "file_pointed_at"]
        return {
            **self._of_question,
            **{name: self.file_features[name][file] for name in of_file},
            "known": weights @ (terms.holders > 0),
            "known_in_source": weights @ (terms.features["share_of_source"] > 0),
            "said_in_file": weights[in_file].sum(),
            "terms_in_file": np.log1p(is_said[in_file].sum()),
            "closest_meaning": self.pool.cosines.max(),
            "surest_file": self.file_chances.max(),
            "surest_chunk": np.log(self.chunk_chances.max()),
            "doubt": -self.file_chances @ np.log(self.file_chances + 1e-9),
            "workspace_size": np.log(np.count_nonzero(self.pool.searcher.live_chunks)),
        }

    @cached_property
    def file_chances(self) -> Floats:
        """A task is about lines, so there a file is only as likely as its chunks."""
        features, task = self.file_features, self.task_share
        logits = network("files").logits(features, len(self.pool.files))
        return shares((1 - task) * logits + task * features["chunks"] + np.log(self._priors))

    @property
    def chances_by_file(self) -> dict[int, float]:
        return dict(zip(self.pool.files.tolist(), self.file_chances.tolist(), strict=True))

    @cached_property
    def chunk_chances(self) -> Floats:
        """The two networks err differently, so this is the geometric mean of their views."""
        pool, first = self.pool, self._first_chances + 1e-12
        by_files = first * (self.file_chances / pool.sum_of_files(first))[pool.groups]
        return shares(np.log(first * self._priors[pool.groups] * by_files + 1e-60) / 2)

    @cached_property
    def confidence(self) -> float:
        """The chance that one of the first two files is one that is needed."""
        return float(chance(network("match").logits(self.match_features, 1))[0])

    @cached_property
    def _first_chances(self) -> Floats:
        return shares(network("chunks").logits(self.chunk_features, self.pool.count))

    @cached_property
    def _priors(self) -> Floats:
        return file_priors(self.pool) + 1e-9

    @cached_property
    def _of_files(self) -> Features:
        return {**file_features(self.pool), **self._past.of_files, **self._defined.of_files}

    @cached_property
    def _of_question(self) -> Features:
        features = self.pool.terms.query.features
        return {
            "is_task": self.task_chance,
            "question_length": features["length"],
            "is_symbol": features["is_symbol"],
            "is_asking": features["is_asking"],
            "asks_for_a_value": features["asks_for_a_value"],
        }
