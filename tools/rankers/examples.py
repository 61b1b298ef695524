"""Labels each ranker's candidates by what the commit went on to do."""

import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from tools.judge.scores import phrases
from tools.rankers.record import Moment

from ctxmode.context.rank.chunks import Chunks, QueryTerms
from ctxmode.context.rank.cursor_context import CursorContext
from ctxmode.context.rank.lines import Lines, lines_near
from ctxmode.context.rank.network import Features
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.resolve.expressions import chains_in
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.sources.predicted import expected_at
from ctxmode.context.sources.usages import call_sites
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.search.sparse import Floats
from ctxmode_index.search.tables import ChunkColumn, FileColumn, SymbolColumn
from ctxmode_index.search.terms import name_term

# A model loses less by not seeing a field, or a name that many things have, so these count less.
ORDINARY_LABEL, VALUE_LABEL = 0.5, 0.2
OTHER_EDIT_LABEL = 0.15  # tests, manuals and declarations that a commit also touched
SHORT_QUESTION_WORDS = 5
CHATTER_CHUNKS = 2


class Example(NamedTuple):
    features: Features
    labels: Floats  # from 0 to 1; NaN where there is no telling


def symbol_examples(moment: Moment) -> Iterator[Example]:
    """Every name in the hidden lines counts: plain, ambiguous and already in sight alike."""
    if moment.snapshot.cursor:
        context, case = _context(moment), moment.case
        symbols = Symbols(context, Lines(context, *lines_near(context)))
        labels = np.zeros(symbols.count)
        finished = set(chains_in(context.typed))
        for chain in set(chains_in(case.typed + case.hidden)) - finished:
            meant, is_certain = context.resolver.meaning(chain)
            if is_certain:
                labels[np.isin(symbols.numbers, meant.symbols)] = ORDINARY_LABEL
            else:
                labels[(symbols.names == name_term(chain[-1])) & (labels == 0)] = np.nan
        labels[symbols.features["is_value"]] *= VALUE_LABEL / ORDINARY_LABEL
        for need in [*case.needs, *case.named]:
            file = context.searcher.find(FileKey(context.cursor.file_key.folder, need.path))
            for at in np.flatnonzero(symbols.files == file):
                document = context.searcher.document(file)
                head, first = symbols.table[at, SymbolColumn.HEAD], need.text.split("\n")[0]
                is_named = symbols.names[at] in map(name_term, re.findall(r"\w+", first))
                if is_named and first in document.lines[head : head + 3]:
                    labels[at] = 1
        yield Example(symbols.features, labels)


def line_examples(moment: Moment) -> Iterator[Example]:
    """A line's label is the share of the hidden, unseen phrases that begin in it."""
    case = moment.case
    if moment.snapshot.cursor and (
        wanted := phrases(case.typed + case.hidden) - phrases(case.around_cursor())
    ):
        context = _context(moment)
        expected = expected_at(context).by_name
        lines = Lines(context, *lines_near(context), call_sites(context, expected))
        pairs = zip(lines.texts, [*lines.texts[1:], ""], strict=False)
        labels = [len(wanted & _phrases_from(*pair)) / len(wanted) for pair in pairs]
        yield Example(lines.features(expected), np.array(labels))


def chunk_examples(moment: Moment) -> Iterator[Example]:
    """The commit's message is asked whole, cut to a few words, and buried as in a long report."""
    case = moment.case
    if not case.query:
        return
    scoped = ScopedSnapshot(moment.snapshot, ResolvedScope())
    searcher = scoped.searcher
    short = " ".join(case.query.split()[:SHORT_QUESTION_WORDS])
    for text in (
        case.query,
        short,
        f"{case.query}\n\n{_chatter(scoped, random.Random(case.base))}",
    ):
        chunks = Chunks(scoped, QueryTerms.of(text), searcher.live_chunks, 1)
        if not chunks.count:
            continue
        starts, stops = chunks.table[:, ChunkColumn.START], chunks.table[:, ChunkColumn.STOP]
        is_test = searcher.file_table[chunks.files, FileColumn.IS_TEST]
        is_function = chunks.features["is_function"] & (is_test == 0)
        labels = np.zeros(chunks.count)
        for path, spans in moment.edited.items():
            in_file = chunks.files == searcher.find(FileKey(moment.snapshot.folders[0].root, path))
            for span in spans:
                # Lines that are added between two functions are no edit to either.
                is_edited = in_file & (starts + (not span) <= span.start) & (span.start < stops - 1)
                labels[is_edited] = np.where(is_function, 1, OTHER_EDIT_LABEL)[is_edited]
        if labels.any():
            yield Example(chunks.features, labels)


EXAMPLES: dict[str, Callable[[Moment], Iterator[Example]]] = {
    "symbols": symbol_examples,
    "lines": line_examples,  # these use the symbols' ranker, so that is trained first
    "chunks": chunk_examples,
}


def _context(moment: Moment) -> CursorContext:
    scoped = ScopedSnapshot(moment.snapshot, ResolvedScope())
    return CursorContext(scoped, moment.snapshot.cursor, scoped.searcher.live_chunks)


def _chatter(scoped: ScopedSnapshot, rng: random.Random) -> str:
    """Prose and code of the project that have nothing to do with the question."""
    searcher = scoped.searcher
    chunks = searcher.in_order(searcher.chunks, np.flatnonzero(searcher.live_chunks))
    lines = []
    for file, place in map(searcher.chunks.locate, rng.choices(chunks, k=CHATTER_CHUNKS)):
        document = searcher.document(file)
        chunk = document.outline.chunks[place]
        lines += document.lines[chunk.start : chunk.stop]
    return "\n".join(lines)


@cache
def _phrases_from(line: str, following: str) -> set[tuple[str, ...]]:
    return phrases(f"{line}\n{following}") - phrases(following) | phrases(line)
