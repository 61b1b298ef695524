"""Search hits, each under the first source that wants it: changed, open, then retrieved."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ctxmode.context.candidate import Candidate, Form, signature_rows
from ctxmode.context.request import Source
from ctxmode.context.search import Hit
from ctxmode.context.sources.changed import REASONS
from ctxmode.context.view import View
from ctxmode_index.document import Document
from ctxmode_index.search.snapshot import Mask
from ctxmode_index.syntax.outline import Symbol

WORKING_SET_BONUS = 1.3
SIGNATURE_SHARE = 0.05
USUAL_CHUNK = 1000  # characters


def searchable(view: View, sources: Collection[Source]) -> Mask:
    """The chunks that any of the sources could return."""
    snapshot = view.snapshot
    if "retrieved" in sources:
        return snapshot.live_chunks
    among = np.zeros_like(snapshot.live_chunks)
    for file in view.open_files if "open" in sources else ():
        chunks = snapshot.chunks_of(file)
        among[chunks.start : chunks.stop] = True
    for file, _, edit in view.edits if "changed" in sources else ():
        chunks = snapshot.chunks_of(file)[edit.chunks.start : edit.chunks.stop]
        among[chunks.start : chunks.stop] = True
    return among


def passages(
    view: View, hits: Sequence[Hit], sources: Collection[Source], subject: str
) -> Iterator[Candidate]:
    """`subject` names what was searched for, to complete each reason."""
    for hit in hits:
        document = view.snapshot.document(hit.file)
        chunk = document.outline.chunks[hit.chunk]
        whole = range(chunk.start, chunk.stop)
        reason = f"{'matches' if hit.by_words else 'is close in meaning to'} {subject}"
        rest = set(whole)
        for edit in view.timeline(hit.file).edits_within(whole) if "changed" in sources else ():
            rows = sorted(rest.intersection(edit.rows))
            rest.difference_update(rows)
            reasons = f"{REASONS[edit.change.state]}; {reason}"
            yield _passage("changed", hit, document, rows, edit.rows, edit.symbol, reasons)
        is_open = "open" in sources and hit.file in view.open_files
        rows = [row for row in sorted(rest) if document.lines[row].strip()]
        if rows and (is_open or "retrieved" in sources):
            symbol = _subject(document, rows)
            is_part = (
                symbol and symbol.is_function and symbol.start <= rows[0] <= rows[-1] < symbol.stop
            )
            focus = range(symbol.start, symbol.stop) if symbol and is_part else whole
            source: Source = "open" if is_open else "retrieved"
            reason = f"open in the editor; {reason}" if is_open else reason
            yield _passage(source, hit, document, rows, focus, symbol, reason)


def _subject(document: Document, rows: list[int]) -> Symbol | None:
    """The symbol that the rows begin in, or else the first function that begins in them."""
    within = (f for f in document.functions() if rows[0] <= f.start <= rows[-1])
    return document.symbol_at(rows[0]) or next(within, None)


def _passage(
    source: Source,
    hit: Hit,
    document: Document,
    rows: list[int],
    focus: range,
    symbol: Symbol | None,
    reason: str,
) -> Candidate:
    # Rank decides between hits, so a short one must not win merely by being cheap.
    size = sum(len(document.lines[row]) for row in rows)
    worth = hit.score * (0.3 + size / USUAL_CHUNK)
    worth *= 1 if source == "retrieved" else WORKING_SET_BONUS
    signature = signature_rows(s for s in document.lineage(symbol) if s.is_function)
    forms = [Form(signature, worth * SIGNATURE_SHARE)] if signature else []
    forms.append(Form(sorted({*signature, *rows}), worth))
    return Candidate(source, hit.file, document, focus, symbol, forms, hit.score, reason)
