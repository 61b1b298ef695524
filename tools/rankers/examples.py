"""Labels each ranker's candidates by what the commit went on to do."""

import random
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from tools.judge.scores import phrases
from tools.rankers.record import Moment

from ctxmode.context.predict import expected_at
from ctxmode.context.rank.chunks import Chunks, Question
from ctxmode.context.rank.lines import Lines, lines_near
from ctxmode.context.rank.network import Signals
from ctxmode.context.rank.scene import Scene
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.resolve.expressions import chains_in
from ctxmode.context.scope import Boundary
from ctxmode.context.sources.usages import call_sites
from ctxmode.context.view import View
from ctxmode_index.search.snapshot import Place
from ctxmode_index.search.tables import ChunkColumn, FileColumn, SymbolColumn
from ctxmode_index.search.tally import Floats
from ctxmode_index.syntax.terms import name_term

# A model loses less by not seeing a field, or a name that many things have, so these count less.
ORDINARY_LABEL, VALUE_LABEL = 0.5, 0.2
OTHER_EDIT_LABEL = 0.15  # tests, manuals and declarations that a commit also touched
SHORT_QUESTION_WORDS = 5
CHATTER_CHUNKS = 2


class Example(NamedTuple):
    signals: Signals
    labels: Floats  # from 0 to 1; NaN where there is no telling


def symbol_examples(moment: Moment) -> Iterator[Example]:
    """Every name in the hidden lines counts: plain, ambiguous and already in sight alike."""
    if moment.world.cursor:
        scene, case = _scene(moment), moment.case
        symbols = Symbols(scene, Lines(scene, *lines_near(scene)))
        labels = np.zeros(symbols.count)
        finished = set(chains_in(scene.typed))
        for chain in set(chains_in(case.typed + case.hidden)) - finished:
            meant, is_certain = scene.resolver.meaning(chain)
            if is_certain:
                labels[np.isin(symbols.numbers, meant.symbols)] = ORDINARY_LABEL
            else:
                labels[(symbols.names == name_term(chain[-1])) & (labels == 0)] = np.nan
        labels[symbols.signals["is_value"]] *= VALUE_LABEL / ORDINARY_LABEL
        for need in [*case.needs, *case.named]:
            file = scene.snapshot.find(Place(scene.cursor.place.folder, need.path))
            for at in np.flatnonzero(symbols.files == file):
                document = scene.snapshot.document(file)
                head, first = symbols.table[at, SymbolColumn.HEAD], need.text.split("\n")[0]
                is_named = symbols.names[at] in map(name_term, re.findall(r"\w+", first))
                if is_named and first in document.lines[head : head + 3]:
                    labels[at] = 1
        yield Example(symbols.signals, labels)


def line_examples(moment: Moment) -> Iterator[Example]:
    """A line's label is the share of the hidden, unseen phrases that begin in it."""
    case = moment.case
    if moment.world.cursor and (
        wanted := phrases(case.typed + case.hidden) - phrases(case.around_cursor())
    ):
        scene = _scene(moment)
        expected = expected_at(scene).by_name
        lines = Lines(scene, *lines_near(scene), call_sites(scene, expected))
        pairs = zip(lines.texts, [*lines.texts[1:], ""], strict=False)
        labels = [len(wanted & _phrases_from(*pair)) / len(wanted) for pair in pairs]
        yield Example(lines.signals(expected), np.array(labels))


def chunk_examples(moment: Moment) -> Iterator[Example]:
    """The commit's message is asked whole, cut to a few words, and buried as in a long report."""
    case = moment.case
    if not case.query:
        return
    view = View(moment.world, Boundary())
    snapshot = view.snapshot
    short = " ".join(case.query.split()[:SHORT_QUESTION_WORDS])
    for text in (case.query, short, f"{case.query}\n\n{_chatter(view, random.Random(case.base))}"):
        chunks = Chunks(view, Question.of(text), snapshot.live_chunks, 1)
        if not chunks.count:
            continue
        starts, stops = chunks.table[:, ChunkColumn.START], chunks.table[:, ChunkColumn.STOP]
        is_test = snapshot.file_table[chunks.files, FileColumn.IS_TEST]
        is_function = chunks.signals["is_function"] & (is_test == 0)
        labels = np.zeros(chunks.count)
        for path, spans in moment.edited.items():
            in_file = chunks.files == snapshot.find(Place(moment.world.folders[0].root, path))
            for span in spans:
                # Lines that are added between two functions are no edit to either.
                is_edited = in_file & (starts + (not span) <= span.start) & (span.start < stops - 1)
                labels[is_edited] = np.where(is_function, 1, OTHER_EDIT_LABEL)[is_edited]
        if labels.any():
            yield Example(chunks.signals, labels)


EXAMPLES: dict[str, Callable[[Moment], Iterator[Example]]] = {
    "symbols": symbol_examples,
    "lines": line_examples,  # these use the symbols' ranker, so that is trained first
    "chunks": chunk_examples,
}


def _scene(moment: Moment) -> Scene:
    view = View(moment.world, Boundary())
    return Scene(view, moment.world.cursor, view.snapshot.live_chunks)


def _chatter(view: View, rng: random.Random) -> str:
    """Prose and code of the project that have nothing to do with the question."""
    snapshot = view.snapshot
    chunks = snapshot.in_order(snapshot.chunks, np.flatnonzero(snapshot.live_chunks))
    lines = []
    for file, place in map(snapshot.chunks.locate, rng.choices(chunks, k=CHATTER_CHUNKS)):
        document = snapshot.document(file)
        chunk = document.outline.chunks[place]
        lines += document.lines[chunk.start : chunk.stop]
    return "\n".join(lines)


@cache
def _phrases_from(line: str, following: str) -> set[tuple[str, ...]]:
    return phrases(f"{line}\n{following}") - phrases(following) | phrases(line)
