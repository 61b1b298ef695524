"""The signatures that the cursor's code needs, each under its owner's header."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from ctxmode.context.candidate import Candidate, Variant, signature_rows
from ctxmode.context.rank.cursor_context import CursorContext
from ctxmode.context.rank.network import best_of_group, chance, network
from ctxmode.context.rank.symbols import Symbols
from ctxmode.context.resolve.expressions import Chain, chains_in
from ctxmode.context.resolve.resolver import CONSTRUCTORS, Definitions
from ctxmode.context.source_filter import SourceFilter
from ctxmode_index.document import Document
from ctxmode_index.search import KINDS, Floats, Mask, SymbolColumn, name_term
from ctxmode_index.syntax.outline import NONE, TYPE_KINDS, Symbol

LEAST_CHANCE = 0.002
# The code in sight has to be understood too, whether or not its calls are about to be repeated.
IN_SIGHT_UTILITY = 0.018
RARE_NAME = 30  # chunks; a commoner word that is not called is likely just a variable
NAMESAKE_SHARE = 0.4  # of the likeliest one's chance, under which a namesake is not offered
CALL_GUARANTEE = 150
OUTER_CALL_UTILITY, MENTIONED_UTILITY = 0.5, 0.7
MOST_MENTIONS, MOST_OVERLOADS = 12, 4
FIRST_LINE_SHARE, DOC_GAIN, DETAIL_GAIN = 0.8, 1.04, 1.07
LONGEST_DETAIL = 16  # lines of a function's body, or of a type's fields

_CODE = re.compile(r"""[`'"‘]([\w.:]+)|\b(\w+(?:[_.]|::)[\w.:]+|\w+(?=\()|\w*[a-z][A-Z]\w*)""")
_REASONS = [
    ("of_receiver", "a member of the receiver's type"),
    ("in_sight", "named near the cursor"),
    ("imported", "imported by this file"),
    ("in_own_file", "used in this file"),
    ("is_new", "new, and not yet committed"),
    ("in_hits", "used by code like the cursor's"),
]


def chances_of(symbols: Symbols) -> Floats:
    """The ranker's estimates, overruled wherever the language itself says which one is meant."""
    features = symbols.features
    chances = chance(network("symbols").logits(features, symbols.count))
    _, of_name = np.unique(symbols.names, return_inverse=True)
    best_namesake = partial(best_of_group, groups=of_name)
    is_plain = ~features["has_owner"].astype(bool)
    in_scope = is_plain * (2.0 * features["is_imported"] + features["same_file"])
    certainty = np.where(is_plain, in_scope + 3 * features["in_qualifier"], features["of_receiver"])
    rivals = np.where(
        is_plain, best_namesake(certainty * is_plain), best_namesake(certainty * ~is_plain)
    )
    best = best_namesake(chances)
    chances = np.where(rivals > 0, best * (certainty == rivals), chances)
    return np.asarray(chances * (chances >= NAMESAKE_SHARE * best))


def likely(
    context: CursorContext,
    symbols: Symbols,
    chances: Floats,
    sources: SourceFilter,
    most: int,
    weight: float,
) -> Iterator[Candidate]:
    features, searcher = symbols.features, context.searcher
    heads = symbols.table[:, SymbolColumn.HEAD]
    chunks = searcher.chunks.firsts[symbols.files] + symbols.table[:, SymbolColumn.CHUNK]
    sight = context.cursor.in_sight
    is_shown = (features["same_file"] > 0) & (heads >= sight.start) & (heads < sight.stop)
    is_offered = sources.searchable("definition")[chunks] & ~(is_shown & ("cursor" not in sources))
    is_rare = features["popularity"] < np.log(RARE_NAME)
    is_needed = (features["called_in_sight"] | (features["in_sight"] & is_rare)) & ~features[
        "is_value"
    ]
    is_needed &= (chances > 0) & (features["imported_from_outside"] + features["same_file"] == 0)
    is_offered &= ~_is_ruled_out(context, symbols)
    utilities = is_offered * (
        chances + IN_SIGHT_UTILITY * is_needed / np.exp(features["close_namesakes"])
    )
    best = np.argsort(-utilities, kind="stable")[:most]
    for at in best[utilities[best] > LEAST_CHANCE].tolist():
        reason = next((text for feature, text in _REASONS if features[feature][at]), "related code")
        explain = partial(network("symbols").strongest, features, at)
        yield from offer(sources, symbols.numbers[at], utilities[at] * weight, reason, explain)


def of_open_calls(context: CursorContext, sources: SourceFilter) -> Iterator[Candidate]:
    """The innermost call's signature is guaranteed, and has an item to itself."""
    meanings = (meaning.definitions for _, meaning in context.calls)
    for depth, definitions in enumerate(filter(None, meanings)):
        for number in _in_order(definitions):
            if depth:
                yield from offer(sources, number, OUTER_CALL_UTILITY, "a call around the cursor")
            else:
                yield from offer(sources, number, 1.0, "the call at the cursor", is_called=True)


def mentioned(
    context: CursorContext, sources: SourceFilter, texts: Sequence[tuple[str, str]]
) -> Iterator[Candidate]:
    """What texts such as diagnostics name. Each comes with the reason to give."""
    for text, reason in texts:
        meanings = (
            context.resolver.meaning(chain).definitions for chain in _distinct(chains_in(text))
        )
        for definitions in islice(filter(None, meanings), MOST_MENTIONS):
            for number in _in_order(definitions):
                yield from offer(sources, number, MENTIONED_UTILITY, reason)


def code_in(message: str) -> str:
    """The words of a message that are quoted or are spelled as only code is."""
    return " ".join(map("".join, _CODE.findall(message)))


def offer(
    sources: SourceFilter,
    number: int,
    utility: float,
    reason: str,
    features: Callable[[], dict[str, float]] = dict,
    *,
    is_called: bool = False,
) -> Iterator[Candidate]:
    """One symbol of the snapshot: its signature, then its doc's first line, then its details."""
    file, index = sources.scoped.searcher.symbols.locate(number)
    document = sources.scoped.searcher.document(file)
    symbol, utility = document.outline.symbols[index], float(utility)
    signature = signature_rows([symbol])
    rows = [owner.head for owner in document.lineage(symbol) if owner.kind != "module"][:0:-1]
    rows += signature
    is_type = symbol.kind in TYPE_KINDS
    details = _members(document, index) if is_type else list(range(symbol.body, symbol.stop))
    if is_called and is_type:
        rows, details = [*rows, *details[: 2 * LONGEST_DETAIL]], []
    variants = [Variant(rows, utility)]
    if is_type and len(signature) > 2 and not is_called:
        variants.insert(0, Variant(rows[: 1 - len(signature)], utility * FIRST_LINE_SHARE))
    if symbol.doc != NONE:
        variants.append(Variant([*rows, symbol.doc], utility * DOC_GAIN))
    if len(details) <= LONGEST_DETAIL and any(len(document.lines[r].strip()) > 3 for r in details):
        variants.append(Variant([*variants[-1].rows, *details], utility * DETAIL_GAIN))
    focus = range(symbol.head, symbol.body) if is_called else None
    guarantee = CALL_GUARANTEE * is_called
    score = min(utility, 1.0)
    found = Candidate(
        "definition", file, document, focus, symbol, variants, score, reason, guarantee, features
    )
    return sources.assign(found, signature)


def _is_ruled_out(context: CursorContext, symbols: Symbols) -> Mask:
    """Those that the open calls have brought already, and those that a name here cannot mean."""
    bindings = context.resolver.bindings
    called = [name_term(name) for name, meaning in context.calls if meaning.is_certain]
    brought = [number for _, meaning in context.calls for number in meaning.definitions.symbols]
    renamed = [local for local, target in bindings.names.items() if local != target.name]
    is_taken = np.isin(symbols.names, [*map(name_term, [*renamed, *bindings.external])])
    is_taken &= ~symbols.features["has_owner"] & ~symbols.features["is_imported"]
    is_taken &= symbols.features["in_qualifier"] == 0
    return is_taken | np.isin(symbols.names, called) | np.isin(symbols.numbers, brought)


def _members(document: Document, index: int) -> list[int]:
    """What it takes to make one of a type: its constructors, or else its fields."""
    symbols = document.outline.symbols
    owner = symbols[index]
    members: list[Symbol] = []
    for symbol in islice(symbols, index + 1, None):
        if symbol.start >= owner.stop:
            break
        members += [symbol] * (symbol.parent == index)
    constructors = [m for m in members if m.name == owner.name or m.name in CONSTRUCTORS]
    return signature_rows(constructors or (m for m in members if m.kind == "field"))


def _in_order(definitions: Definitions) -> list[int]:
    numbers = definitions.where(definitions.table[:, SymbolColumn.KIND] != KINDS["impl"]).symbols
    return sorted(numbers.tolist())[:MOST_OVERLOADS]


def _distinct(chains: Iterator[Chain]) -> list[Chain]:
    return list(dict.fromkeys(islice(chains, 10 * MOST_MENTIONS)))
