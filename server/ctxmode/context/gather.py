"""Asks each source that the request allows for its candidates."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, get_args

from ctxmode.context.candidate import Candidate, offers_for
from ctxmode.context.predict import predicted
from ctxmode.context.rank.chunks import Chunks, Question
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.source_filter import SourceFilter
from ctxmode.context.sources import changed, mentions, open_files, retrieved
from ctxmode.context.sources.cursor import neighbourhood
from ctxmode.context.sources.review import for_review
from ctxmode.protocol.request import Request, Source

WORKING_SET: frozenset[Source] = frozenset({"cursor", "changed", "open"})
DEFINITIONS: frozenset[Source] = frozenset({"definition", "usage"})
TOKENS_PER_EDIT, TOKENS_PER_FILLER = 25, 200
USUAL_BUDGET, MOST_BREADTH = 8000, 10  # a larger budget widens the search, up to so many times
# Where a ranker has weighed the working set, the rest of it only fills room that is left over.
UNRANKED_WEIGHT = 0.02
CURSOR_WEIGHT_BESIDE_A_QUERY = 0.15
PROSE_LINES = 8


class Gathered(NamedTuple):
    candidates: list[Candidate]
    withheld: dict[int, Collection[int]]  # the rows of each file that are the cursor's to show


def gather(
    request: Request, scope: ResolvedScope, snapshot: WorkspaceSnapshot, scoped: ScopedSnapshot
) -> Gathered:
    cursor = snapshot.cursor
    source_filter = SourceFilter(scoped, _sources(scope) - request.omit)
    candidates, withheld = gathered = Gathered([], {})
    budget = request.budget.limit
    if cursor and scoped.cursor_file is not None:
        withheld[scoped.cursor_file] = cursor.in_sight
        if "cursor" in source_filter.sources:
            candidates.append(neighbourhood(cursor, scoped.cursor_file, budget))
            withheld[scoped.cursor_file] = set(candidates[0].variants[-1].rows)

    is_asked = bool(request.query.strip() or request.review)
    if cursor and cursor.document.language.is_code:
        weight = CURSOR_WEIGHT_BESIDE_A_QUERY if is_asked else 1
        candidates += predicted(request, scope, snapshot, source_filter, weight)
    if request.query.strip():
        candidates += _for_question(source_filter, request.query, budget, "the query")
    elif cursor and not cursor.document.language.is_code:
        lines = cursor.document.lines[max(0, cursor.row - PROSE_LINES) : cursor.row + 1]
        text = cursor.selected_text or "\n".join(reversed(lines))
        candidates += _for_question(source_filter, text, budget, "the text at the cursor")
    if request.review:
        candidates += for_review(source_filter, scoped.reviewed, budget)
        return gathered

    is_ranked = (is_asked or cursor) and (scope.definitions or not scope.working_set)
    weight = UNRANKED_WEIGHT if is_ranked else 1
    most = offers_for(budget, TOKENS_PER_FILLER if is_ranked else TOKENS_PER_EDIT)
    if "changed" in source_filter.sources:
        # To a question, an old commit matters only if the search finds it.
        committed = scope.working_set or not is_asked
        candidates += changed.recent_edits(scoped, withheld, most, weight, committed=committed)
    if "open" in source_filter.sources:
        candidates += open_files.outlines(scoped, cursor, most, weight)
    return gathered


def _sources(scope: ResolvedScope) -> frozenset[Source]:
    if not scope.working_set:
        return frozenset(get_args(Source))
    return WORKING_SET | DEFINITIONS if scope.definitions else WORKING_SET


def _for_question(
    source_filter: SourceFilter, text: str, budget: int, subject: str
) -> Iterator[Candidate]:
    breadth = min(MOST_BREADTH, max(1, budget / USUAL_BUDGET))
    chunks = Chunks(
        source_filter.scoped, Question.of(text), source_filter.searchable("retrieved"), breadth
    )
    yield from mentions.pointed_at(source_filter, text, chunks)
    yield from retrieved.answers(chunks, source_filter, budget, subject)
