"""What can be done with conversations: all of a host's, and one of them."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ctxmode.clock import now
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.snapshot import UNTITLED, WorkspaceSnapshot
from ctxmode.conversation import results, summaries
from ctxmode.conversation.access import AccessFilter, working_set_of
from ctxmode.conversation.conversation import UNBEGUN, Conversation, Readable
from ctxmode.conversation.extraction import extract_facts
from ctxmode.conversation.given import GivenLines
from ctxmode.conversation.label import Label
from ctxmode.conversation.prose import unsupported
from ctxmode.conversation.recall import Recall
from ctxmode.conversation.records import Fact, Message
from ctxmode.conversation.source import ConversationSource
from ctxmode.conversation.store import Address, Store, StoredConversation
from ctxmode.conversation.tuning import CAPACITY, LIFETIME_SECONDS, Tuning
from ctxmode.conversation.withheld import WithheldFiles
from ctxmode.protocol.answer import Answer, iso_time
from ctxmode.protocol.conversations import USUAL_PRIORITY, Forget, Namespace, Remember, Role
from ctxmode.protocol.request import Request
from ctxmode.redaction import echo, redact_prose, redact_value, redact_whole
from ctxmode.settings.user import UserSettings, read_user_settings
from ctxmode.settings.workspace import read_settings
from ctxmode_index.caching import Memo
from ctxmode_index.errors import UsageError
from ctxmode_index.indexing import FolderIndex
from ctxmode_index.locations import Locations
from ctxmode_index.search import FileKey
from ctxmode_index.store import BlobCache, UnwritableStoreError

log = logging.getLogger(__name__)

EXTRACTED_PRIORITY = USUAL_PRIORITY / 2  # a remark in passing must not evict what was asked for
REMEMBERED_CONTEXTS = REMEMBERED_SCOPES = 16
MOST_BYTES_OF_MARKS = 64 << 20

Indexes = Mapping[str, FolderIndex]  # a session's, by root


class Conversations:
    """The store of conversations, with what a host keeps in memory beside it."""

    def __init__(self, locations: Locations, *, waits_for_summaries: bool) -> None:
        self.store = Store(locations.data)
        self.recall = Recall(self.store, waits_for_summaries=waits_for_summaries)
        self.given = GivenLines(locations.cache_root)
        self.last_contexts: Memo[str] = Memo(REMEMBERED_CONTEXTS)
        self._marks = BlobCache(
            locations.data / "withheld-1.sqlite3", most_bytes=MOST_BYTES_OF_MARKS
        )
        self._verdicts: Memo[tuple[WithheldFiles, Memo[AccessFilter]]] = Memo(2)

    def open(self, session_id: str, indexes: Indexes) -> "OpenConversation":
        return OpenConversation(self, _address(session_id, tuple(indexes)), indexes)

    def sessions(self, roots: Sequence[str] | None) -> results.Sessions:
        """Those of some workspace folders, or of all."""
        return results.Sessions(
            [
                results.SessionEntry(*each[:4], iso_time(each.time) if each.time else None)
                for each in self.store.listings(now())
                if roots is None or each.workspace in (roots or [UNTITLED])
            ]
        )

    def enter(
        self, roots: tuple[str, ...], request: Request, scope: ResolvedScope
    ) -> tuple[Conversation, int | None]:
        """The conversation as a request finds it, and the request's version if it has one."""
        if not request.session_id:
            return UNBEGUN, None
        address = _address(request.session_id, roots)
        version = self._version(address, Label(request.mode, scope if request.scope else None))
        return UNBEGUN if request.mode == "reset" else self.recall.load(address), version

    def source(
        self,
        conversation: Conversation,
        request: Request,
        scope: ResolvedScope,
        snapshot: WorkspaceSnapshot,
        indexes: Indexes,
    ) -> ConversationSource:
        files = working_set_of(snapshot) if scope.working_set else frozenset()
        access = self.access(indexes, scope if request.scope else None, files)
        leaves = summaries.leaves_of(readable := Readable(conversation, access, now()))
        return ConversationSource(
            readable,
            _rules(
                []
                if request.mode == "reset"
                else [r for r in indexes if r in (scope.folders or [r])]
            ),
            Tuning.of(read_user_settings().conversation, request.conversation),
            self.recall.overview(readable, leaves),
            partial(self.recall.summary_around, readable, leaves),
        )

    def note_context(self, roots: tuple[str, ...], request: Request, answer: Answer) -> None:
        """Keeps what a model is about to see, so that its answer can be held against it."""
        address = _address(request.session_id or "", roots)
        self.last_contexts.put(address, f"{answer.text}\n{request.query}")

    def access(
        self, indexes: Indexes, scope: ResolvedScope | None, files: frozenset[FileKey] = frozenset()
    ) -> AccessFilter:
        """Its verdicts are kept for as long as the indexes and rules that they came from."""
        withheld, filters = self._current_verdicts(indexes)
        return filters.get((scope, files), lambda: AccessFilter(scope, files, withheld))

    def withheld(self, indexes: Indexes) -> WithheldFiles:
        return self._current_verdicts(indexes)[0]

    def wait_for_summaries(self, seconds: float | None = None) -> None:
        self.recall.summariser.wait(seconds)

    def close(self) -> None:
        self.recall.summariser.stop()
        self.store.close()
        self.given.close()

    def _current_verdicts(self, indexes: Indexes) -> tuple[WithheldFiles, Memo[AccessFilter]]:
        known = self._verdicts.find(roots := tuple(indexes))
        if not known or known[0].indexes != indexes or not known[0].is_current():
            known = WithheldFiles(indexes, self._marks), Memo(REMEMBERED_SCOPES)
            self._verdicts.put(roots, known)
        return known

    def _version(self, address: Address, label: Label) -> int:
        """It is stored, so that it rises across processes. Only a change costs a write."""
        with self.store.reading(address) as stored:
            if stored and stored.head.last_label == label:
                return stored.head.version
        try:
            with self.store.writing(address) as stored:
                return stored.enter(label)
        except UnwritableStoreError as error:  # what is kept can still be served
            log.warning("%s", error)
            return 1 + (stored.head.version if stored else 0)


