"""Where a message or a fact belongs, and whether a request may read it. In doubt, it may not."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Protocol

from msgspec import Struct

from ctxmode.context.scope import Pattern, ResolvedScope
from ctxmode.protocol.request import Mode
from ctxmode_index.search.searcher import FileKey

REMEMBERED_PLACES = 20_000


class Label(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    mode: Mode = "full"
    scope: ResolvedScope | None = None
    places: frozenset[FileKey] = frozenset()  # a folder's path ends with a slash
    # A model's answer draws on more than its files, so they can shut it out but never let it in.
    is_derived: bool = False

    def subjects(self, roots: Sequence[str]) -> frozenset[FileKey]:
        """Its files, and those that its scope names: what it may quote."""
        if not self.scope:
            return self.places
        return self.places | {
            FileKey(root, pattern.text)
            for patterns in self.scope.includes
            for pattern in patterns
            if not pattern.is_glob
            for root in ([pattern.folder] if pattern.folder else self.scope.folders or roots)
        }

    def is_apart_from(self, other: "Label") -> bool:
        """Whether the two are plainly about different things."""
        if self.places and other.places:
            return self.places.isdisjoint(other.places)
        return bool(self.scope and other.scope and self.scope != other.scope)


class Gate(Protocol):
    def barred_among(self, labels: Collection[Label]) -> Collection[Label]:
        """Those that are about a file that may not be read."""

    def is_current(self) -> bool:
        """Whether the rules that it has judged by so far still stand."""


class AccessFilter:
    """What one mode and scope may read, in one state of the workspace."""

    def __init__(
        self,
        scope: ResolvedScope | None,
        working_set: Collection[FileKey],
        gate: Gate,
    ) -> None:
        self._scope = scope
        self._working_set = working_set
        self._gate = gate
        self.is_current = gate.is_current
        self._verdicts: dict[Label, bool] = {}

    def admits(self, labels: Sequence[Label]) -> list[bool]:
        new = [label for label in labels if label not in self._verdicts]
        if new:
            barred = self._gate.barred_among(new)
            self._verdicts |= {label: label not in barred and self._judge(label) for label in new}
        return [self._verdicts[label] for label in labels]

    def _judge(self, label: Label) -> bool:
        if label.mode == "reset":
            return False
        if (scope := self._scope) is None:
            return True
        if not all(_holds(scope, file_key) for file_key in label.places):
            return False
        if label.scope and _is_within(label.scope, scope):
            return True
        if label.is_derived or not label.places:
            return False
        return not scope.working_set or all(each in self._working_set for each in label.places)


@lru_cache(REMEMBERED_PLACES)
def _holds(scope: ResolvedScope, file_key: FileKey) -> bool:
    if scope.excludes and (file_key.path.endswith("/") or "*" in file_key.path):
        return False  # it stands for many files, of which some may be left out
    return (
        (scope.folders is None or file_key.folder in scope.folders)
        and all(any(each.matches(file_key) for each in patterns) for patterns in scope.includes)
        and not any(pattern.matches(file_key) for pattern in scope.excludes)
    )


@lru_cache(REMEMBERED_PLACES)
def _is_within(inner: ResolvedScope, outer: ResolvedScope) -> bool:
    """True only where the patterns alone prove that `inner` allows nothing that `outer` bars."""
    return (
        inner.working_set >= outer.working_set
        and (outer.definitions or not outer.working_set or not inner.definitions)
        and (outer.folders is None or bool(inner.folders and inner.folders <= outer.folders))
        and inner.excludes >= outer.excludes
        and all(
            any(all(_covers(wide, each) for each in narrow) for narrow in inner.includes)
            for wide in outer.includes
        )
    )


def _covers(patterns: frozenset[Pattern], pattern: Pattern) -> bool:
    if pattern.is_glob:
        return pattern in patterns
    file_key = FileKey(pattern.folder or "", pattern.text)
    return any(each.matches(file_key) for each in patterns if not each.is_glob)
