"""What the code at the cursor is likely to need, worked out once for each word that is typed.

A half-typed word is no evidence of anything but itself. So the rankers see the world as it would
be without it, which stays the same from one letter to the next.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from ctxmode.context.candidate import Candidate, offers_for
from ctxmode.context.claims import Claims
from ctxmode.context.rank.lines import Lines, lines_near
from ctxmode.context.rank.scene import Scene
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.request import Request, Source
from ctxmode.context.scope import Boundary
from ctxmode.context.sources import definitions, usages
from ctxmode.context.sources.completions import completions
from ctxmode.context.view import View
from ctxmode.context.world import World
from ctxmode_index.search.tally import Floats, Tally

TOKENS_PER_SIGNATURE, TOKENS_PER_PASSAGE = 24, 80
MOST_DIAGNOSTICS = 5
LONGEST_HINT = 2000  # characters


class Expected(NamedTuple):
    symbols: Symbols
    chances: Floats
    by_name: Tally  # each name's best chance


class _Ask(NamedTuple):
    boundary: Boundary
    sources: frozenset[Source]
    messages: tuple[str, ...]
    budget: int
    weight: float


class _Prediction(NamedTuple):
    scene: Scene
    claims: Claims
    expected: Expected
    candidates: list[Candidate]


_remembered: LRUCache[object, _Prediction] = LRUCache(2)


def predicted(
    request: Request, boundary: Boundary, world: World, claims: Claims, weight: float
) -> Iterator[Candidate]:
    cursor, settled = world.cursor, world.without_the_typed_word()
    assert cursor
    nearest = sorted(request.diagnostics, key=lambda each: abs(each.range.start.line - cursor.row))
    messages = tuple(each.message[:LONGEST_HINT] for each in nearest[:MOST_DIAGNOSTICS])
    ask = _Ask(boundary, claims.sources, messages, request.budget.limit, weight)
    files = *settled.parts, *settled.changes.items(), *settled.unsaved.items(), *settled.open_files
    key = ask, settled.cursor, files
    if (prediction := _remembered.get(key)) is None:
        prediction = _remembered[key] = _predict(ask, settled)

    scene, (symbols, chances, _) = prediction.scene, prediction.expected
    finishing = completions(scene, symbols, chances, prediction.claims, cursor.typed_word, weight)
    for candidate in [*prediction.candidates, *finishing]:
        if candidate.file == scene.view.cursor_file and claims.view.cursor_file is not None:
            yield replace(candidate, file=claims.view.cursor_file, document=cursor.document)
        else:
            yield candidate


def expected_at(scene: Scene) -> Expected:
    symbols = Symbols(scene, Lines(scene, *lines_near(scene)))
    chances = definitions.chances_of(symbols)
    return Expected(symbols, chances, Tally.of(symbols.names, chances, np.maximum))


def _predict(ask: _Ask, world: World) -> _Prediction:
    assert world.cursor
    claims = Claims(View(world, ask.boundary), ask.sources)
    scene = Scene(
        claims.view, world.cursor, claims.searchable("retrieved", "usage"), " ".join(ask.messages)
    )
    texts = [(definitions.code_in(message), "named by a diagnostic") for message in ask.messages]
    texts.append((world.cursor.selected_text[:LONGEST_HINT], "named in the selection"))
    symbols, chances, by_name = expected = expected_at(scene)
    lines = Lines(scene, *lines_near(scene), usages.call_sites(scene, by_name))
    signatures, passages = (
        offers_for(ask.budget, n) for n in (TOKENS_PER_SIGNATURE, TOKENS_PER_PASSAGE)
    )
    candidates = [
        *definitions.of_open_calls(scene, claims),
        *definitions.mentioned(scene, claims, texts),
        *definitions.likely(scene, symbols, chances, claims, signatures, ask.weight),
        *usages.passages(scene, lines, by_name, claims, passages, ask.weight),
    ]
    return _Prediction(scene, claims, expected, candidates)
