"""Asks each source that the request allows for its candidates."""

from collections.abc import Collection, Iterator
from typing import NamedTuple, get_args

import numpy as np

from ctxmode.context.candidate import Candidate
from ctxmode.context.claims import Claims
from ctxmode.context.rank.chunks import Chunks, Question
from ctxmode.context.rank.lines import Lines, lines_near
from ctxmode.context.rank.scene import Scene
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.request import Request, Source
from ctxmode.context.scope import Boundary
from ctxmode.context.sources import changed, clues, definitions, open_files, retrieved, usages
from ctxmode.context.sources.cursor import neighbourhood
from ctxmode.context.sources.review import for_review
from ctxmode.context.view import View
from ctxmode.context.world import Cursor
from ctxmode_index.search.tally import Tally

WORKING_SET: frozenset[Source] = frozenset({"cursor", "changed", "open"})
DEFINITIONS: frozenset[Source] = frozenset({"definition", "usage"})
# One candidate is offered for so many tokens of the budget: rather more than can fit.
TOKENS_PER_EDIT, TOKENS_PER_CHUNK, TOKENS_PER_SIGNATURE, TOKENS_PER_PASSAGE = 25, 80, 28, 80
TOKENS_PER_FILLER = 200
FEWEST_OFFERS, MOST_OFFERS = 12, 1000
USUAL_CHUNK_OFFERS = 100
# Where a ranker has weighed the working set, the rest of it only fills room that is left over.
UNRANKED_WEIGHT = 0.02
CURSOR_WEIGHT_BESIDE_A_QUERY = 0.15
MOST_DIAGNOSTICS = 5
LONGEST_HINT = 2000  # characters
PROSE_LINES = 8


class Gathered(NamedTuple):
    candidates: list[Candidate]
    withheld: dict[int, Collection[int]]  # the rows of each file that are the cursor's to show


def gather(request: Request, boundary: Boundary, view: View, cursor: Cursor | None) -> Gathered:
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
        candidates += _for_cursor(request, view, claims, cursor, weight)
    if request.query.strip():
        candidates += _for_question(view, claims, request.query, budget, "the query")
    elif cursor and not cursor.document.language.is_code:
        lines = cursor.document.lines[max(0, cursor.row - PROSE_LINES) : cursor.row + 1]
        text = cursor.selected_text or "\n".join(reversed(lines))
        candidates += _for_question(view, claims, text, budget, "the text at the cursor")
    if request.review:
        candidates += for_review(view, claims, view.reviewed, budget)
        return gathered

    is_ranked = (is_asked or cursor) and (boundary.definitions or not boundary.working_set)
    weight = UNRANKED_WEIGHT if is_ranked else 1
    most = _offers(budget, TOKENS_PER_FILLER if is_ranked else TOKENS_PER_EDIT)
    if "changed" in claims.sources:
        # To a question, an old commit matters only if the search finds it.
        committed = boundary.working_set or not is_asked
        candidates += changed.recent_edits(view, withheld, most, weight, committed=committed)
    if "open" in claims.sources:
        candidates += open_files.outlines(view, most, weight)
    return gathered


def expected_names(scene: Scene) -> tuple[Symbols, np.ndarray, Tally]:
    """The definitions in the running, their chances, and each name's best."""
    symbols = Symbols(scene, Lines(scene, *lines_near(scene)))
    chances = definitions.chances_of(symbols)
    return symbols, chances, Tally.of(symbols.names, chances, np.maximum)


def _sources(boundary: Boundary) -> frozenset[Source]:
    if not boundary.working_set:
        return frozenset(get_args(Source))
    return WORKING_SET | DEFINITIONS if boundary.definitions else WORKING_SET


def _for_cursor(
    request: Request, view: View, claims: Claims, cursor: Cursor, weight: float
) -> Iterator[Candidate]:
    nearest = sorted(request.diagnostics, key=lambda each: abs(each.range.start.line - cursor.row))
    messages = [each.message[:LONGEST_HINT] for each in nearest[:MOST_DIAGNOSTICS]]
    scene = Scene(view, cursor, claims.searchable("retrieved", "usage"), " ".join(messages))
    yield from definitions.of_open_calls(scene, claims)
    texts = [(definitions.code_in(message), "named by a diagnostic") for message in messages]
    texts.append((cursor.selected_text[:LONGEST_HINT], "named in the selection"))
    yield from definitions.mentioned(scene, claims, texts)

    budget = request.budget.limit
    symbols, chances, expected = expected_names(scene)
    most = _offers(budget, TOKENS_PER_SIGNATURE)
    yield from definitions.likely(scene, symbols, chances, claims, most, weight)
    lines = Lines(scene, *lines_near(scene), usages.call_sites(scene, expected))
    yield from usages.passages(
        scene, lines, expected, claims, _offers(budget, TOKENS_PER_PASSAGE), weight
    )


def _for_question(
    view: View, claims: Claims, text: str, budget: int, subject: str
) -> Iterator[Candidate]:
    most = _offers(budget, TOKENS_PER_CHUNK)
    breadth = max(1, most / USUAL_CHUNK_OFFERS)
    chunks = Chunks(view, Question.of(text), claims.searchable("retrieved"), breadth)
    yield from clues.pointed_at(view, claims, text, chunks)
    yield from retrieved.answers(view, chunks, claims, most, subject)


def _offers(budget: int, tokens_each: int) -> int:
    return min(MOST_OFFERS, max(FEWEST_OFFERS, budget // tokens_each))
