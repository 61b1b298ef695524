"""Places that a question points at outright: by a traceback, a path, a symbol or a message."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Candidate
from ctxmode.context.claims import Claims
from ctxmode.context.rank.chunks import Chunks
from ctxmode.context.references import Reference, references_in
from ctxmode.context.sources.retrieved import passage
from ctxmode.context.view import View
from ctxmode_index.document import Document
from ctxmode_index.search.tables import KINDS, ChunkColumn, FileColumn, SymbolColumn, path_key
from ctxmode_index.syntax.languages import TEXT, language_of
from ctxmode_index.syntax.terms import name_term

MOST_REFERENCES = 40
FRAME_WORTH, SYMBOL_WORTH, MESSAGE_WORTH, FILE_WORTH = 1.0, 3.0, 2.0, 2.0
LINES_AROUND = 3
SHORT_QUESTION = 4  # words; a longer one that names a file is not simply asking for it
MOST_DEFINITIONS, MOST_CHUNKS_EACH = 6, 30
SEARCHED_FOR_MESSAGES = 10  # chunks
MESSAGE_SHARE = 0.4  # of the best match's score, under which a chunk is not read for one
SHORTEST_MESSAGE = 14  # characters of fixed text

_SYMBOL = re.compile(r"`?((?:\w+(?:\.|::|#))*\w+)(?:\(\))?`?")
_LITERAL = re.compile(r""""((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'|`([^`]*)`""")
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]|\\.|\$\w+")
_RAISING = re.compile(r"(?i)raise|throw|error|exception|panic|bail|fail|warn|fatal|anyhow|\blog")


class _Clue(NamedTuple):
    file: int
    rows: range
    worth: float
    reason: str


def pointed_at(claims: Claims, question: str, chunks: Chunks) -> Iterator[Candidate]:
    view = claims.view
    clues = [
        *_referenced(view, question),
        *_defined(view, question),
        *_quoted(view, question, chunks),
    ]
    for file, rows, worth, reason in clues:
        score = 0.9 + 0.1 * min(1.0, worth / SYMBOL_WORTH)
        yield from passage(claims, file, rows, worth, reason, score=score)


def _referenced(view: View, question: str) -> Iterator[_Clue]:
    located = (
        (each, _file_of(view, each))
        for each in islice(filter(_is_file, references_in(question)), 400)
    )
    found = ((reference, file) for reference, file in located if file is not None)
    for rank, (reference, file) in enumerate(islice(found, MOST_REFERENCES)):
        document = view.snapshot.document(file)
        if reference.line is not None:
            row, worth = _row_of(document, reference), FRAME_WORTH / (1 + rank / 2)
            symbol = document.symbol_at(row)
            bounds = range(symbol.start, symbol.stop) if symbol else range(len(document.lines))
            near = range(
                max(bounds.start, row - LINES_AROUND), min(bounds.stop, row + LINES_AROUND + 1)
            )
            yield _Clue(file, near, worth, "a line that the query points at")
            chunk = next((c for c in document.outline.chunks if c.start <= row < c.stop), None)
            if chunk:
                yield _Clue(
                    file,
                    range(chunk.start, chunk.stop),
                    worth / 4,
                    "a line that the query points at",
                )
        elif len(question.split()) <= SHORT_QUESTION:
            yield from _whole(
                document, file, range(len(document.lines)), FILE_WORTH, "the file asked for"
            )


def _is_file(reference: Reference) -> bool:
    """As `cart.total` is not."""
    has_type = language_of(reference.path, "") is not TEXT or reference.path.endswith(".txt")
    return has_type or "/" in reference.path or reference.line is not None


def _file_of(view: View, reference: Reference) -> int | None:
    """Another machine has other folders, so the path is matched from its end."""
    snapshot, steps = view.snapshot, reference.path.split("/")
    is_named = snapshot.file_table[:, FileColumn.STEM] == path_key(steps[-1].partition(".")[0])
    offers = []
    for file in np.flatnonzero(is_named & snapshot.live_files).tolist():
        place = snapshot.place(file)
        own = place.path.split("/")
        pairs = zip(reversed(own), reversed(steps), strict=False)
        shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(own), len(steps)))
        has_function = bool(reference.function and snapshot.defines(file, reference.function))
        # A library's utils.py is not ours just because we have one.
        is_whole = shared == len(steps) or (shared == len(own) and not reference.function)
        if shared > 1 or (shared and (is_whole or has_function)):
            offers.append((-shared, not has_function, len(own), place, file))
    return min(offers)[-1] if offers else None


