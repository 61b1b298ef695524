"""Analyses a long text in sections, so that an edit costs one section and not the whole."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import msgpack

from ctxmode_index.document import Document
from ctxmode_index.search.analysis import Analysis
from ctxmode_index.search.tables import ChunkColumn, SymbolColumn
from ctxmode_index.syntax.outline import NONE, Chunk, Outline, Symbol

LONG_TEXT = 1000  # lines
SHORTEST_SECTION = 250


def sections_of(text: str, saved: Document | None) -> list[str]:
    """It is cut only where an outermost definition of the saved version begins."""
    # What follows a cut in PHP would read as HTML.
    if not saved or len(saved.lines) < LONG_TEXT or saved.language.name == "php":
        return [text]
    lines = text.split("\n")
    cuts = [0, *_cuts(lines, saved)]
    whole = ["\n".join(lines[start:stop]) + "\n" for start, stop in pairwise(cuts)]
    return [*whole, "\n".join(lines[cuts[-1] :])]


def joined(sections: Sequence[Analysis]) -> Analysis:
    if len(sections) == 1:
        return sections[0]
    whole = Outline([], [], [], [])
    chunk_tables, symbol_tables, term_chunks = [], [], []
    for section in sections:
        row = whole.chunks[-1].stop if whole.chunks else 0
        chunks = np.frombuffer(section.chunk_table, np.uint32).reshape(-1, ChunkColumn.WIDTH).copy()
        chunks[:, [ChunkColumn.START, ChunkColumn.STOP]] += row
        chunks[chunks[:, ChunkColumn.SYMBOL] > 0, ChunkColumn.SYMBOL] += len(whole.symbols)
        symbols = (
            np.frombuffer(section.symbol_table, np.uint32).reshape(-1, SymbolColumn.WIDTH).copy()
        )
        symbols[:, SymbolColumn.HEAD] += row
        symbols[:, SymbolColumn.CHUNK] += len(whole.chunks)
        chunk_tables.append(chunks.tobytes())
        symbol_tables.append(symbols.tobytes())
        term_chunks.append(
            (np.frombuffer(section.term_chunks, np.uint32) + len(whole.chunks)).tobytes()
        )
        _extend(whole, msgpack.decode(section.outline, type=Outline), row)
    return Analysis(
        outline=msgpack.encode(whole),
        chunk_count=len(whole.chunks),
        symbol_count=len(whole.symbols),
        chunk_table=b"".join(chunk_tables),
        symbol_table=b"".join(symbol_tables),
        term_chunks=b"".join(term_chunks),
        terms=b"".join(section.terms for section in sections),
        term_counts=b"".join(section.term_counts for section in sections),
        vectors=b"".join(section.vectors for section in sections),
    )


def _cuts(lines: list[str], saved: Document) -> Iterator[int]:
    last_saved = last = 0
    for symbol in saved.outline.symbols:
        is_outermost = symbol.parent == NONE and not saved.lines[symbol.head][:1].isspace()
        if is_outermost and symbol.start >= last_saved + SHORTEST_SECTION:
            last_saved, opening = symbol.start, saved.lines[symbol.start - 1 : symbol.head + 1]
            try:
                stop = lines.index(opening[-1], last + len(opening)) + 1
            except ValueError:
                continue
            if lines[stop - len(opening) : stop] == opening:
                yield (last := stop - len(opening) + 1)


def _extend(whole: Outline, section: Outline, row: int) -> None:
    first = len(whole.symbols)
    whole.symbols.extend(
        Symbol(
            s.name,
            s.qualified_name,
            s.kind,
            NONE if s.parent == NONE else s.parent + first,
            s.start + row,
            s.head + row,
            s.body + row,
            s.stop + row,
            NONE if s.doc == NONE else s.doc + row,
        )
        for s in section.symbols
    )
    whole.chunks.extend(
        Chunk(c.start + row, c.stop + row, NONE if c.symbol == NONE else c.symbol + first)
        for c in section.chunks
    )
    whole.imports.extend((start + row, stop + row) for start, stop in section.imports)
    whole.statements.extend(each + row for each in section.statements)
