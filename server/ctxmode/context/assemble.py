"""One request, start to finish: decide what may be read, gather, pack, order and render."""

from collections.abc import Collection, Mapping
from typing import get_args

from ctxmode.context.answer import Answer, IndexState, Omission
from ctxmode.context.candidate import Candidate
from ctxmode.context.compose import Composer
from ctxmode.context.request import Request, Source
from ctxmode.context.scope import Boundary
from ctxmode.context.search import probe_for, search
from ctxmode.context.sources import changed, cursor, open_files, retrieved
from ctxmode.context.view import View
from ctxmode.context.world import Cursor, World

WORKING_SET: frozenset[Source] = frozenset({"cursor", "changed", "open"})
TOKENS_PER_HIT = 100  # about twice as many hits are weighed as can fit
TOKENS_PER_EDIT = 25
FEWEST_OFFERS, MOST_OFFERS = 20, 2000


def assemble(request: Request, boundary: Boundary, world: World, version: int) -> Answer:
    withheld: Mapping[int, Collection[int]] = {}
    if request.mode == "reset":
        view, candidates = None, _selection(request, world.cursor)
    else:
        view = View(world, boundary)
        candidates, withheld = _gather(request, boundary, view, world.cursor)
    text, tokens, items, dropped = Composer(request, world, view).compose(candidates, withheld)
    omitted: list[Omission] = [*world.ignored, *dropped]
    return Answer(text, tokens, version, IndexState(world.is_complete), items, omitted)


def _selection(request: Request, at: Cursor | None) -> list[Candidate]:
    is_wanted = at and at.selected_text.strip() and "cursor" not in request.omit
    return [cursor.selection_alone(at)] if at and is_wanted else []


def _gather(
    request: Request, boundary: Boundary, view: View, at: Cursor | None
) -> tuple[list[Candidate], Mapping[int, Collection[int]]]:
    sources = (WORKING_SET if boundary.working_set else frozenset(get_args(Source))) - request.omit
    candidates: list[Candidate] = []
    withheld: dict[int, Collection[int]] = {}
    if at and view.cursor_file is not None:
        if "cursor" in sources:
            candidates.append(cursor.neighbourhood(at, view.cursor_file))
            withheld[view.cursor_file] = set(candidates[0].forms[-1].rows)
        else:
            withheld[view.cursor_file] = at.in_sight

    def offers(tokens_each: int) -> int:
        return min(MOST_OFFERS, max(FEWEST_OFFERS, request.budget.limit // tokens_each))

    is_asked = bool(request.query.strip())
    if "changed" in sources:
        # To a question, an old commit matters only if the search finds it.
        committed = boundary.working_set or not is_asked
        candidates += changed.recent_edits(
            view, withheld, offers(TOKENS_PER_EDIT), committed=committed
        )
    if probe := probe_for(request.query, at):
        among = retrieved.searchable(view, sources)
        hits = search(view.snapshot, probe, among, offers(TOKENS_PER_HIT))
        subject = "the query" if is_asked else "the code at the cursor"
        candidates += retrieved.passages(view, hits, sources, subject)
    if "open" in sources:
        candidates += open_files.outlines(view)
    return candidates, withheld