def _row_of(document: Document, reference: Reference) -> int:
    """Its version of the file may differ too, so the quoted code and the name count for more."""
    row = min(max(0, (reference.line or 1) - 1), len(document.lines) - 1)
    named = [s for s in document.outline.symbols if s.name == reference.function]
    spans = [range(s.start, s.stop) for s in named] or [range(len(document.lines))]
    quoting = [r for span in spans for r in span if document.lines[r].strip() == reference.code]
    inside = [min(max(row, span.start), span.stop - 1) for span in spans]
    return min(quoting if reference.code and quoting else inside, key=lambda r: abs(r - row))


def _defined(view: View, question: str) -> Iterator[_Clue]:
    """The whole of a definition, when the question is nothing but its name."""
    if not (asked := _SYMBOL.fullmatch(question.strip())):
        return
    snapshot, (*owners, name) = view.snapshot, re.split(r"\W+", asked[1])
    numbers = snapshot.definitions.matches(np.array([name_term(name)], np.uint32)).rows
    numbers = snapshot.in_order(snapshot.symbols, numbers)
    table, files = (
        snapshot.symbol_table(numbers),
        snapshot.file_table[snapshot.symbols.files_of(numbers)],
    )
    fits = np.ones(len(numbers), bool)
    if owners:
        fits = table[:, SymbolColumn.OWNER] == name_term(owners[-1])
        fits |= (files[:, [FileColumn.STEM, FileColumn.FOLDER_NAME]] == path_key(owners[-1])).any(
            axis=1
        )
    is_minor = np.isin(
        table[:, SymbolColumn.KIND], [KINDS["field"], KINDS["impl"], KINDS["heading"]]
    )
    order = np.lexsort((is_minor, files[:, FileColumn.IS_TEST]))
    for rank, number in enumerate(numbers[order[fits[order]]][:MOST_DEFINITIONS].tolist()):
        file, place = snapshot.symbols.locate(number)
        document = snapshot.document(file)
        symbol, worth = document.outline.symbols[place], SYMBOL_WORTH / (1 + rank)
        yield from _whole(
            document, file, range(symbol.start, symbol.stop), worth, "the symbol asked for"
        )


def _whole(
    document: Document, file: int, rows: range, worth: float, reason: str
) -> Iterator[_Clue]:
    """Chunk by chunk, each worth less than the one before."""
    chunks = (c for c in document.outline.chunks if c.start < rows.stop and rows.start < c.stop)
    for rank, chunk in enumerate(islice(chunks, MOST_CHUNKS_EACH)):
        inside = range(max(rows.start, chunk.start), min(rows.stop, chunk.stop))
        yield _Clue(file, inside, worth / (1 + rank) ** 1.5, reason)


def _quoted(view: View, question: str, chunks: Chunks) -> Iterator[_Clue]:
    """Lines of code whose strings, but for their placeholders, the question holds word for word."""
    question = " ".join(question.split())
    if len(question) < SHORTEST_MESSAGE:
        return
    kinds = view.snapshot.file_table[chunks.files]
    scores = (
        chunks.word_scores
        * (kinds[:, FileColumn.FAMILY] != 0)
        * (kinds[:, FileColumn.IS_TEST] == 0)
    )
    best = np.argsort(-scores, kind="stable")[:SEARCHED_FOR_MESSAGES]
    for at in best[scores[best] > MESSAGE_SHARE * chunks.word_scores.max(initial=0)].tolist():
        file = int(chunks.files[at])
        lines = view.snapshot.document(file).lines
        start, stop = chunks.table[at, [ChunkColumn.START, ChunkColumn.STOP]].tolist()
        for row in range(start, stop):
            if (quoted := _quoted_length(lines[row], question)) >= SHORTEST_MESSAGE:
                rows = range(max(start, row - LINES_AROUND), min(stop, row + LINES_AROUND))
                is_raised = any(
                    _RAISING.search(lines[above]) for above in range(rows.start, row + 1)
                )
                worth = MESSAGE_WORTH * min(1, quoted / 40) * (1 if is_raised else 0.1)
                yield _Clue(file, rows, worth, "holds the message that the query quotes")


def _quoted_length(line: str, question: str) -> int:
    longest = 0
    for literal in map(
        "".join, _LITERAL.findall(line) if '"' in line or "'" in line or "`" in line else ()
    ):
        if (len(literal) >= SHORTEST_MESSAGE and " " in literal) or not literal.isascii():
            pieces = [" ".join(piece.split()) for piece in _PLACEHOLDER.split(literal)]
            if all(piece in question for piece in pieces):
                longest = max(longest, sum(len(piece.encode()) for piece in pieces))
    return longest
