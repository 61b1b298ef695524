"""The pipeline: scope, sources, packer, format."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from ctxmode.context.candidate import NOTES_SHARE, AnyCandidate, Findings
from ctxmode.context.explain import explanation, omissions
from ctxmode.context.formats import layout_for
from ctxmode.context.formats.blocks import Layout
from ctxmode.context.items import ItemBuilder
from ctxmode.context.pack import pack
from ctxmode.context.scope import NOTHING, ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.seen import SeenLines, marks_in
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.sources import asked, changed, cursor, open_files, predicted, question
from ctxmode.context.sources.base import CandidateSource, SourceInput
from ctxmode.protocol.answer import Answer, IndexState
from ctxmode.protocol.request import Request
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.errors import UsageError
from ctxmode_index.search import FileKey

# Candidates that are equally good are packed in this order.
WORK_IN_HAND: tuple[CandidateSource, ...] = (
    cursor.candidates,
    predicted.candidates,
    question.at_prose,
    changed.candidates,
    open_files.candidates,
)


class Assembled(NamedTuple):
    """An answer, and the files that it draws on, if only through a message that is about them."""

    answer: Answer
    files: frozenset[FileKey]
    marks: frozenset[int]  # of its lines, for a later `skipSeen`


def assemble(
    request: Request,
    scope: ResolvedScope,
    snapshot: WorkspaceSnapshot,
    version: int,
    more_sources: Sequence[CandidateSource] = (),
    marks_to_skip: Set[int] = frozenset(),
) -> Assembled:
    """Answers a request from a snapshot, within the budget to the token."""
    scoped = ScopedSnapshot(snapshot, NOTHING if request.mode == "reset" else scope)
    layout = layout_for(request, scoped)
    given = SourceInput(request, scoped.seeing(layout.window), layout)
    candidates, findings = _gather(given, more_sources)
    floor = (findings and findings.floor) or 0
    withheld = {} if findings and findings.floor is None else given.withheld

    builder, limit = ItemBuilder(request, scoped, layout), request.budget.limit
    room, seen = int(layout.room * layout.density), SeenLines(marks_to_skip, scoped)
    if findings and findings.floor is None and not request.review:  # all of it was asked for
        room += seen.tokens_among(candidates, layout)
    while True:
        packed = pack(candidates, room, layout, builder.heading_tokens, withheld, floor)
        skipped = seen.skip(packed)
        entries = builder.entries(skipped.packed)
        notes = _fitting(list(findings.notes(packed.taken)), layout) if findings else ()
        notes = seen.notes(skipped, entries) + notes
        rendered = layout.render(entries, notes)
        if rendered.tokens <= limit:
            break
        has_code = packed.placements or any(packed.diffs.values())
        if not has_code and all(each.item.pinned for each in packed.texts.values()):
            rendered, notes = layout.render(entries), ()
            if rendered.tokens <= limit:
                break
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
        match=findings.match if findings else None,
        notes=notes,
        explanation=explanation(packed, layout.tokenizer) if request.explain else None,
        messages=rendered.messages,
    )
    named = frozenset(map(scoped.searcher.file_key, skipped.rows)) if skipped.rows else frozenset()
    named = named.union(findings.named() if findings else ())
    is_remembered = request.session_id and request.mode != "reset" and not request.is_for_completion
    marks = marks_in(entries if is_remembered else ())
    return Assembled(answer, named.union(*(entry.files for entry in entries)), marks)


def _gather(
    given: SourceInput, more_sources: Sequence[CandidateSource]
) -> tuple[list[AnyCandidate], Findings | None]:
    if given.request.mode == "reset":
        return list(cursor.selection(given)), None
    findings = asked.findings(given) if given.request.is_asked else None
    stands_alone = findings and (findings.floor is None or given.request.review)
    candidates: list[AnyCandidate] = []
    for source in [*more_sources, *(() if stands_alone else WORK_IN_HAND)]:
        checkpoint()
        candidates += source(given)
    return [*candidates, *(findings.candidates if findings else ())], findings


def _fitting(notes: list[str], layout: Layout) -> tuple[str, ...]:
    """The first of the notes, as many as their share of the room holds."""
    while notes and sum(map(layout.tokenizer.count_line, notes)) > layout.room * NOTES_SHARE:
        notes.pop()
    return tuple(notes)
