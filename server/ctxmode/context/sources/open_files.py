"""The outline of each open file. Its parts that bear on the request come from the search."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from ctxmode.context.candidate import Candidate, Form, cut, signature_rows
from ctxmode.context.claims import OPEN_REASON
from ctxmode.context.view import View
from ctxmode.context.world import Cursor
from ctxmode_index.document import Document
from ctxmode_index.syntax.outline import TYPE_KINDS

WORTH = 0.15
HALF_WORTH_RANK = 3
SHORT_FILE = 30  # lines; it is offered whole
FIRST_LINES = 10
REMEMBERED_OUTLINES = 32
OUTLINE_STEPS = [(4, 0.4), (16, 0.7), (64, 0.9), (256, 1.0)]  # symbols, and their share of worth


def outlines(view: View, cursor: Cursor | None, most: int, weight: float) -> Iterator[Candidate]:
    for rank, file in enumerate(view.open_files[:most]):
        document = view.snapshot.document(file)
        worth = weight * WORTH * HALF_WORTH_RANK / (HALF_WORTH_RANK + rank)
        forms = [Form(rows, worth * share) for rows, share in _outline(document)]
        outline = Candidate("open", file, document, None, None, forms, worth, OPEN_REASON)
        if cursor and file == view.cursor_file:
            yield from _apart_from_its_class(outline, cursor.row)
        elif len(document.lines) <= SHORT_FILE:
            yield replace(outline, forms=[*forms, Form(range(len(document.lines)), worth * 1.5)])
        else:
            yield outline


def _apart_from_its_class(outline: Candidate, row: int) -> Iterator[Candidate]:
    """The cursor's item has its class's header, so the members need a heading that names it."""
    lineage = outline.document.lineage(outline.document.symbol_at(row))
    owner = next((each for each in lineage if each.kind in TYPE_KINDS), None)
    inside = range(owner.start, owner.stop) if owner else range(0)
    yield replace(outline, forms=cut(outline.forms, inside, 1))
    if owner:
        members = cut(outline.forms, inside, 1, keep=True)
        yield replace(outline, focus=inside, symbol=owner, forms=members, is_outline=True)


@lru_cache(maxsize=REMEMBERED_OUTLINES)
def _outline(document: Document) -> list[tuple[list[int], float]]:
    """Definitions from the outside in, so that a class is named before its methods are."""
    symbols = document.outline.symbols
    lineages = ([*document.lineage(symbol)] for symbol in symbols[: OUTLINE_STEPS[-1][0] * 4])
    outer = [each for each in lineages if not any(owner.is_function for owner in each[1:])]
    outer.sort(key=lambda each: (each[0].kind in ("variable", "field"), len(each)))
    if not outer:
        return [(list(range(min(FIRST_LINES, len(document.lines)))), 1.0)]
    steps = 1 + sum(count < len(outer) for count, _ in OUTLINE_STEPS)
    return [
        (signature_rows(each[0] for each in outer[:count]), share)
        for count, share in OUTLINE_STEPS[:steps]
    ]
