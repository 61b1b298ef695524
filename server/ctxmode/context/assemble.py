"""The pipeline: scope, sources, packer, format."""

from collections.abc import Iterable
from typing import NamedTuple

from ctxmode.context.candidate import Candidate, MemoryCandidate
from ctxmode.context.explain import explanation, omissions
from ctxmode.context.formats import layout_for
from ctxmode.context.items import ItemBuilder
from ctxmode.context.pack import pack
from ctxmode.context.scope import NOTHING, ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.sources import changed, cursor, open_files, predicted, question, review
from ctxmode.context.sources.base import CandidateSource, SourceInput
from ctxmode.protocol.answer import Answer, IndexState
from ctxmode.protocol.request import Request
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.errors import UsageError
from ctxmode_index.search import FileKey

# Candidates that are equally good are packed in this order.
CODE_SOURCES: tuple[CandidateSource, ...] = (
    cursor.candidates,
    predicted.candidates,
    question.candidates,
    review.candidates,
    changed.candidates,
    open_files.candidates,
)


class Assembled(NamedTuple):
    """An answer, and the files that it draws on, if only through a message that is about them."""

    answer: Answer
    files: frozenset[FileKey]


def assemble(
    request: Request,
    scope: ResolvedScope,
    snapshot: WorkspaceSnapshot,
    version: int,
    more_sources: Iterable[CandidateSource] = (),
) -> Assembled:
    """Answers a request from a snapshot, within the budget to the token."""
    is_reset = request.mode == "reset"
    scoped = ScopedSnapshot(snapshot, NOTHING if is_reset else scope)
    layout = layout_for(request, scoped)
    given = SourceInput(request, scoped.seeing(layout.window), layout)

    candidates: list[Candidate | MemoryCandidate] = []
    for source in [cursor.selection] if is_reset else [*more_sources, *CODE_SOURCES]:
        checkpoint()
        candidates += source(given)

    builder, limit = ItemBuilder(request, scoped, layout), request.budget.limit
    room = int(layout.room * layout.density)
    while True:
        packed = pack(candidates, room, layout, builder.heading_tokens, given.withheld)
        entries = builder.entries(packed)
        rendered = layout.render(entries)
        if rendered.tokens <= limit:
            break
        if not packed.placements and all(each.item.pinned for each in packed.memories):
            raise UsageError("`budget` is too small for the pinned facts. Give a larger one.")
        # Token counts do not add up across joins or escapes, so only this count is exact.
        overspent = layout.room + rendered.tokens - limit
        room = min(room, packed.tokens) * layout.room // overspent - 1

    answer = Answer(
        text=rendered.text,
        tokens=rendered.tokens,
        context_version=version,
        index=IndexState(snapshot.is_complete),
        items=rendered.items,
        omitted=[*snapshot.ignored, *omissions(packed, entries)],
        explanation=explanation(packed, layout.tokenizer) if request.explain else None,
        messages=rendered.messages,
    )
    return Assembled(answer, frozenset().union(*(entry.files for entry in entries)))
