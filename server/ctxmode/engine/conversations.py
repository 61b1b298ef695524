"""The engine's conversation requests. It is imported only when the first one comes."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable
from pathlib import Path

from cachetools import LRUCache

from ctxmode.context.scope import ResolvedScope
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.conversation import requests, results
from ctxmode.conversation.extraction import extract_facts
from ctxmode.conversation.label import Label
from ctxmode.conversation.prose import unsupported
from ctxmode.conversation.records import USUAL_PRIORITY, Fact, Message, Namespace, Role
from ctxmode.conversation.redaction import echo, redact_prose, redact_value, redact_whole
from ctxmode.conversation.store import Address, Store, StoredConversation
from ctxmode.conversation.tuning import CAPACITY, LIFETIME_SECONDS
from ctxmode.engine.barred import barred_among
from ctxmode.engine.clock import now
from ctxmode.engine.folders import UNTITLED, Folders
from ctxmode.engine.reach import AccessFilters, places_named
from ctxmode.engine.recall import Recall
from ctxmode.engine.settings import read_settings
from ctxmode.engine.trace import Trace
from ctxmode.engine.user_settings import UserSettings, read_user_settings
from ctxmode.protocol.answer import Answer, Item, iso_time
from ctxmode.protocol.request import Mode, Request, Scope, check_scope
from ctxmode_index.errors import UsageError
from ctxmode_index.search.searcher import FileKey

EXTRACTED_PRIORITY = USUAL_PRIORITY / 2  # a remark in passing must not evict what was asked for
REMEMBERED_CONTEXTS = 16


class Conversations:
    def __init__(
        self,
        data: Path,
        folders: Folders,
        boundary: Callable[[Scope | None], ResolvedScope],
        trace: Trace,
        *,
        waits_for_summaries: bool,
    ) -> None:
        self._folders = folders
        self._boundary = boundary
        self._trace = trace
        self._store = Store(data)
        self._recall = Recall(self._store, folders.roots, waits_for_summaries=waits_for_summaries)
        self._filters = AccessFilters(folders)
        self._last_contexts: LRUCache[str, str] = LRUCache(REMEMBERED_CONTEXTS)

    def record(self, params: requests.Record) -> results.Recorded:
        mode: Mode = params.mode or ("scoped" if params.scope else "full")
        check_scope(mode, params.scope)
        label = self.label(mode, params.scope, params.paths)
        address = self.address(params.session_id)
        recorded = self.keep(address, params.role, params.text, label)
        if params.role == "assistant" and (seen := self._last_contexts.pop(address.name, None)):
            names = unsupported(redact_prose(params.text), seen)
            self._trace.add_answer(address, names, label.subjects(address.folders))
        self.summarise(address, label.scope)
        return recorded

    def remember(self, params: requests.Remember) -> results.Remembered:
        settings, time = read_user_settings(), now()
        usual = None if params.pinned else _lifetime(settings, params.namespace)
        seconds = params.ttl_seconds or usual
        fact = Fact(
            params.namespace,
            redact_prose(params.key),
            redact_value(params.key, params.value),
            self.label("full", None, params.paths),
            time,
            time + round(1000 * seconds) if seconds else None,
            params.priority,
            params.pinned,
        )
        with self._store.writing(self.address(params.session_id)) as rows:
            is_superseding, evicted = rows.add_fact(fact, CAPACITY | settings.capacity)
        shown = self._filters.of(None).admits([each.label for each in evicted])
        names = [
            results.FactName(each.namespace, each.key if is_shown else results.WITHHELD)
            for each, is_shown in zip(evicted, shown, strict=True)
        ]
        return results.Remembered(is_superseding, names)

    def forget(self, params: requests.Forget) -> results.Forgotten:
        with self._store.writing(self.address(params.session_id)) as rows:
            return results.Forgotten(rows.forget(redact_prose(params.key), params.namespace))

    def facts(self, params: requests.ListFacts) -> results.Facts:
        """What mode `full` may read."""
        readable = self._recall.readable(self.address(params.session_id), self._filters.of(None))
        entries = [results.FactEntry.of(fact, is_superseded=False) for fact in readable.facts]
        if params.superseded:
            entries += [results.FactEntry.of(f, is_superseded=True) for f in readable.superseded]
        return results.Facts(entries, self._rules(None))

    def switch_task(self, params: requests.SwitchTask) -> results.Switched:
        capacity = CAPACITY | read_user_settings().capacity
        with self._store.writing(self.address(params.session_id)) as rows:
            rows.switch_task()
            if params.goal:
                rows.add_fact(
                    Fact("goal", "goal", redact_prose(params.goal), Label(), now()), capacity
                )
            return results.Switched(rows.head.version)

    def sessions(self, *, everywhere: bool = False) -> results.Sessions:
        roots = self.address("").folders
        return results.Sessions(
            [
                results.SessionEntry(*each[:4], iso_time(each.time) if each.time else None)
                for each in self._store.listings(now())
                if everywhere or each.workspace in roots
            ]
        )

    def export(self, address: Address) -> results.Export:
        """All that is kept, in any mode or scope, less what is about a file that is excluded."""
        with self._store.reading(address) as rows:
            if not rows:
                raise UsageError(
                    f"There is no conversation `{echo(address.name)}` in this workspace. "
                    "`ctxmode session list --all` shows those that there are."
                )
            messages, summaries = rows.messages(), rows.summaries()
            facts = [
                f for f in rows.facts("AND standing != 'forgotten'") if not f.has_expired(now())
            ]
        labels = {each.label for each in messages} | {each.label for each in facts}
        subjects = {label: label.subjects(address.folders) for label in labels}
        barred = barred_among(set[FileKey]().union(*subjects.values()))
        withheld = {label for label in labels if not barred.isdisjoint(subjects[label])}
        numbers = [message.number for message in messages if message.label in withheld]
        return results.Export(
            address.name,
            rows.head.version,
            rows.head.task_start,
            [results.MessageEntry.of(m, is_withheld=m.label in withheld) for m in messages],
            [
                results.FactEntry.of(fact, is_superseded=fact.standing == "superseded")
                for fact in facts
                if fact.label not in withheld
            ],
            [
                results.SummaryEntry.of(summary)
                for summary in summaries
                if bisect_left(numbers, summary.first) == bisect_right(numbers, summary.last)
            ],
        )

    def delete(self, address: Address) -> results.Deleted:
        self._last_contexts.pop(address.name, None)
        self._trace.erase(address)
        try:
            return results.Deleted(self._store.erase(address))
        finally:
            self._recall.drop(address)

    def context_version(self, session_id: str, mode: Mode, scope: ResolvedScope | None) -> int:
        return self._recall.context_version(self.address(session_id), Label(mode, scope))

    def around(
        self,
        code: Callable[[Request], Answer],
        code_state: Hashable,
        request: Request,
        scope: ResolvedScope | None,
        snapshot: WorkspaceSnapshot,
    ) -> tuple[Answer, frozenset[FileKey], bool]:
        """The answer, the files that it draws on, and whether it came from the cache."""
        reads = request.mode != "reset"
        address = self.address(request.session_id) if request.session_id and reads else None
        readable = self._recall.readable(address, self._filters.of(scope, snapshot))
        rules = self._rules(scope) if reads else []
        answer, offers, is_cached = self._recall.around(
            code, code_state, request, readable, rules, snapshot
        )
        if request.session_id:
            self._last_contexts[request.session_id] = f"{answer.text}\n{request.query}"
        shown = {item.path for item in answer.items if isinstance(item, Item)}
        places = {FileKey(root, path) for path in shown for root in self._holders(path, scope)}
        labels = {offer.label for offer in offers if offer.label}
        for item in (offer.item for offer in offers):
            if item.source == "summary" and item.messages:
                labels |= readable.labels_between(*item.messages)
        places.update(
            file_key for label in labels for file_key in label.subjects(self._folders.roots())
        )
        return answer, frozenset(places), is_cached

    def address(self, session_id: str) -> Address:
        return Address(session_id, self._folders.roots() or (UNTITLED,))

    def label(self, mode: Mode, scope: Scope | None, paths: tuple[str, ...]) -> Label:
        boundary = self._boundary(scope) if scope else None
        roots = sorted(boundary.folders) if boundary and boundary.folders else self._folders.roots()
        return Label(mode, boundary, places_named(paths, list(roots)))

    def keep(
        self, address: Address, role: Role, text: str, label: Label, *, is_partial: bool = False
    ) -> results.Recorded:
        """Stores a message and its facts together. Any thread may call it."""
        message = Message(0, role, redact_whole("text", text), label, now(), is_partial)
        settings = read_user_settings()
        with self._store.writing(address) as rows:
            message = message._replace(number=rows.add_message(message))
            is_heard = role == "user" and label.mode != "reset"
            names = _pick_up(message, rows, settings) if is_heard else []
        return results.Recorded(message.number, names)

    def last_message(self, address: Address) -> Message | None:
        with self._store.reading(address) as rows:
            return next(iter(rows.messages(after=rows.message_count() - 1)), None) if rows else None

    def summarise(self, address: Address, scope: ResolvedScope | None) -> None:
        # What a working set may read depends on the editor, so that waits for a request.
        for each in dict.fromkeys([None, None if scope and scope.working_set else scope]):
            self._recall.summarise(address, self._filters.of(each), each)

    def catch_up(self, seconds: float | None = None) -> None:
        self._recall.summariser.wait(seconds)

    def close(self) -> None:
        self._recall.summariser.stop()
        self._store.close()

    def _rules(self, scope: ResolvedScope | None) -> list[str]:
        roots = [r for r in self._folders.roots() if not scope or r in (scope.folders or [r])]
        rules = (redact_prose(text) for root in roots for text in read_settings(Path(root)).rules)
        return [text for text in dict.fromkeys(rules) if text.strip()]

    def _holders(self, path: str, scope: ResolvedScope | None) -> list[str]:
        indexes = self._folders.indexes()
        roots = scope.folders if scope and scope.folders else indexes
        return [root for root in roots if len(roots) == 1 or indexes[root].current.holds(path)]


def _pick_up(
    message: Message, rows: StoredConversation, settings: UserSettings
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
        rows.add_fact(fact, CAPACITY | settings.capacity)
        names.append(results.FactName(namespace, key))
    return names


def _lifetime(settings: UserSettings, namespace: Namespace) -> float | None:
    return (LIFETIME_SECONDS | settings.lifetime).get(namespace)