class OpenConversation:
    """One conversation, as seen from one session's folders. It need not have begun."""

    def __init__(self, owner: Conversations, address: Address, indexes: Indexes) -> None:
        self.address = address
        self._owner = owner
        self._store = owner.store
        self._indexes = indexes

    def record(
        self, role: Role, text: str, label: Label, *, unless_last: bool = False
    ) -> results.Recorded:
        """Stores a message and the facts in it together."""
        message = Message(0, role, redact_whole("text", text), label, now())
        settings = read_user_settings()
        with self._store.writing(self.address) as stored:
            for last in stored.messages(after=stored.message_count() - 1) if unless_last else ():
                if last[1:4] == message[1:4]:
                    return results.Recorded(last.number, [])
            message = message._replace(number=stored.add_message(message))
            is_heard = role == "user" and label.mode != "reset"
            names = _extract(message, stored, settings) if is_heard else []
        # What a working set may read depends on the editor, so that waits for a request.
        for scope in {None, None if label.scope and label.scope.working_set else label.scope}:
            self._owner.recall.summarise((self.address, scope), partial(self._readable, scope))
        return results.Recorded(message.number, names)

    def record_answer(self, text: str, label: Label, *, is_partial: bool) -> None:
        """Stores a model's answer, unless the conversation was deleted while it was written."""
        with self._store.reading(self.address) as stored:
            if not stored or not stored.message_count():
                return
        message = Message(0, "assistant", redact_whole("text", text), label, now(), is_partial)
        with self._store.writing(self.address) as stored:
            stored.add_message(message)

    def unsupported_in(self, answer: str) -> list[str] | None:
        """Its names and numbers that the last context did not hold; None if there was none."""
        context = self._owner.last_contexts.pop(self.address)
        return unsupported(redact_prose(answer), context) if context else None

    def remember(self, params: Remember, label: Label) -> results.Remembered:
        settings, time = read_user_settings(), now()
        usual = None if params.pinned else _lifetime(settings, params.namespace)
        seconds = params.ttl_seconds or usual
        fact = Fact(
            params.namespace,
            redact_prose(params.key),
            redact_value(params.key, params.value),
            label,
            time,
            time + round(1000 * seconds) if seconds else None,
            params.priority,
            params.pinned,
        )
        with self._store.writing(self.address) as stored:
            is_superseding, evicted = stored.add_fact(fact, CAPACITY | settings.capacity)
        shown = self._owner.access(self._indexes, None).admits([each.label for each in evicted])
        names = [
            results.FactName(each.namespace, each.key if is_shown else results.WITHHELD)
            for each, is_shown in zip(evicted, shown, strict=True)
        ]
        return results.Remembered(is_superseding, names)

    def forget(self, params: Forget) -> results.Forgotten:
        with self._store.writing(self.address) as stored:
            return results.Forgotten(stored.forget(redact_prose(params.key), params.namespace))

    def facts(self, *, with_superseded: bool) -> results.Facts:
        """Those that mode `full` may read."""
        readable = self._readable(None)
        entries = [results.FactEntry.of(fact, is_superseded=False) for fact in readable.facts]
        if with_superseded:
            entries += [results.FactEntry.of(f, is_superseded=True) for f in readable.superseded]
        return results.Facts(entries, _rules(list(self._indexes)))

    def switch_task(self, goal: str | None) -> results.Switched:
        capacity = CAPACITY | read_user_settings().capacity
        with self._store.writing(self.address) as stored:
            stored.switch_task()
            if goal:
                stored.add_fact(Fact("goal", "goal", redact_prose(goal), Label(), now()), capacity)
            return results.Switched(stored.head.version)

    def export(self) -> results.Export:
        """All that is kept, in any mode or scope, less what is about a file that is excluded."""
        with self._store.reading(self.address) as stored:
            if not stored:
                raise UsageError(
                    f"There is no conversation `{echo(self.address.name)}` in this workspace. "
                    "`ctxmode session list --all` shows those that there are."
                )
            messages, written = stored.messages(), stored.summaries()
            facts = stored.facts("AND standing != 'forgotten'")
        facts = [fact for fact in facts if not fact.has_expired(now())]
        labels = {each.label for each in messages} | {each.label for each in facts}
        # Its files may be in folders that were open beside this one.
        roots = {key.folder for label in labels for key in label.subjects(self.address.folders)}
        indexes = {root: FolderIndex.unlisted(Path(root)) for root in roots} | dict(self._indexes)
        withheld = self._owner.withheld(indexes).labels_among(labels)
        numbers = [message.number for message in messages if message.label in withheld]
        return results.Export(
            self.address.name,
            stored.head.version,
            stored.head.task_start,
            [results.MessageEntry.of(m, is_withheld=m.label in withheld) for m in messages],
            [
                results.FactEntry.of(fact, is_superseded=fact.standing == "superseded")
                for fact in facts
                if fact.label not in withheld
            ],
            [
                results.SummaryEntry.of(summary)
                for summary in written
                if bisect_left(numbers, summary.first) == bisect_right(numbers, summary.last)
            ],
        )

    def delete(self) -> results.Deleted:
        self._owner.last_contexts.pop(self.address)
        with self._store.reading(self.address) as stored:
            if stored:
                self._owner.given.erase(self.address.name, stored.head)
        try:
            return results.Deleted(self._store.erase(self.address))
        finally:
            self._owner.recall.drop(self.address)

    def _readable(self, scope: ResolvedScope | None) -> Readable:
        conversation = self._owner.recall.load(self.address)
        return Readable(conversation, self._owner.access(self._indexes, scope), now())


