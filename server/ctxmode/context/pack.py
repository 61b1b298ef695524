"""Chooses the form of each candidate that fits, taking the most worth per token first."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ctxmode.context.candidate import Candidate, Form
from ctxmode.context.tokens import Tokenizer

GAP_TOKENS = 1
CHARACTERS_PER_TOKEN = 4.5  # orders the offers; what is taken is counted exactly
HEADING_GUESS = 16
SMALLEST_OFFER = 4  # tokens


@dataclass(eq=False)
class Placement:
    """An item in the making."""

    candidates: list[Candidate]
    heading_tokens: int
    rows: set[int] = field(default_factory=set)  # never blank ones


class Packed(NamedTuple):
    placements: list[Placement]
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
    bids = [_Bid(candidate, list(candidate.forms)) for candidate in candidates]
    for bid in bids:
        if bid.candidate.guarantee:
            packer.grant(bid, int(bid.candidate.guarantee * budget))
    packer.auction(bids)
    return Packed(
        [placement for placement in packer.placements.values() if placement.rows],
        [bid.candidate for bid in bids if not bid.worth and packer.is_unseen(bid.candidate)],
    )


@dataclass(slots=True)
class _Bid:
    candidate: Candidate
    forms: list[Form]  # those that are fuller than the one it has, and not known to be too long
    worth: float = 0


class _Packer:
    def __init__(
        self,
        budget: int,
        tokenizer: Tokenizer,
        heading_tokens: Callable[[Candidate], int],
        withheld: Mapping[int, Collection[int]],
    ) -> None:
        self._room = budget
        self._count_line = tokenizer.count_line
        self._heading_tokens = heading_tokens
        self._withheld = withheld
        self._holders: dict[int, dict[int, Placement]] = defaultdict(dict)
        self.placements: dict[tuple[int, range, str], Placement] = {}

    def grant(self, bid: _Bid, allowance: int) -> None:
        """Its shortest form if that fits at all, and fuller ones within the allowance."""
        floor = self._room - allowance
        if bid.forms and self._take(bid, 0, self._room):
            while bid.forms and self._take(bid, 0, self._room - floor):
                pass

    def auction(self, bids: list[_Bid]) -> None:
        offers = [self._offer(bid, number) for number, bid in enumerate(bids) if bid.forms]
        heapify(offers)
        while offers and self._room >= SMALLEST_OFFER:
            _, number, form = heappop(offers)
            bid = bids[number]
            if not self._take(bid, form, self._room):
                del bid.forms[form:]
            if bid.forms:
                heappush(offers, self._offer(bid, number))

    def is_unseen(self, candidate: Candidate) -> bool:
        rows = self._wanted(candidate, candidate.forms[0])
        return any(row not in self._holders[candidate.file] for row in rows)

    def _offer(self, bid: _Bid, number: int) -> tuple[float, int, int]:
        """The form that adds the most worth per token, as a key for the heap."""
        candidate = bid.candidate
        lines, held = candidate.document.lines, self._holders[candidate.file]
        heading = 1 if _key(candidate) in self.placements else HEADING_GUESS
        offers = []
        for index, form in enumerate(bid.forms):
            size = sum([len(lines[row]) for row in form.rows if row not in held])
            tokens = heading + size / CHARACTERS_PER_TOKEN
            offers.append(((bid.worth - form.worth) / tokens, number, index))
        return min(offers)

    def _take(self, bid: _Bid, index: int, room: int) -> bool:
        candidate, form = bid.candidate, bid.forms[index]
        held = self._holders[candidate.file]
        placement = self.placements.get(_key(candidate))
        rows = self._wanted(candidate, form)
        new = [row for row in rows if row not in held]
        if not candidate.gives_way:
            rows = [r for r in rows if r not in held or held[r].candidates[0].gives_way]
        else:
            rows = new
        if rows:
            if (cost := self._cost(candidate, new, room)) > room:
                return False
            if not placement:
                placement = Placement([], self._heading_tokens(candidate))
            cost += 0 if placement.rows else placement.heading_tokens
            cost += GAP_TOKENS * (_gaps(placement.rows.union(rows)) - _gaps(placement.rows))
            if cost > room:
                return False
            self._room -= cost
            self._move(rows, placement, held)
            self.placements[_key(candidate)] = placement
        if placement and candidate not in placement.candidates:
            placement.candidates.append(candidate)
        bid.worth = form.worth
        del bid.forms[: index + 1]
        return True

    def _wanted(self, candidate: Candidate, form: Form) -> list[int]:
        lines = candidate.document.lines
        withheld = () if candidate.source == "cursor" else self._withheld.get(candidate.file, ())
        return [row for row in form.rows if row not in withheld and lines[row].strip()]

    def _cost(self, candidate: Candidate, rows: list[int], room: int) -> int:
        """Exact up to `room`, and beyond it only known to be more."""
        lines, cost = candidate.document.lines, 0
        for row in set(rows):
            cost += self._count_line(lines[row])
            if cost > room:
                break
        return cost

    def _move(self, rows: list[int], placement: Placement, held: dict[int, Placement]) -> None:
        for row in rows:
            if (holder := held.get(row)) and holder is not placement:
                holder.rows.remove(row)
                self._room += 0 if holder.rows else holder.heading_tokens
            held[row] = placement
        placement.rows.update(rows)


def _key(candidate: Candidate) -> tuple[int, range, str]:
    return candidate.file, candidate.focus, candidate.source


def _gaps(rows: set[int]) -> int:
    """Blank lines count too, which errs on the safe side."""
    return max(0, sum([row + 1 not in rows for row in rows]) - 1)
