"""The definitions that a half-typed name may become."""

import re
from collections.abc import Iterator

import numpy as np

from ctxmode.context.candidate import Candidate
from ctxmode.context.claims import Claims
from ctxmode.context.rank.scene import Scene
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.sources.definitions import offer
from ctxmode_index.search.snapshot import Mask, Numbers
from ctxmode_index.search.tables import PREFIX_LENGTH, SymbolColumn, Table, prefix_term
from ctxmode_index.search.tally import Floats
from ctxmode_index.syntax.terms import part_terms

MOST_READ, MOST_OFFERED = 12, 5
TELLING_LENGTH = 5  # letters, from which a word is looked for beyond the ranker's candidates
UNRANKED_CHANCE = 1e-4
OTHER_CHANCE = 0.3  # that the word becomes something else, for two letters; it falls with each more

_LAST_PART = re.compile(r"(?:[A-Z]+|[A-Z]?[a-z\d]*)$")


def completions(
    scene: Scene, symbols: Symbols, chances: Floats, claims: Claims, word: str, weight: float
) -> Iterator[Candidate]:
    if len(word) < PREFIX_LENGTH:
        return
    places = np.flatnonzero(
        (symbols.table[:, SymbolColumn.PREFIX] == prefix_term(word)) & (chances > 0)
    )
    places = places[_has_finished_parts(symbols.table[places], word)]
    places = places[np.argsort(-chances[places], kind="stable")[:MOST_READ]]
    odds = dict(zip(symbols.numbers[places].tolist(), chances[places].tolist(), strict=True))
    if len(word) >= TELLING_LENGTH:
        unranked = np.setdiff1d(_anywhere(scene, word), symbols.numbers, assume_unique=True)
        odds |= dict.fromkeys(unranked[:MOST_READ].tolist(), UNRANKED_CHANCE)

    fitting = []
    for number, chance in odds.items():
        file, place = scene.snapshot.symbols.locate(number)
        if scene.snapshot.document(file).outline.symbols[place].name.startswith(word):
            fitting.append((number, chance))
    total = sum(chance for _, chance in fitting) + OTHER_CHANCE * 4.0 ** (
        PREFIX_LENGTH - min(len(word), 20)
    )
    for number, chance in fitting[:MOST_OFFERED]:
        yield from offer(claims, number, weight * chance / total, "starts as typed")


def _anywhere(scene: Scene, word: str) -> Numbers:
    snapshot = scene.snapshot
    numbers = snapshot.definitions.matches(np.array([prefix_term(word)], np.uint32)).rows
    table = snapshot.symbol_table(numbers)
    kept = _has_finished_parts(table, word) & (table[:, SymbolColumn.IS_LOCAL] == 0)
    kept &= scene.is_of_family[snapshot.symbols.files_of(numbers)]
    return snapshot.in_order(snapshot.symbols, numbers[kept])


def _has_finished_parts(table: Table, word: str) -> Mask:
    """The tables hold no spellings, but all the parts of the word before its last are known."""
    finished = part_terms(_LAST_PART.sub("", word))[:4]
    return np.asarray((table[:, SymbolColumn.PARTS][:, : len(finished)] == finished).all(axis=1))
