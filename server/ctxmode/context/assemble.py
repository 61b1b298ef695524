"""One request, start to finish: decide what may be read, gather, pack, order and render."""

from ctxmode.context.answer import Answer, IndexState
from ctxmode.context.compose import Composer
from ctxmode.context.gather import Gathered, gather
from ctxmode.context.request import Request
from ctxmode.context.scope import Boundary
from ctxmode.context.sources.cursor import selection_alone
from ctxmode.context.view import View
from ctxmode.context.world import World


def assemble(request: Request, boundary: Boundary, world: World, version: int) -> Answer:
    if request.mode == "reset":
        cursor = world.cursor if "cursor" not in request.omit else None
        view, gathered = None, Gathered([], {})
        if cursor and cursor.selected_text.strip():
            gathered.candidates.append(selection_alone(cursor))
    else:
        view = View(world, boundary)
        gathered = gather(request, boundary, world, view)
    composed = Composer(request, world, view).compose(*gathered)
    return Answer(
        text=composed.text,
        tokens=composed.tokens,
        context_version=version,
        index=IndexState(world.is_complete),
        items=composed.items,
        omitted=[*world.ignored, *composed.omitted],
        explanation=composed.explanation,
    )
