"""A conversation as a source of candidates, each under the quotas that it counts against."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import accumulate

from ctxmode.context.candidate import Quota, TextCandidate, TextVariant
from ctxmode.context.sources.base import SourceInput
from ctxmode.conversation.candidates import ScoredMemories, rule
from ctxmode.conversation.conversation import Readable
from ctxmode.conversation.records import Summary
from ctxmode.conversation.tuning import Tuning
from ctxmode_index.errors import UsageError

# Of the ceiling, what the last messages must leave to facts, summaries and older messages.
SHARE_BESIDE_THE_WINDOW = {"full": 0.125, "scoped": 0.5}
SHARE_FOR_FOUND = 0.4  # of the messages' share, which the window gives up if anything is found
ALWAYS_WHOLE = 60  # tokens
LINES_IN_SIGHT = 10  # on each side of the cursor


class ConversationSource:
    """Offers pins, facts, older messages, summaries and the last messages, in that order."""

    def __init__(
        self,
        readable: Readable,
        rules: Sequence[str],
        tuning: Tuning,
        overview: Summary | None,
        summary_around: Callable[[int], Summary | None],
    ) -> None:
        self._readable = readable
        self._rules = rules
        self._tuning = tuning
        self._overview = overview
        self._summary_around = summary_around

    @property
    def key(self) -> Hashable:
        """A cache key, with all that its candidates depend on beside their input."""
        readable = self._readable
        seen = readable.head[:2], readable.numbers.tobytes(), *readable.facts, *readable.superseded
        return seen, tuple(self._rules), self._tuning, self._overview

    def candidates(self, given: SourceInput) -> Iterator[TextCandidate]:
        request, tuning = given.request, self._tuning
        memories = ScoredMemories(self._readable, request.query, _in_sight(given))

        def cost(variant: TextVariant) -> int:
            return given.tokens_within(variant.block, given.budget)

        facts = []
        if "fact" in given.sources:
            facts = [*map(rule, self._rules), *memories.facts(tuning.superseded)]
        pins, facts = [f for f in facts if f.item.pinned], list(filter(self._is_wanted, facts))
        if (for_pins := sum(given.tokens_of(pin.block) for pin in pins)) > given.budget:
            raise UsageError(
                f"`budget` leaves {given.budget:,} tokens, and the pinned facts need {for_pins:,}. "
                "Give a larger budget, or unpin or forget some."
            )
        yield from (TextCandidate(partial(iter, [pin])) for pin in pins)

        # The shares are of what the pins leave.
        room, has_history = given.budget - for_pins, "history" in given.sources
        notes = Quota(int(tuning.summary_share * room))
        messages = Quota(int(tuning.message_share * room))
        ceiling = Quota(tuning.ceiling_in(request.mode))
        recent = memories.recent(tuning.window) if has_history else []
        costs = list(map(cost, recent))
        least = int(SHARE_BESIDE_THE_WINDOW[request.mode] * ceiling.tokens)
        beside = Quota(max(least, ceiling.tokens - min(messages.tokens, sum(costs))))

        for_facts = Quota(min(notes.tokens, beside.tokens // 2))
        for fact in facts:
            yield TextCandidate(partial(iter, [fact]), (for_facts, notes, beside, ceiling))

        on_facts = min(for_facts.tokens, sum(map(cost, facts)))
        share = int(SHARE_FOR_FOUND * messages.tokens) if recent else messages.tokens
        for_found = Quota(min(share, (beside.tokens - on_facts) * 2 // 3))
        # In mode `full` the window may pass the ceiling.
        window = (messages,) if request.mode == "full" else (messages, ceiling)
        certain = messages.tokens - for_found.tokens
        certain = min(certain, ceiling.tokens - beside.tokens) if ceiling in window else certain
        totals = zip(recent, accumulate(costs), strict=True)
        in_window = {_number(each) for each, total in totals if total <= certain}

        hits = list(filter(self._is_wanted, memories.found(in_window))) if has_history else []
        # A longer message is cut to what matters, so that the next best have room too.
        longest = max(ALWAYS_WHOLE, for_found.tokens // max(1, len(hits)))
        found = {
            _number(hit): TextCandidate(
                partial(memories.wordings, hit, whole=cost(hit) <= longest),
                (for_found, messages, beside, ceiling),
            )
            for hit in hits
        }
        yield from found.values()

        if self._overview and self._overview.first not in in_window and "summary" in given.sources:
            quotas, summaries = (notes, beside, ceiling), partial(self._summaries, memories)
            yield TextCandidate(partial(summaries, None), quotas)
            # Where a message that bears on the question had no room, its summary may have.
            for number, message in found.items():
                yield TextCandidate(partial(summaries, number), quotas, only_without=message)

        # One long paste must not empty the window: it is cut, and those before it can follow.
        if recent:
            yield TextCandidate(partial(memories.wordings, recent[0], whole=True), window)
        later = None
        for each in recent[1:]:
            yield (later := TextCandidate(partial(iter, [each]), window, only_with=later))

    def _summaries(self, memories: ScoredMemories, around: int | None) -> Iterator[TextVariant]:
        summary, reason = self._overview, "the conversation so far"
        if around is not None:
            summary, reason = self._summary_around(around), "covers a message that bears on this"
        if summary and (around is None or summary != self._overview):
            yield from filter(self._is_wanted, memories.summaries(summary, reason))

    def _is_wanted(self, variant: TextVariant) -> bool:
        item = variant.item
        return not item.pinned and (item.superseded or item.score >= self._tuning.threshold)


def _number(message: TextVariant) -> int:
    assert message.item.messages
    return message.item.messages[0]


def _in_sight(given: SourceInput) -> str:
    if not (at := given.scoped.cursor):
        return ""
    lines = at.document.lines[max(0, at.row - LINES_IN_SIGHT) : at.row + LINES_IN_SIGHT]
    return "\n".join([at.selected_text, *lines])
