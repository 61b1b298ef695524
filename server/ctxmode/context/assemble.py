"""One request, start to finish: decide what may be read, gather, pack, order and render."""

from ctxmode.context.compose import Composer
from ctxmode.context.gather import Gathered, gather
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.sources.cursor import selection_alone
from ctxmode.protocol.answer import Answer, IndexState
from ctxmode.protocol.request import Request


def assemble(
    request: Request, scope: ResolvedScope, snapshot: WorkspaceSnapshot, version: int
) -> Answer:
    if request.mode == "reset":
        cursor = snapshot.cursor if "cursor" not in request.omit else None
        scoped, gathered = None, Gathered([], {})
        if cursor and cursor.selected_text.strip():
            gathered.candidates.append(selection_alone(cursor))
    else:
        scoped = ScopedSnapshot(snapshot, scope)
        gathered = gather(request, scope, snapshot, scoped)
    composed = Composer(request, snapshot, scoped).compose(*gathered)
    return Answer(
        text=composed.text,
        tokens=composed.tokens,
        context_version=version,
        index=IndexState(snapshot.is_complete),
        items=composed.items,
        omitted=[*snapshot.ignored, *composed.omitted],
        explanation=composed.explanation,
    )
