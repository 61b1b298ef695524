"""Serves conversations: keeps them loaded and summarised, and puts one around a request's code."""

import logging
import threading
from collections.abc import Callable, Hashable, Sequence
from functools import partial

from cachetools import LRUCache, TTLCache

from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.conversation import summaries
from ctxmode.conversation.candidates import Offer, Offers, rule
from ctxmode.conversation.conversation import UNBEGUN, Conversation, Readable
from ctxmode.conversation.joining import Joiner
from ctxmode.conversation.label import AccessFilter, Label
from ctxmode.conversation.records import Summary
from ctxmode.conversation.redaction import redact_prose
from ctxmode.conversation.selection import Selection
from ctxmode.conversation.store import Address, Store
from ctxmode.conversation.tuning import Tuning
from ctxmode.engine.clock import now
from ctxmode.engine.summariser import Summariser
from ctxmode.engine.user_settings import ModelSettings, read_user_settings
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import Request
from ctxmode_index.errors import OperationError, UsageError
from ctxmode_index.store.database import UnwritableStoreError

log = logging.getLogger(__name__)

LOADED_CONVERSATIONS = 8
CACHED_ANSWERS, CACHE_SECONDS = 16, 30
OVERVIEWS_TO_TRY = 3  # while the newest is being written, an earlier one stands in
LINES_IN_SIGHT = 10  # on each side of the cursor
SUMMARY_TOKENS = 600


class Recall:
    def __init__(
        self, store: Store, roots: Callable[[], Sequence[str]], *, waits_for_summaries: bool
    ) -> None:
        self._store = store
        self._roots = roots
        self._waits = waits_for_summaries
        self.summariser = Summariser()
        self._loaded: LRUCache[Address, Conversation] = LRUCache(LOADED_CONVERSATIONS)
        self._loading = threading.Lock()
        self._answers: TTLCache[Hashable, tuple[Answer, list[Offer]]] = TTLCache(
            CACHED_ANSWERS, CACHE_SECONDS
        )

    def readable(self, address: Address | None, access: AccessFilter) -> Readable:
        conversation = UNBEGUN
        if address:
            with self._loading, self._store.reading(address) as rows:
                if rows:
                    conversation = self._loaded.get(address, UNBEGUN).caught_up(rows)
                self._loaded[address] = conversation
        return Readable(conversation, access, now())

    def context_version(self, address: Address, label: Label) -> int:
        """It is stored, so that it rises across processes. Only a change costs a write."""
        with self._store.reading(address) as rows:
            if rows and rows.head.last_label == label:
                return rows.head.version
        try:
            with self._store.writing(address) as rows:
                return rows.enter(label)
        except UnwritableStoreError as error:  # what is kept can still be served
            log.warning("%s", error)
            return 1 + (rows.head.version if rows else 0)

    def around(
        self,
        code: Callable[[Request], Answer],
        code_state: Hashable,
        request: Request,
        readable: Readable,
        rules: Sequence[str],
        snapshot: WorkspaceSnapshot,
    ) -> tuple[Answer, list[Offer], bool]:
        """The answer, the conversation's part in it, and whether it came from the cache.

        `code_state` holds all that `code` depends on, or is None if that cannot be told.
        """
        tuning = Tuning.of(read_user_settings().conversation, request.conversation)
        leaves = summaries.leaves_of(readable)
        overview = self._overview(readable, leaves)
        seen = readable.head[:2], readable.numbers.tobytes(), *readable.facts, *readable.superseded
        key = code_state, request, tuning, tuple(rules), seen, overview
        if cached := self._answers.get(key):
            return *cached, True

        def summary_around(number: int) -> Summary | None:
            leaf = next((each for each in leaves if number in each.messages), None)
            return self._store.summary(readable.head.id, leaf.digest) if leaf else None

        joiner, chosen = Joiner(request), []
        if request.mode != "reset":
            offers = Offers(readable, request.query, _in_sight(snapshot))
            selection = Selection(request, tuning, offers, joiner.cost)
            chosen = selection.choose(list(map(rule, rules)), overview, summary_around, joiner.room)
        answer = joiner.join(chosen, code)
        is_settled = not leaves or (overview and overview.last == leaves[-1].messages[-1])
        if code_state and is_settled:
            self._answers[key] = answer, chosen
        return answer, chosen, False

    def summarise(self, address: Address, access: AccessFilter, name: Hashable) -> None:
        """Brings the summaries of one scope up to date, ahead of the request that wants them."""
        self.summariser.ask_for(
            (address, name), lambda: self._write(self.readable(address, access))
        )

    def drop(self, address: Address) -> None:
        with self._loading:
            self._loaded.pop(address, None)
        self._answers.clear()

    def _overview(self, readable: Readable, leaves: list[summaries.Node]) -> Summary | None:
        for count in range(len(leaves), max(0, len(leaves) - OVERVIEWS_TO_TRY), -1):
            top = summaries.top_of(leaves[:count])
            if found := self._store.summary(readable.head.id, top.digest):
                return found
            if count == len(leaves) and self._waits:
                return summaries.write(top, readable, self._store, None, lambda: True)
            if count == len(leaves):
                self.summariser.ask_for(readable.head.id, partial(self._write, readable))
        return None

    def _write(self, readable: Readable) -> None:
        if leaves := summaries.leaves_of(readable):
            author = None
            try:
                author = _author(read_user_settings(self._roots()).model)
            except UsageError as error:
                log.warning("Summaries are extracted. %s", error)
            top = summaries.top_of(leaves)
            summaries.write(top, readable, self._store, author, partial(self._goes_on, readable))

    def _goes_on(self, readable: Readable) -> bool:
        """A model must not be sent what was said about a file that has been excluded meanwhile."""
        return self.summariser.is_running and readable.access.is_current()


def _author(settings: ModelSettings) -> Callable[[str], str | None] | None:
    if not settings.summaries:
        return None
    from ctxmode.engine.model import Model

    model: Model | None = Model(settings)

    def write(prompt: str) -> str | None:
        nonlocal model
        try:
            if model:
                parts = model.stream([{"role": "user", "content": prompt}], SUMMARY_TOKENS)
                return redact_prose("".join(part.text for part in parts), model.secrets)
        except OperationError as error:
            log.warning("Summaries are extracted for now. %s", error)
            model = None  # one time-out for the job, not one for each summary
        return None

    return write


def _in_sight(snapshot: WorkspaceSnapshot) -> str:
    if not (at := snapshot.cursor):
        return ""
    lines = at.document.lines[max(0, at.row - LINES_IN_SIGHT) : at.row + LINES_IN_SIGHT]
    return "\n".join([at.selected_text, *lines])
