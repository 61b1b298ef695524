"""Tells how each candidate fared with the packer: those that were taken, then the near misses."""

from ctxmode.context.pack import Bid, Packed
from ctxmode.context.tokens import Tokenizer
from ctxmode.protocol.answer import Weighing

NEAR_MISSES = 20


def explanation(packed: Packed, tokenizer: Tokenizer) -> list[Weighing]:
    left_out = set(packed.left_out)
    taken = sorted((bid for bid in packed.bids if bid.won), key=lambda bid: -bid.candidate.score)
    missed = sorted((b for b in packed.bids if b.candidate in left_out), key=lambda b: -b.density)
    # The last few get in by being small enough for what room is left, and say little of the bar.
    densities = sorted(bid.density for bid in taken if not bid.candidate.guarantee)
    bar = densities[len(densities) // 10] if densities else 0
    return [_weighing(bid, bar, tokenizer) for bid in [*taken, *missed[:NEAR_MISSES]]]


def _weighing(bid: Bid, bar: float, tokenizer: Tokenizer) -> Weighing:
    candidate = bid.candidate
    variant, lines = bid.won or candidate.variants[0], candidate.document.lines
    if bid.won:
        way = "by guarantee" if candidate.guarantee else f"at {_per_thousand(bid.density)}"
        outcome = f"taken {way}" + (", shortened" if variant is not candidate.variants[-1] else "")
    elif bid.density < bar:
        outcome = f"outbid: {_per_thousand(bid.density)}, where {bar * 1000:.2g} was needed"
    else:
        outcome = "too long for the room that was left"
    return Weighing(
        source=candidate.source,
        path=candidate.document.path,
        line=candidate.symbol.head if candidate.symbol else min(variant.rows, default=0),
        symbol=candidate.symbol.qualified_name if candidate.symbol else None,
        score=round(candidate.score, 4),
        tokens=sum(tokenizer.count_line(lines[row]) for row in variant.rows),
        outcome=f"{outcome}; {candidate.reason}",
        signals=candidate.features(),
    )


def _per_thousand(density: float) -> str:
    return f"a worth of {density * 1000:.2g} per 1,000 tokens"
