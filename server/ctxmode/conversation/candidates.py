"""The facts, messages and summaries that a request could be given, each with its score."""

import textwrap
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice

import numpy as np
from msgspec.structs import replace

from ctxmode.context.candidate import TextVariant
from ctxmode.conversation.conversation import Readable
from ctxmode.conversation.extraction import is_instruction
from ctxmode.conversation.label import Label
from ctxmode.conversation.priority import Salience, recency
from ctxmode.conversation.prose import entities, occurs, sentences
from ctxmode.conversation.records import Fact, Summary
from ctxmode.conversation.search import LONGEST_PROBE, Probe, relevance_of
from ctxmode.protocol.answer import TextItem, iso_time
from ctxmode.protocol.conversations import Role
from ctxmode_index.document import ELLIPSIS
from ctxmode_index.search import FileKey

MOST_HITS = 12
MOST_WEIGHED = 36  # messages whose sentences are looked at
MOST_SENTENCES_WEIGHED = 40
SHARE_OF_BEST = 0.5  # of the best hit's relevance, which any other must have
LEAST_RELEVANCE = 0.15
ENTITIES_IN_A_FACTUAL_TEXT = 3
SENTENCES_IN_AN_EXCERPT = 3
LONGEST_SENTENCE = 400  # characters
LONGEST_DETAILS = 500  # characters


def rule(text: str) -> TextVariant:
    item = TextItem("fact", text, 0, 1.0, "a rule in .ctxmode.toml", pinned=True)
    return TextVariant(item, "rule")


