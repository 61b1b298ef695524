"""Spends the conversation's part of the budget."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, chain

from ctxmode.conversation.candidates import Offer, Offers
from ctxmode.conversation.records import Summary
from ctxmode.conversation.tuning import Tuning
from ctxmode.protocol.request import Request, Source
from ctxmode_index.errors import UsageError

# Of the ceiling, what the last messages must leave to facts, summaries and older messages.
SHARE_BESIDE_THE_WINDOW = {"full": 0.125, "scoped": 0.5}
SHARE_FOR_FOUND = 0.4  # of the messages' share, which the window gives up if anything is found
ALWAYS_WHOLE = 60  # tokens
MOST_NEARBY_SUMMARIES = 2
SMALLEST_BLOCK = 10  # tokens
_SOURCES: tuple[Source, ...] = ("fact", "summary", "history")


class Selection:
    """Pins come off the top, and the shares are of what they leave."""

    def __init__(
        self, request: Request, tuning: Tuning, offers: Offers, cost: Callable[[Offer], int]
    ) -> None:
        self._request = request
        self._tuning = tuning
        self._offers = offers
        self._cost = cost
        self._taken: list[Offer] = []

    def choose(
        self,
        rules: Sequence[Offer],
        overview: Summary | None,
        summary_around: Callable[[int], Summary | None],
        room: int,
    ) -> list[Offer]:
        """In the order of the text."""
        tuning, omit, mode = self._tuning, self._request.omit, self._request.mode
        facts = [] if "fact" in omit else [*rules, *self._offers.facts(tuning.superseded)]
        room -= self._take_pins(facts, room)
        for_notes, for_messages = int(tuning.summary_share * room), int(tuning.message_share * room)
        recent = [] if "history" in omit else self._offers.recent(tuning.window)
        ceiling = tuning.ceiling_in(mode)
        beside = max(
            ceiling - min(for_messages, sum(map(self._cost, recent))),
            int(SHARE_BESIDE_THE_WINDOW[mode] * ceiling),
        )

        def window_room(spent_beside: int, on_found: int) -> int:
            left = for_messages - on_found
            return left if mode == "full" else min(left, ceiling - spent_beside)

        wanted = ([offer] for offer in facts if self._is_wanted(offer))
        on_facts = self._take(wanted, min(for_notes, beside // 2))

        for_found = int(SHARE_FOR_FOUND * for_messages) if recent else for_messages
        for_found = min(for_found, (beside - on_facts) * 2 // 3)
        sure_to_fit = self._fitting(recent, window_room(beside, for_found))
        found = [] if "history" in omit else self._offers.found(sure_to_fit)
        found = list(filter(self._is_wanted, found))
        fair_share = for_found // max(1, len(found))
        on_found = self._take((self._forms(offer, fair_share) for offer in found), for_found)

        on_summaries = 0
        if overview and overview.first not in sure_to_fit and "summary" not in omit:
            # Where a message that bears on the question had no room, its summary may have.
            taken = set(map(_number, self._taken))
            unseen = [number for number in map(_number, found) if number not in taken]
            nearby = map(summary_around, unseen[:MOST_NEARBY_SUMMARIES])
            left = min(for_notes, beside - on_found) - on_facts
            on_summaries = self._take_summaries(overview, nearby, left)

        self._take_window(recent, window_room(on_facts + on_found + on_summaries, on_found))
        return sorted(self._taken, key=_position)

    def _take_pins(self, facts: list[Offer], room: int) -> int:
        self._taken += [offer for offer in facts if offer.item.pinned]
        if (needed := sum(map(self._cost, self._taken))) > room:
            raise UsageError(
                f"`budget` leaves {room:,} tokens, and the pinned facts need {needed:,}. "
                "Give a larger budget, or unpin or forget some."
            )
        return needed

    def _take_summaries(
        self, overview: Summary, nearby: Iterable[Summary | None], room: int
    ) -> int:
        reasons = {overview: "the conversation so far"}
        for summary in filter(None, nearby):
            reasons.setdefault(summary, "covers a message that bears on this")
        forms = (self._offers.summaries(*each) for each in reasons.items())
        return self._take((filter(self._is_wanted, each) for each in forms), room)

    def _take_window(self, recent: list[Offer], room: int) -> None:
        """Whole messages, the newest first. One that was also found gives its room back."""
        for offer in recent:
            twin = next((each for each in self._taken if _number(each) == _number(offer)), None)
            extra = self._cost(offer) - (self._cost(twin) if twin else 0)
            if extra <= room:
                self._taken = [*(each for each in self._taken if each is not twin), offer]
                room -= extra
            elif offer is not recent[0]:
                break
            elif not twin:  # one long paste must not empty the window
                room -= self._take([self._offers.excerpts(offer)], room)

    def _forms(self, offer: Offer, fair_share: int) -> Iterable[Offer]:
        """A longer message is cut to what matters, so that the next best have room too."""
        whole = [offer] if self._cost(offer) <= max(ALWAYS_WHOLE, fair_share) else []
        return chain(whole, self._offers.excerpts(offer))

    def _take(self, choices: Iterable[Iterable[Offer]], room: int) -> int:
        """The first form of each that fits. Gives the tokens spent."""
        spent = 0
        for forms in choices:
            if room - spent < SMALLEST_BLOCK:
                break
            if offer := next((each for each in forms if spent + self._cost(each) <= room), None):
                self._taken.append(offer)
                spent += self._cost(offer)
        return spent

    def _fitting(self, offers: list[Offer], room: int) -> set[int]:
        totals = accumulate(map(self._cost, offers))
        return {_number(each) for each, total in zip(offers, totals, strict=True) if total <= room}

    def _is_wanted(self, offer: Offer) -> bool:
        item = offer.item
        return not item.pinned and (item.superseded or item.score >= self._tuning.threshold)


def _number(offer: Offer) -> int:
    item = offer.item
    return item.messages[0] if item.messages and item.source == "history" else 0


def _position(offer: Offer) -> tuple[object, ...]:
    """What changes least comes first, which keeps a prompt's prefix the same for longest."""
    item = offer.item
    return _SOURCES.index(item.source), not item.pinned, item.messages or (0, 0), item.key or ""
