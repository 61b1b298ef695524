"""A conversation at one moment, and the part of it that a request may read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ctxmode.conversation.access import AccessFilter
from ctxmode.conversation.label import Label
from ctxmode.conversation.prose import without
from ctxmode.conversation.records import Fact, Head, Message, TextSpan
from ctxmode.conversation.search import TextIndex
from ctxmode.conversation.store import StoredConversation


@dataclass(frozen=True, eq=False)
class Conversation:
    """A conversation's messages and facts at one moment, with their search index."""

    head: Head
    messages: Sequence[Message] = ()
    facts: Sequence[Fact] = ()
    index: TextIndex = field(default_factory=TextIndex)
    labels: Mapping[Label, int] = field(default_factory=dict)  # numbered in order
    label_numbers: NDArray[np.intp] = field(default_factory=lambda: np.zeros(0, np.intp))

    def caught_up(self, rows: StoredConversation) -> "Conversation":
        """Reads only the messages that are new, whichever process wrote them."""
        if rows.head.id != self.head.id:
            return UNBEGUN.caught_up(rows) if self.messages else self._with(rows)
        return self if rows.head.revision == self.head.revision else self._with(rows)

    def _with(self, rows: StoredConversation) -> "Conversation":
        new, labels = rows.messages(after=len(self.messages)), dict(self.labels)
        numbers = [labels.setdefault(message.label, len(labels)) for message in new]
        return Conversation(
            rows.head,
            [*self.messages, *new],
            rows.facts(),
            self.index.extended([message.text for message in new]),
            labels,
            np.append(self.label_numbers, np.array(numbers, np.intp)),
        )


UNBEGUN = Conversation(Head(0, 0, 0, 0, 0, None))


class Readable:
    """The part of a conversation that a request may read. Nothing wider is handed on."""

    def __init__(self, conversation: Conversation, access: AccessFilter, now: int) -> None:
        self._messages = conversation.messages
        self._labels = list(conversation.labels)
        self._label_numbers = conversation.label_numbers
        self.access = access
        self.head = conversation.head
        self.index = conversation.index
        admitted = np.array(access.admits(self._labels), bool)
        self.mask: NDArray[np.bool_] = admitted[conversation.label_numbers]
        self.numbers = np.flatnonzero(self.mask) + 1
        self.in_task = self.numbers[self.numbers > self.head.task_start]
        self.facts: list[Fact] = []
        self.superseded: list[Fact] = []
        self.outdated: dict[
            int, list[TextSpan]
        ] = {}  # the sentences that no longer hold, by message
        verdicts = access.admits([fact.label for fact in conversation.facts])
        self._sort_out(
            [
                fact
                for fact, is_admitted in zip(conversation.facts, verdicts, strict=True)
                if is_admitted or (fact.is_pinned and not fact.label.files)
            ],
            now,
        )

    def message(self, number: int) -> Message:
        assert self.mask[number - 1]
        return self._messages[number - 1]

    def labels_between(self, first: int, last: int) -> set[Label]:
        """Those of the messages that a summary of this stretch was made from."""
        stretch = slice(first - 1, last)
        used = np.bincount(self._label_numbers[stretch][self.mask[stretch]])
        return {self._labels[number] for number in np.flatnonzero(used).tolist()}

    def standing_text(self, number: int) -> str:
        """The message, less what was since superseded or forgotten, or has expired."""
        return without(self.message(number).text, self.outdated.get(number, ()))

    def _sort_out(self, facts: list[Fact], now: int) -> None:
        newer: dict[tuple[str, str], list[Fact]] = defaultdict(list)
        for fact in reversed(facts):
            # A remark made elsewhere supersedes this one only for those who may read both.
            rivals = [f for f in newer[fact.name] if not f.label.is_apart_from(fact.label)]
            if fact.standing == "current":
                newer[fact.name].append(fact)
            has_ended = fact.standing == "forgotten" or fact.has_expired(now)
            if not has_ended and fact.standing == "current" and (fact.is_pinned or not rivals):
                self.facts.append(fact)
            elif has_ended or not rivals or rivals[0].value != fact.value:  # not merely said again
                if not has_ended:
                    self.superseded.append(fact)
                if fact.message:
                    self.outdated.setdefault(fact.message, []).append((fact.start, fact.stop))
        self.facts.reverse()
        self.superseded.reverse()
