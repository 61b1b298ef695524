"""The outline of each open file. Its parts that bear on the request come from the search."""

from collections.abc import Iterator

from ctxmode.context.candidate import Candidate, Form, signature_rows
from ctxmode.context.view import View
from ctxmode_index.document import Document

WORTH = 0.15
HALF_WORTH_RANK = 3
SHORT_FILE = 30  # lines; it is offered whole
FIRST_LINES = 10
OUTLINE_STEPS = [(4, 0.4), (16, 0.7), (64, 0.9), (256, 1.0)]  # symbols, and their share of worth


def outlines(view: View) -> Iterator[Candidate]:
    for rank, file in enumerate(view.open_files):
        document = view.snapshot.document(file)
        worth = WORTH * HALF_WORTH_RANK / (HALF_WORTH_RANK + rank)
        forms = [Form(rows, worth * share) for rows, share in _outline(document)]
        everything = range(len(document.lines))
        if len(everything) <= SHORT_FILE and file != view.cursor_file:
            forms.append(Form(everything, worth * 1.5))
        reason = "open in the editor"
        yield Candidate(
            "open", file, document, everything, None, forms, worth, reason, gives_way=True
        )


def _outline(document: Document) -> Iterator[tuple[list[int], float]]:
    """Definitions from the outside in, so that a class is named before its methods are."""
    symbols = document.outline.symbols
    lineages = ([*document.lineage(symbol)] for symbol in symbols[: OUTLINE_STEPS[-1][0] * 4])
    outer = [each for each in lineages if not any(owner.is_function for owner in each[1:])]
    outer.sort(key=lambda each: (each[0].kind in ("variable", "field"), len(each)))
    if not outer:
        yield list(range(min(FIRST_LINES, len(document.lines)))), 1.0
    for count, share in OUTLINE_STEPS if outer else ():
        yield signature_rows(each[0] for each in outer[:count]), share
        if count >= len(outer):
            break
