"""Keeps conversations loaded, and their summaries up to date."""

import logging
import threading
from collections.abc import Callable, Hashable
from functools import partial

from ctxmode.conversation import summaries
from ctxmode.conversation.conversation import UNBEGUN, Conversation, Readable
from ctxmode.conversation.records import Summary
from ctxmode.conversation.store import Address, Store
from ctxmode.conversation.summariser import Summariser
from ctxmode.redaction import redact_prose
from ctxmode.settings.user import ModelSettings, read_user_settings
from ctxmode_index.caching import Memo
from ctxmode_index.errors import OperationError, UsageError

log = logging.getLogger(__name__)

LOADED_CONVERSATIONS = 8
OVERVIEWS_TO_TRY = 3  # while the newest is being written, an earlier one stands in
SUMMARY_TOKENS = 600


class Recall:
    """The store's conversations as requests read them: in memory, searchable and summarised."""

    def __init__(self, store: Store, *, waits_for_summaries: bool) -> None:
        self._store = store
        self._waits = waits_for_summaries
        self._loaded: Memo[Conversation] = Memo(LOADED_CONVERSATIONS)
        self._loading = threading.Lock()
        self.summariser = Summariser()

    def load(self, address: Address) -> Conversation:
        with self._loading, self._store.reading(address) as stored:
            known = self._loaded.find(address) or UNBEGUN
            self._loaded.put(
                address, conversation := known.caught_up(stored) if stored else UNBEGUN
            )
            return conversation

    def drop(self, address: Address) -> None:
        with self._loading:
            self._loaded.pop(address)

    def summarise(self, name: Hashable, readable: Callable[[], Readable]) -> None:
        """Brings the summaries of one scope up to date, ahead of the request that wants them."""
        self.summariser.ask_for(name, lambda: self._write(readable()))

    def overview(self, readable: Readable, leaves: list[summaries.Node]) -> Summary | None:
        for count in range(len(leaves), max(0, len(leaves) - OVERVIEWS_TO_TRY), -1):
            top = summaries.top_of(leaves[:count])
            if found := self._store.summary(readable.head.id, top.digest):
                return found
            if count == len(leaves) and self._waits:
                return summaries.write(top, readable, self._store, None, lambda: True)
            if count == len(leaves):
                self.summarise(readable.head.id, lambda: readable)
        return None

    def summary_around(
        self, readable: Readable, leaves: list[summaries.Node], number: int
    ) -> Summary | None:
        leaf = next((each for each in leaves if number in each.messages), None)
        return self._store.summary(readable.head.id, leaf.digest) if leaf else None

    def _write(self, readable: Readable) -> None:
        if leaves := summaries.leaves_of(readable):
            author = None
            try:
                author = _author(read_user_settings(readable.access.roots).model)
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
    from ctxmode.model.client import Model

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
