"""Searches for a text: what it points at outright, and the ranking of all that it may mean."""

from typing import NamedTuple

import numpy as np

from ctxmode.context.rank.question.languages import query_in
from ctxmode.context.rank.question.pool import Pool
from ctxmode.context.rank.question.ranking import Ranking
from ctxmode.context.rank.question.terms import QueryTerms
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.sources.mentions import Mention, mentions_in
from ctxmode_index.search import Mask


class Search(NamedTuple):
    """A search that found something."""

    ranking: Ranking
    mentions: list[Mention]


def search(
    scoped: ScopedSnapshot, text: str, searchable: Mask, breadth: float = 1
) -> Search | None:
    """`breadth` multiplies the number of candidates, for budgets that can hold more."""
    searcher, query = scoped.searcher, query_in(scoped.searcher, text)
    if not len(query.terms) or not searchable.any():
        return None
    terms = QueryTerms(searcher, query)
    mentions = mentions_in(scoped, text, terms)
    pointed_at = [
        searcher.chunks.firsts[each.file] + starts.searchsorted(each.row, "right") - 1
        for each in mentions
        if len(starts := searcher.document(each.file).chunk_starts)
    ]
    pool = Pool(scoped, terms, searchable, np.array(pointed_at, int), breadth)
    is_found = pool.count and (pool.matches_words.any() or pool.matches_meaning.any())
    return Search(Ranking(pool), mentions) if is_found else None
