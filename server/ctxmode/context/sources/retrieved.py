"""The chunks that a question is about."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ctxmode.context.candidate import Candidate, Variant, signature_rows
from ctxmode.context.rank.chunks import Chunks
from ctxmode.context.rank.network import network, relative
from ctxmode.context.source_filter import SourceFilter
from ctxmode_index.search import ChunkColumn

TOTAL_UTILITY = 3.0  # shared among a question's chunks
FUSION_SHARE = 0.03  # of that goes by the searches' own ranks, which hold for any kind of question
# The ranker learned where commits edit. A question may only ask where something is.
FUSION_FLOOR, FUSION_POWER = 0.1, 0.5
OPEN_BONUS = 1.5
LEAST_SHARE_OF_BEST = 0.003
HEADING_CHARACTERS, FEWEST_CHARACTERS, CHARACTERS_PER_TOKEN = 90, 4000, 5
SIGNATURE_SHARE = 0.02
UNCOMMENTED_SHARE = 0.95


def answers(
    chunks: Chunks, sources: SourceFilter, budget: int, subject: str
) -> Iterator[Candidate]:
    """`subject` names what was searched for, to complete each reason."""
    is_match = chunks.matches_words | chunks.matches_meaning
    if not is_match.any():
        return
    features = chunks.features
    logits = network("chunks").logits(features, chunks.count)
    # What matches nothing itself is offered only as the rest of a function that does.
    odds = np.exp(logits - logits.max()) * chunks.with_their_symbols(is_match)
    odds *= np.where(np.isin(chunks.files, sources.scoped.open_files), OPEN_BONUS, 1)
    odds *= (chunks.fused + FUSION_FLOOR) ** FUSION_POWER
    fused = chunks.fused**2
    utilities = TOTAL_UTILITY * (
        (1 - FUSION_SHARE) * odds / odds.sum() + FUSION_SHARE * fused / fused.sum()
    )
    scores = relative(utilities)
    # Reading a file is the slowest step, so little more is offered than can fit.
    sizes = chunks.table[:, ChunkColumn.SIZE] + HEADING_CHARACTERS
    best = np.argsort(-utilities / sizes, kind="stable")
    best = best[
        sizes[best].cumsum() - sizes[best] < FEWEST_CHARACTERS + budget * CHARACTERS_PER_TOKEN
    ]
    for at in best[scores[best] > LEAST_SHARE_OF_BEST].tolist():
        how = "is close in meaning to" if chunks.matches_meaning[at] else "goes with a match for"
        yield from passage(
            sources,
            int(chunks.files[at]),
            range(*chunks.table[at, [ChunkColumn.START, ChunkColumn.STOP]].tolist()),
            float(utilities[at]),
            f"{'matches' if chunks.matches_words[at] else how} {subject}",
            score=0.9 * float(scores[at]),
            features=partial(network("chunks").strongest, features, at),
        )


def passage(
    sources: SourceFilter,
    file: int,
    rows: Sequence[int],
    utility: float,
    reason: str,
    *,
    score: float,
    features: Callable[[], dict[str, float]] = dict,
) -> Iterator[Candidate]:
    """Some lines of a file, under the signature of the function that they are part of."""
    document = sources.scoped.searcher.document(file)
    rows = [row for row in rows if document.lines[row].strip()]
    if not rows:
        return iter(())
    symbol = document.subject_of(rows)
    functions = [s for s in document.lineage(symbol) if s.is_function and s.start <= rows[0]]
    signature = signature_rows(functions)
    variants = [Variant([*signature, *rows], utility)]
    focus = range(rows[0], rows[-1] + 1)
    if functions and rows[-1] < functions[-1].stop:
        symbol = functions[-1]
        focus = range(symbol.start, symbol.stop)
        if rows[0] < symbol.head - 1 < rows[-1]:
            code = [row for row in rows if row >= symbol.head]
            variants.insert(0, Variant(code, utility * UNCOMMENTED_SHARE))
    if signature:
        variants.insert(0, Variant(signature, utility * SIGNATURE_SHARE))
    found = Candidate(
        "retrieved", file, document, focus, symbol, variants, score, reason, 0, features
    )
    return sources.assign(found, rows)
