"""Asks each source that the request allows for its candidates."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, get_args

from ctxmode.context.candidate import Candidate, offers_for
from ctxmode.context.claims import Claims
from ctxmode.context.predict import predicted
from ctxmode.context.rank.chunks import Chunks, Question
from ctxmode.context.request import Request, Source
from ctxmode.context.scope import Boundary
from ctxmode.context.sources import changed, clues, open_files, retrieved
from ctxmode.context.sources.cursor import neighbourhood
from ctxmode.context.sources.review import for_review
from ctxmode.context.view import View
from ctxmode.context.world import World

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


def gather(request: Request, boundary: Boundary, world: World, view: View) -> Gathered:
    cursor = world.cursor
    claims = Claims(view, _sources(boundary) - request.omit)
    candidates, withheld = gathered = Gathered([], {})
    budget = request.budget.limit
    if cursor and view.cursor_file is not None:
        withheld[view.cursor_file] = cursor.in_sight
        if "cursor" in claims.sources:
            candidates.append(neighbourhood(cursor, view.cursor_file, budget))
            withheld[view.cursor_file] = set(candidates[0].forms[-1].rows)

    is_asked = bool(request.query.strip() or request.review)
    if cursor and cursor.document.language.is_code:
        weight = CURSOR_WEIGHT_BESIDE_A_QUERY if is_asked else 1
        candidates += predicted(request, boundary, world, claims, weight)
    if request.query.strip():
        candidates += _for_question(claims, request.query, budget, "the query")
    elif cursor and not cursor.document.language.is_code:
        lines = cursor.document.lines[max(0, cursor.row - PROSE_LINES) : cursor.row + 1]
        text = cursor.selected_text or "\n".join(reversed(lines))
        candidates += _for_question(claims, text, budget, "the text at the cursor")
    if request.review:
        candidates += for_review(claims, view.reviewed, budget)
        return gathered

    is_ranked = (is_asked or cursor) and (boundary.definitions or not boundary.working_set)
    weight = UNRANKED_WEIGHT if is_ranked else 1
    most = offers_for(budget, TOKENS_PER_FILLER if is_ranked else TOKENS_PER_EDIT)
    if "changed" in claims.sources:
        # To a question, an old commit matters only if the search finds it.
        committed = boundary.working_set or not is_asked
        candidates += changed.recent_edits(view, withheld, most, weight, committed=committed)
    if "open" in claims.sources:
        candidates += open_files.outlines(view, cursor, most, weight)
    return gathered


def _sources(boundary: Boundary) -> frozenset[Source]:
    if not boundary.working_set:
        return frozenset(get_args(Source))
    return WORKING_SET | DEFINITIONS if boundary.definitions else WORKING_SET


def _for_question(claims: Claims, text: str, budget: int, subject: str) -> Iterator[Candidate]:
    breadth = min(MOST_BREADTH, max(1, budget / USUAL_BUDGET))
    chunks = Chunks(claims.view, Question.of(text), claims.searchable("retrieved"), breadth)
    yield from clues.pointed_at(claims, text, chunks)
    yield from retrieved.answers(chunks, claims, budget, subject)