def _address(session_id: str, roots: tuple[str, ...]) -> Address:
    return Address(session_id, roots or (UNTITLED,))


def _rules(roots: Sequence[str]) -> list[str]:
    rules = (redact_prose(text) for root in roots for text in read_settings(Path(root)).rules)
    return [text for text in dict.fromkeys(rules) if text.strip()]


def _extract(
    message: Message, stored: StoredConversation, settings: UserSettings
) -> list[results.FactName]:
    names = []
    for namespace, key, (start, stop), is_passing in extract_facts(message.text):
        # "The port is 8080" stays true until it is superseded; "for now" does not.
        lasts = namespace == "state" and not is_passing
        seconds = None if lasts else _lifetime(settings, namespace)
        fact = Fact(
            namespace,
            key,
            message.text[start:stop].strip(),
            message.label,
            message.time,
            message.time + round(1000 * seconds) if seconds else None,
            EXTRACTED_PRIORITY,
            role=message.role,
            message=message.number,
            start=start,
            stop=stop,
        )
        stored.add_fact(fact, CAPACITY | settings.capacity)
        names.append(results.FactName(namespace, key))
    return names


def _lifetime(settings: UserSettings, namespace: Namespace) -> float | None:
    return (LIFETIME_SECONDS | settings.lifetime).get(namespace)
