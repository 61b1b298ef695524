"""What the code at the cursor is likely to need, worked out once for each word that is typed.

A half-typed word is no evidence of anything but itself. So the rankers see the world as it would
be without it, which stays the same from one letter to the next.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Candidate, offers_for
from ctxmode.context.rank.cursor_context import CursorContext
from ctxmode.context.rank.lines import Lines, lines_near
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.source_filter import SourceFilter
from ctxmode.context.sources import definitions, usages
from ctxmode.context.sources.completions import completions
from ctxmode.protocol.request import Request, Source
from ctxmode_index.search.sparse import Floats, SparseVector

TOKENS_PER_SIGNATURE, TOKENS_PER_PASSAGE = 24, 80
MOST_DIAGNOSTICS = 5
LONGEST_HINT = 2000  # characters


class Expected(NamedTuple):
    symbols: Symbols
    chances: Floats
    by_name: SparseVector  # each name's best chance


class _Ask(NamedTuple):
    scope: ResolvedScope
    sources: frozenset[Source]
    messages: tuple[str, ...]
    budget: int
    weight: float


class Prediction(NamedTuple):
    context: CursorContext
    source_filter: SourceFilter
    expected: Expected
    candidates: list[Candidate]


def predicted(
    request: Request,
    scope: ResolvedScope,
    snapshot: WorkspaceSnapshot,
    source_filter: SourceFilter,
    weight: float,
) -> Iterator[Candidate]:
    cursor, settled = snapshot.cursor, snapshot.without_the_typed_word()
    assert cursor
    nearest = sorted(request.diagnostics, key=lambda each: abs(each.range.start.line - cursor.row))
    messages = tuple(each.message[:LONGEST_HINT] for each in nearest[:MOST_DIAGNOSTICS])
    ask = _Ask(scope, source_filter.sources, messages, request.budget.limit, weight)
    files = (
        *settled.readers,
        *settled.changes.items(),
        *settled.unsaved.items(),
        *settled.open_files,
    )
    key = ask, settled.cursor, files
    prediction = snapshot.caches.predictions.get(key, lambda: _predict(ask, settled))

    context, (symbols, chances, _) = prediction.context, prediction.expected
    finishing = completions(
        context, symbols, chances, prediction.source_filter, cursor.typed_word, weight
    )
    for candidate in [*prediction.candidates, *finishing]:
        if (
            candidate.file == context.scoped.cursor_file
            and source_filter.scoped.cursor_file is not None
        ):
            yield replace(
                candidate, file=source_filter.scoped.cursor_file, document=cursor.document
            )
        else:
            yield candidate


def expected_at(context: CursorContext) -> Expected:
    symbols = Symbols(context, Lines(context, *lines_near(context)))
    chances = definitions.chances_of(symbols)
    return Expected(symbols, chances, SparseVector.of(symbols.names, chances, np.maximum))


def _predict(ask: _Ask, snapshot: WorkspaceSnapshot) -> Prediction:
    assert snapshot.cursor
    source_filter = SourceFilter(ScopedSnapshot(snapshot, ask.scope), ask.sources)
    context = CursorContext(
        source_filter.scoped,
        snapshot.cursor,
        source_filter.searchable("retrieved", "usage"),
        " ".join(ask.messages),
    )
    texts = [(definitions.code_in(message), "named by a diagnostic") for message in ask.messages]
    texts.append((snapshot.cursor.selected_text[:LONGEST_HINT], "named in the selection"))
    symbols, chances, by_name = expected = expected_at(context)
    lines = Lines(context, *lines_near(context), usages.call_sites(context, by_name))
    signatures, passages = (
        offers_for(ask.budget, n) for n in (TOKENS_PER_SIGNATURE, TOKENS_PER_PASSAGE)
    )
    candidates = [
        *definitions.of_open_calls(context, source_filter),
        *definitions.mentioned(context, source_filter, texts),
        *definitions.likely(context, symbols, chances, source_filter, signatures, ask.weight),
        *usages.passages(context, lines, by_name, source_filter, passages, ask.weight),
    ]
    return Prediction(context, source_filter, expected, candidates)
