"""Chooses the form of each candidate that fits, taking the most worth per token first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ctxmode.context.candidate import Candidate, Variant
from ctxmode.context.render import excerpt
from ctxmode.context.tokens import Tokenizer
from ctxmode_index.document import ELLIPSIS

GAP_TOKENS = 1
CHARACTERS_PER_TOKEN = 4.5  # orders the offers; what is taken is counted exactly
HEADING_GUESS = 16
MOST_CHARACTERS_PER_TOKEN = 8  # what is longer than the room by this is not even counted
MANY_LINES = 8
SMALLEST_OFFER = 4  # tokens

_Key = tuple[int, range | None]


@dataclass(eq=False)
class Placement:
    """An item in the making."""

    is_sketch: bool  # its lines go to any item that shows them in their place
    heading_tokens: int
    candidates: list[Candidate] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)  # never blank ones


@dataclass(slots=True)
class Bid:
    candidate: Candidate
    variants: list[
        Variant
    ]  # those that are fuller than the one it has, and not known to be too long
    heading_share: float = 1
    won: Variant | None = None
    density: float = 0  # worth per token, when it was last weighed


class Packed(NamedTuple):
    placements: list[Placement]
    bids: list[Bid]
    left_out: list[Candidate]


def pack(
    candidates: Sequence[Candidate],
    budget: int,
    tokenizer: Tokenizer,
    heading_tokens: Callable[[Candidate], int],
    withheld: Mapping[int, Collection[int]],
) -> Packed:
    """`withheld` has the rows of each file that only the cursor's own item may show."""
    packer = _Packer(budget, tokenizer, heading_tokens, withheld)
    # Those that would share a heading also share its cost, each by its worth.
    totals: dict[_Key, float] = defaultdict(float)
    for each in candidates:
        totals[each.file, each.focus] += each.variants[-1].utility
    bids = [
        Bid(each, list(each.variants), each.variants[-1].utility / totals[each.file, each.focus])
        for each in candidates
    ]
    for bid in bids:
        if bid.candidate.guarantee:
            packer.grant(bid)
    packer.auction(bids)
    packer.reunite()
    return Packed(
        [placement for placement in packer.placements.values() if placement.rows],
        bids,
        [bid.candidate for bid in bids if not bid.won and packer.is_unseen(bid.candidate)],
    )


class _Packer:
    def __init__(
        self,
        budget: int,
        tokenizer: Tokenizer,
        heading_tokens: Callable[[Candidate], int],
        withheld: Mapping[int, Collection[int]],
    ) -> None:
        self._room = budget
        self._tokenizer = tokenizer
        self._heading_tokens = heading_tokens
        self._withheld = withheld
        self._holders: dict[int, dict[int, Placement]] = defaultdict(dict)
        self.placements: dict[_Key, Placement] = {}

    def grant(self, bid: Bid) -> None:
        """Its shortest form if that fits at all, and fuller ones within its guarantee."""
        floor = max(0, self._room - bid.candidate.guarantee)
        if self._take(bid, 0, self._room):
            while bid.variants and self._take(bid, 0, self._room - floor):
                pass

    def auction(self, bids: list[Bid]) -> None:
        offers = [self._offer(bid, number) for number, bid in enumerate(bids) if bid.variants]
        heapify(offers)
        while offers and self._room >= SMALLEST_OFFER:
            _, number, variant = heappop(offers)
            bid = bids[number]
            if not self._take(bid, variant, self._room):
                del bid.variants[variant:]
            if bid.variants:
                heappush(offers, self._offer(bid, number))

    def reunite(self) -> None:
        """A sketch's lines go to the item that is about them, so that no function is in two."""
        focused = [(key, each) for key, each in self.placements.items() if key[1] and each.rows]
        for (file, focus), placement in sorted(focused, key=lambda each: not each[1].is_sketch):
            held = self._holders[file]
            inside = (row for row in held if focus and row in focus and held[row] is not placement)
            self._move({row for row in inside if held[row].is_sketch}, placement, held)

    def is_unseen(self, candidate: Candidate) -> bool:
        held = self._holders[candidate.file]
        return any(row not in held for row in self._wanted(candidate, candidate.variants[0]))

    def _offer(self, bid: Bid, number: int) -> tuple[float, int, int]:
        """The form that adds the most worth per token, as a key for the heap."""
        candidate = bid.candidate
        lines, held = candidate.document.lines, self._holders[candidate.file]
        has, fixed = (
            (bid.won.utility, 1.0) if bid.won else (0, 1 + HEADING_GUESS * bid.heading_share)
        )
        best, density = 0, 0.0
        for index, (rows, utility) in enumerate(bid.variants):
            size = sum([len(lines[row]) for row in rows if row not in held])
            if (gain := (utility - has) / (fixed + size / CHARACTERS_PER_TOKEN)) > density:
                best, density = index, gain
        bid.density = bid.density if bid.won else density
        return -density, number, best

    def _take(self, bid: Bid, index: int, room: int) -> bool:
        candidate, variant = bid.candidate, bid.variants[index]
        held, key = self._holders[candidate.file], (candidate.file, candidate.focus)
        placement = self.placements.get(key)
        wanted = self._wanted(candidate, variant)
        rows = new = {row for row in wanted if row not in held}
        if not candidate.is_sketch:
            rows = {row for row in wanted if row not in held or held[row].is_sketch}
        if rows:
            if (cost := self._cost(candidate.document.lines, new, room)) > room:
                return False
            placement = placement or Placement(candidate.is_sketch, self._heading_tokens(candidate))
            cost += _new_gaps(placement.rows, rows) * GAP_TOKENS
            cost += 0 if placement.rows else placement.heading_tokens - GAP_TOKENS
            if cost > room:
                return False
            self._room -= cost
            self._move(rows, placement, held)
            self.placements[key] = placement
        if placement and candidate not in placement.candidates:
            placement.candidates.append(candidate)
        bid.won = variant
        del bid.variants[: index + 1]
        return True

    def _wanted(self, candidate: Candidate, variant: Variant) -> list[int]:
        lines = candidate.document.lines
        withheld = () if candidate.source == "cursor" else self._withheld.get(candidate.file, ())
        return [row for row in variant.rows if row not in withheld and lines[row].strip()]

    def _cost(self, lines: list[str], rows: set[int], room: int) -> int:
        """Without its gaps. It is exact, unless it is plainly more than `room`."""
        if sum([len(lines[row]) for row in rows]) > room * MOST_CHARACTERS_PER_TOKEN:
            return room + 1
        if len(rows) < MANY_LINES:
            return sum([self._tokenizer.count_line(lines[row]) for row in rows])
        # This is quicker, and is often the very text that the item will be counted by.
        text = excerpt(lines, sorted(rows))
        return self._tokenizer.count_item(text) + 1 - text.count(f"\n{ELLIPSIS}\n") * GAP_TOKENS

    def _move(self, rows: set[int], placement: Placement, held: dict[int, Placement]) -> None:
        for row in rows:
            if holder := held.get(row):
                holder.rows.remove(row)
                self._room += 0 if holder.rows else holder.heading_tokens
            held[row] = placement
        placement.rows |= rows


def _new_gaps(old: set[int], added: set[int]) -> int:
    """How many more runs of rows there will be. A blank line parts two, which errs safely."""
    starts = sum([row - 1 not in added and row - 1 not in old for row in added])
    return starts - sum([row + 1 in old for row in added])
