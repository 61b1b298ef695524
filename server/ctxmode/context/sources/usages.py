"""Short passages like what is typed next: uses of the likeliest names, and similar code."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush

import numpy as np

from ctxmode.context.candidate import Candidate, Variant, signature_rows
from ctxmode.context.rank.cursor_context import CursorContext, Rows
from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import chance, network
from ctxmode.context.source_filter import SourceFilter
from ctxmode_index.search import Floats, Numbers, SparseVector, Terms, line_terms

NAMES_LOOKED_UP, CHUNKS_PER_NAME = 16, 4
LOOKED_UP_CHANCE = 0.01
COMMONEST_NAME = 2000  # chunks
PASSAGE_WEIGHT = 1.1  # a passage's share of the next lines' phrases, against a signature's chance
LEAST_UTILITY = 0.004
USAGE_CHANCE = 0.03  # a passage that holds a name this likely is a usage of it
SHORTEST, LONGEST = 3, 9  # lines of code
EXTENSION_SHARE = 0.6  # of a passage's utility per character, which one more line must offer
CHARACTERS_PER_LINE, CHARACTERS_PER_PASSAGE = 16, 40  # beyond their text, as a cost
RAGGED_START_COST = 1.5
CHUNK_GAIN = 1.2


def call_sites(context: CursorContext, expected: SparseVector) -> Rows:
    """For each of the likeliest names, the chunks that use it and are most like the cursor's."""
    searcher = context.searcher
    is_telling = (searcher.users_of(expected.terms) < COMMONEST_NAME) & (
        expected.values > LOOKED_UP_CHANCE
    )
    best = np.argsort(-expected.values * is_telling, kind="stable")[:NAMES_LOOKED_UP]
    found = searcher.chunk_words.matches(expected.terms[best[is_telling[best]]])
    names, chunks = (
        found.terms[context.is_candidate[found.rows]],
        found.rows[context.is_candidate[found.rows]],
    )
    order = np.lexsort(
        (searcher.order_keys(searcher.chunks, chunks), -context.likeness[chunks], names)
    )
    ranks = np.arange(len(order)) - names[order].searchsorted(names[order])
    chosen = order[ranks < CHUNKS_PER_NAME]
    return _rows_around(context, chunks[chosen], expected.terms[best[is_telling[best]]])


def _rows_around(context: CursorContext, chunks: Numbers, names: Terms) -> Rows:
    """Of the chunks' rows, those at and just after a use of any of the names."""
    spans = [(file, sorted(rows)) for file, rows in context.rows_of(chunks).items()]
    spots = [(file, row) for file, rows in spans for row in rows]
    texts = (
        lines[row] if row < len(lines) else ""
        for file, rows in spans
        for lines in [context.searcher.document(file).lines]
        for row in rows
    )
    indexes, terms = line_terms(texts)
    found: Rows = defaultdict(set)
    for index in indexes[np.isin(terms, names)].tolist():
        file, row = spots[index]
        found[file].update(range(max(0, row - 2), row + 4))
    return found


def passages(
    context: CursorContext,
    lines: Lines,
    expected: SparseVector,
    sources: SourceFilter,
    most: int,
    weight: float,
) -> Iterator[Candidate]:
    features = lines.features(expected)
    utilities = chance(network("lines").logits(features, lines.count)) * PASSAGE_WEIGHT
    is_usage = np.zeros(lines.count, bool)
    is_usage[lines.name_places[expected.at(lines.names) > USAGE_CHANCE]] = True
    if "retrieved" not in sources:
        near_usage = np.convolve(is_usage, np.ones(5))[2:-2] > 0 if lines.count else is_usage
        utilities *= sources.searchable()[lines.chunks] | (near_usage & ("usage" in sources))

    for span, utility in _windows(lines, utilities, most):
        file, best = int(lines.files[span.start]), span.start + int(utilities[span].argmax())
        document = context.searcher.document(file)
        rows = range(lines.rows[span.start], lines.rows[span.stop - 1] + 1)
        symbol = document.symbol_at(lines.rows[best])
        chunk = document.outline.chunks[lines.chunks[best] - context.searcher.chunks.firsts[file]]
        header = signature_rows(s for s in document.lineage(symbol) if s.is_function)
        variants = [
            Variant(rows, utility * weight),
            Variant(
                [*header, *range(chunk.start, chunk.stop), *rows], utility * weight * CHUNK_GAIN
            ),
        ]
        uses = "usage" in sources and bool(is_usage[span].any())
        found = Candidate(
            source="usage" if uses else "retrieved",
            file=file,
            document=document,
            focus=None,
            symbol=symbol,
            variants=variants,
            score=min(utility, 1.0),
            reason="uses a name that may come next" if uses else "like the code at the cursor",
            features=partial(network("lines").strongest, features, best),
        )
        yield from sources.assign(found, rows)


def _windows(lines: Lines, utilities: Floats, most: int) -> Iterator[tuple[slice, float]]:
    """The best runs of lines, each worth only what the ones before it have not shown."""
    if lines.count < SHORTEST:
        return
    costs = lines.lengths + CHARACTERS_PER_LINE
    ones = np.ones(SHORTEST)
    is_run = lines.runs[SHORTEST - 1 :] == lines.runs[: 1 - SHORTEST]
    window_costs = np.convolve(costs, ones, "valid") + CHARACTERS_PER_PASSAGE
    # A passage reads badly if it opens with the end of something else.
    is_tail = (np.diff(lines.indents) < 0) | (np.diff(lines.rows) > 1) | (lines.lengths[:-1] < 3)
    window_costs *= np.where(is_tail[: len(is_run)], RAGGED_START_COST, 1)
    densities = np.convolve(utilities, ones, "valid") * is_run / window_costs
    heap = [
        (-densities[at], at) for at in np.argsort(-densities, kind="stable")[: 8 * most].tolist()
    ]
    bounds = lines.name_places.searchsorted(np.arange(lines.count + 1)).tolist()
    pairs, line_utilities, runs = lines.pairs.tolist(), utilities.tolist(), lines.runs.tolist()
    shown: set[int] = set()
    taken: set[int] = set()

    def utility_of(line: int) -> float:
        own = pairs[bounds[line] : bounds[line + 1]]
        novelty = sum([pair not in shown for pair in own]) / len(own) if own else 1
        return float(line_utilities[line] * novelty)

    while heap and most:
        stale, start = heappop(heap)
        stop = start + SHORTEST
        if not stale or not taken.isdisjoint(range(start, stop)):
            continue
        utility = sum(map(utility_of, range(start, stop)))
        density = utility / window_costs[start]
        if heap and -density > heap[0][0]:
            heappush(heap, (-density, start))
            continue
        if utility < LEAST_UTILITY:
            continue
        while stop - start < LONGEST:
            beside = (n for n in (stop, start - 1) if 0 <= n < lines.count and n not in taken)
            offers = [(utility_of(n) / costs[n], n) for n in beside if runs[n] == runs[start]]
            if not offers or max(offers)[0] < EXTENSION_SHARE * density:
                break
            line = max(offers)[1]
            utility += utility_of(line)
            start, stop = min(start, line), max(stop, line + 1)
        shown.update(pairs[bounds[start] : bounds[stop]])
        taken.update(range(start, stop))
        most -= 1
        yield slice(start, stop), utility