class ScoredMemories:
    """What is readable of a conversation, scored against one request."""

    def __init__(self, readable: Readable, query: str, in_sight: str) -> None:
        """Without a query, the code at the cursor says what is relevant."""
        self._readable = readable
        self._probe = Probe.of(query if query.strip() else in_sight)
        self._search = readable.index.relevance(self._probe, readable.mask)
        self._relevance = self._search.scores
        said_last = [readable.message(int(number)).text for number in readable.in_task[-1:]]
        self._words = "\n".join([query, in_sight, *said_last]).lower()
        self._named = {each.lower() for each in entities(query[:LONGEST_PROBE])}

    def facts(self, with_superseded: bool) -> list[TextVariant]:
        """The best first."""
        old = self._readable.superseded if with_superseded else []
        facts = [*self._readable.facts, *old]
        relevance = relevance_of(tuple(f"{fact.key} {fact.value}" for fact in facts), self._probe)
        variants = [
            (self._fact(fact, relevance[at], is_old=at >= len(self._readable.facts)), fact)
            for at, fact in enumerate(facts)
            if fact.is_pinned or fact.namespace != "glossary" or occurs(fact.key, self._words)
        ]
        variants.sort(key=lambda each: (-each[0].item.score, -each[1].priority, -each[1].id))
        return [variant for variant, _ in variants]

    def recent(self, count: int) -> list[TextVariant]:
        """The newest first."""
        numbers = self._readable.in_task[::-1][:count].tolist()
        return [self._message(n, self._relevance[n - 1], is_turn=True) for n in numbers]

    def found(self, shown: set[int]) -> list[TextVariant]:
        """The messages that bear on the question, the best first."""
        floor = max(LEAST_RELEVANCE, SHARE_OF_BEST * self._relevance.max(initial=0))
        rows = np.flatnonzero(self._relevance >= floor)[::-1]
        rows = rows[np.argsort(-self._relevance[rows], kind="stable")][: MOST_WEIGHED + len(shown)]
        numbers = [number for number in (rows + 1).tolist() if number not in shown][:MOST_WEIGHED]
        # Words that meet in one sentence say more than the same words spread over a message.
        parts = [_distinct_sentences(self._readable.standing_text(each)) for each in numbers]
        parts = [each[:MOST_SENTENCES_WEIGHED] for each in parts]
        scores = iter(self._search.of_sentences(list(chain(*parts))).tolist())
        peaks = [max(islice(scores, len(each)), default=0) for each in parts]
        best = max(peaks, default=0)
        relevance = {
            number: float(self._relevance[number - 1]) * ((1 + peak / best) / 2 if best else 1)
            for number, peak in zip(numbers, peaks, strict=True)
        }
        numbers = sorted(numbers, key=lambda number: -relevance[number])[:MOST_HITS]
        variants = {}
        for variant in (
            self._message(each, relevance[each], is_turn=False) for each in sorted(numbers)
        ):
            if variant.item.text.strip(f"{ELLIPSIS} \n"):
                variants[variant.item.text] = variant  # what was said twice is served once
        return sorted(variants.values(), key=lambda variant: -variant.item.score)

    def wordings(self, variant: TextVariant, *, whole: bool) -> Iterator[TextVariant]:
        """A message, then ever fewer of its sentences: those that matter most, or its first."""
        if whole:
            yield variant
        parts = _distinct_sentences(variant.item.text)
        scores = self._search.of_sentences(parts).tolist()
        best = sorted(range(len(parts)), key=lambda at: -scores[at])[:SENTENCES_IN_AN_EXCERPT]
        best = [at for at in best if scores[at] >= SHARE_OF_BEST * scores[best[0]]]
        for count in range(len(best), 0, -1):
            kept = [parts[at] for at in sorted(best[:count])]
            text = f" {ELLIPSIS} ".join(["", *kept, ""]).strip()
            item = replace(variant.item, text=text, reason=f"{variant.item.reason}; shortened")
            yield variant._replace(item=item, is_turn=False)

    def summaries(self, summary: Summary, reason: str) -> Iterator[TextVariant]:
        """Ever shorter wordings. Details that the question names go first, then the newest."""
        numbers = self._readable.in_task
        covered = numbers[(numbers >= summary.first) & (numbers <= summary.last)]
        relevance = float(self._relevance[covered - 1].max())
        salience = Salience(1, relevance, factuality=1)
        details, room = [], LONGEST_DETAILS
        named = [each for each in summary.details if each.lower() in self._named]
        for each in dict.fromkeys([*named, *summary.details[:-LONGEST_DETAILS:-1]]):
            if (room := room - len(each) - 2) < 0:
                break
            details.append(each)
        lines = summary.text.splitlines()
        texts = ["\n".join([*lines, f"Also mentioned: {', '.join(details)}"])] if details else []
        texts += ["\n".join(lines[at:]) for at in range(len(lines))]
        time = iso_time(self._readable.message(summary.last).time)
        for text in texts:
            span = summary.first, summary.last
            item = TextItem("summary", text, 0, salience.score, reason, time, messages=span)
            yield TextVariant(
                item, f"of {len(covered)} earlier messages", partial(self._files_between, *span)
            )

    def _fact(self, fact: Fact, relevance: float, *, is_old: bool) -> TextVariant:
        is_in_task = fact.task == self._readable.head.task
        salience = Salience(
            self._recency(fact.message) if fact.message else is_in_task,
            1 if fact.namespace == "glossary" else relevance,
            fact.namespace == "preference" or (fact.namespace == "goal" and is_in_task),
            factuality=1,
        )
        origin = f"said by the {fact.role}" if fact.role else "remembered"
        is_pinned = bool(fact.is_pinned) and not is_old
        item = TextItem(
            "fact",
            fact.value if fact.message else f"{fact.key}: {fact.value}",
            0,
            1.0 if is_pinned else salience.score,
            "an old value, since superseded" if is_old else "pinned" if is_pinned else origin,
            iso_time(fact.time),
            role=fact.role,
            messages=(fact.message, fact.message) if fact.message else None,
            namespace=fact.namespace,
            key=fact.key,
            pinned=is_pinned,
            superseded=is_old,
        )
        return TextVariant(
            item,
            fact.namespace + (", old and superseded" if is_old else ""),
            self._files_of(fact.label),
        )

    def _message(self, number: int, relevance: float, *, is_turn: bool) -> TextVariant:
        message = self._readable.message(number)
        text = message.text if is_turn else self._readable.standing_text(number)
        instruction, factuality = _character_of(text[:LONGEST_PROBE], message.role)
        salience = Salience(
            self._recency(number),
            float(relevance),
            instruction,
            factuality,
        )
        notes = {
            "earlier": not is_turn,
            "broke off": message.is_partial,
            "partly out of date": is_turn and number in self._readable.outdated,
        }
        item = TextItem(
            "history",
            text,
            0,
            salience.score,
            "one of the last messages" if is_turn else "an earlier message that bears on this",
            iso_time(message.time),
            role=message.role,
            messages=(number, number),
        )
        title = ", ".join([message.role, *(note for note, holds in notes.items() if holds)])
        return TextVariant(item, title, self._files_of(message.label), is_turn)

    def _files_of(self, label: Label) -> Callable[[], frozenset[FileKey]]:
        return partial(label.subjects, self._readable.access.roots)

    def _files_between(self, first: int, last: int) -> set[FileKey]:
        labels = self._readable.labels_between(first, last)
        return {key for label in labels for key in label.subjects(self._readable.access.roots)}

    def _recency(self, number: int) -> float:
        """Only messages in scope count, and an earlier task has no recency at all."""
        numbers = self._readable.in_task
        if number <= self._readable.head.task_start:
            return 0
        return recency(len(numbers) - int(numbers.searchsorted(number, "right")))


@lru_cache(maxsize=512)
def _character_of(text: str, role: Role) -> tuple[bool, float]:
    factuality = min(1, len(entities(text)) / ENTITIES_IN_A_FACTUAL_TEXT)
    return role == "user" and is_instruction(text), factuality


@lru_cache(maxsize=512)
def _distinct_sentences(text: str) -> tuple[str, ...]:
    """One with no end, such as a line of a log, counts as several."""
    parts = []
    for start, stop in sentences(text):
        sentence = text[start:stop].strip()
        is_long = len(sentence) > LONGEST_SENTENCE
        parts += textwrap.wrap(sentence, LONGEST_SENTENCE) if is_long else [sentence]
    return tuple(dict.fromkeys(parts))
