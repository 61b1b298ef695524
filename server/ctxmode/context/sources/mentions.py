"""Places that a question points at outright: by a traceback, a path, a symbol or a message."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Candidate
from ctxmode.context.rank.chunks import Chunks
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.source_filter import SourceFilter
from ctxmode.context.sources.references import Reference, references_in
from ctxmode.context.sources.retrieved import passage
from ctxmode_index.document import Document
from ctxmode_index.languages import TEXT, language_of
from ctxmode_index.search import KINDS, ChunkColumn, FileColumn, SymbolColumn, name_term, path_key

MOST_REFERENCES = 40
FRAME_UTILITY, SYMBOL_UTILITY, MESSAGE_UTILITY, FILE_UTILITY = 1.0, 3.0, 2.0, 2.0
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


class _Mention(NamedTuple):
    file: int
    rows: range
    utility: float
    reason: str


def pointed_at(sources: SourceFilter, question: str, chunks: Chunks) -> Iterator[Candidate]:
    scoped = sources.scoped
    mentions = [
        *_referenced(scoped, question),
        *_defined(scoped, question),
        *_quoted(scoped, question, chunks),
    ]
    for file, rows, utility, reason in mentions:
        score = 0.9 + 0.1 * min(1.0, utility / SYMBOL_UTILITY)
        yield from passage(sources, file, rows, utility, reason, score=score)


def _referenced(scoped: ScopedSnapshot, question: str) -> Iterator[_Mention]:
    located = (
        (each, _file_of(scoped, each))
        for each in islice(filter(_is_file, references_in(question)), 400)
    )
    found = ((reference, file) for reference, file in located if file is not None)
    for rank, (reference, file) in enumerate(islice(found, MOST_REFERENCES)):
        document = scoped.searcher.document(file)
        if reference.line is not None:
            row, utility = _row_of(document, reference), FRAME_UTILITY / (1 + rank / 2)
            symbol = document.symbol_at(row)
            bounds = range(symbol.start, symbol.stop) if symbol else range(len(document.lines))
            near = range(
                max(bounds.start, row - LINES_AROUND), min(bounds.stop, row + LINES_AROUND + 1)
            )
            yield _Mention(file, near, utility, "a line that the query points at")
            chunk = next((c for c in document.outline.chunks if c.start <= row < c.stop), None)
            if chunk:
                yield _Mention(
                    file,
                    range(chunk.start, chunk.stop),
                    utility / 4,
                    "a line that the query points at",
                )
        elif len(question.split()) <= SHORT_QUESTION:
            yield from _whole(
                document, file, range(len(document.lines)), FILE_UTILITY, "the file asked for"
            )


def _is_file(reference: Reference) -> bool:
    """As `cart.total` is not."""
    has_type = language_of(reference.path, "") is not TEXT or reference.path.endswith(".txt")
    return has_type or "/" in reference.path or reference.line is not None


def _file_of(scoped: ScopedSnapshot, reference: Reference) -> int | None:
    """Another machine has other folders, so the path is matched from its end."""
    searcher, steps = scoped.searcher, reference.path.split("/")
    is_named = searcher.file_table[:, FileColumn.STEM] == path_key(steps[-1].partition(".")[0])
    offers = []
    for file in np.flatnonzero(is_named & searcher.live_files).tolist():
        place = searcher.file_key(file)
        own = place.path.split("/")
        pairs = zip(reversed(own), reversed(steps), strict=False)
        shared = next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(own), len(steps)))
        has_function = bool(reference.function and searcher.defines(file, reference.function))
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


def _defined(scoped: ScopedSnapshot, question: str) -> Iterator[_Mention]:
    """The whole of a definition, when the question is nothing but its name."""
    if not (asked := _SYMBOL.fullmatch(question.strip())):
        return
    searcher, (*owners, name) = scoped.searcher, re.split(r"\W+", asked[1])
    numbers = searcher.definitions.matches(np.array([name_term(name)], np.uint32)).rows
    numbers = searcher.in_order(searcher.symbols, numbers)
    table, files = (
        searcher.symbol_table(numbers),
        searcher.file_table[searcher.symbols.files_of(numbers)],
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
        file, place = searcher.symbols.locate(number)
        document = searcher.document(file)
        symbol, utility = document.outline.symbols[place], SYMBOL_UTILITY / (1 + rank)
        yield from _whole(
            document, file, range(symbol.start, symbol.stop), utility, "the symbol asked for"
        )


def _whole(
    document: Document, file: int, rows: range, utility: float, reason: str
) -> Iterator[_Mention]:
    """Chunk by chunk, each worth less than the one before."""
    chunks = (c for c in document.outline.chunks if c.start < rows.stop and rows.start < c.stop)
    for rank, chunk in enumerate(islice(chunks, MOST_CHUNKS_EACH)):
        inside = range(max(rows.start, chunk.start), min(rows.stop, chunk.stop))
        yield _Mention(file, inside, utility / (1 + rank) ** 1.5, reason)


def _quoted(scoped: ScopedSnapshot, question: str, chunks: Chunks) -> Iterator[_Mention]:
    """Lines of code whose strings, but for their placeholders, the question holds word for word."""
    question = " ".join(question.split())
    if len(question) < SHORTEST_MESSAGE:
        return
    kinds = scoped.searcher.file_table[chunks.files]
    scores = (
        chunks.word_scores
        * (kinds[:, FileColumn.FAMILY] != 0)
        * (kinds[:, FileColumn.IS_TEST] == 0)
    )
    best = np.argsort(-scores, kind="stable")[:SEARCHED_FOR_MESSAGES]
    for at in best[scores[best] > MESSAGE_SHARE * chunks.word_scores.max(initial=0)].tolist():
        file = int(chunks.files[at])
        lines = scoped.searcher.document(file).lines
        start, stop = chunks.table[at, [ChunkColumn.START, ChunkColumn.STOP]].tolist()
        for row in range(start, stop):
            if (quoted := _quoted_length(lines[row], question)) >= SHORTEST_MESSAGE:
                rows = range(max(start, row - LINES_AROUND), min(stop, row + LINES_AROUND))
                is_raised = any(
                    _RAISING.search(lines[above]) for above in range(rows.start, row + 1)
                )
                utility = MESSAGE_UTILITY * min(1, quoted / 40) * (1 if is_raised else 0.1)
                yield _Mention(file, rows, utility, "holds the message that the query quotes")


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
