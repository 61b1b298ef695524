"""For a diff: each change before and after, who calls it, its tests, and what it newly uses."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Candidate, Form, OldSide, signature_rows
from ctxmode.context.claims import Claims
from ctxmode.context.resolve.callers import Call, Reach, calls_of
from ctxmode.context.resolve.expressions import chains_in
from ctxmode.context.resolve.resolver import Resolver
from ctxmode.context.sources import definitions
from ctxmode.context.sources.changed import forms_of
from ctxmode.context.view import View
from ctxmode.context.world import Reviewed
from ctxmode_index.changes.timeline import Edit, edits_between
from ctxmode_index.document import Document
from ctxmode_index.search.snapshot import Place
from ctxmode_index.search.tables import FileColumn
from ctxmode_index.syntax.outline import Symbol

AFTER_WORTH, BEFORE_WORTH = 2.0, 1.0
BREAKING_WORTH, CALLER_WORTH, TEST_WORTH, DEFINITION_WORTH = 3.0, 0.4, 0.3, 0.3
WHOLE_CALLER_GAIN = 1.15
LONGEST_CALLER = 60  # lines
SOME_CALLS, EVERY_CALL = Reach(4, 2), Reach(300, 100)  # the latter where calls may break
MOST_NEW_NAMES = 12
TOKENS_PER_FOLLOWED_CHANGE = 100


class _Change(NamedTuple):
    place: Place
    file: int | None
    after: Edit | None
    before: Edit | None
    old: Document | None


def for_review(claims: Claims, files: Sequence[Reviewed], budget: int) -> Iterator[Candidate]:
    view = claims.view
    changes = [change for reviewed in files for change in _changes(view, reviewed)]
    old_files = {reviewed.place: -1 - number for number, reviewed in enumerate(files)}
    for change in changes if "changed" in claims.sources else ():
        yield from _both_sides(view, change, old_files[change.place])
    lost = {id(change): _lost_words(view, change) for change in changes}
    changes.sort(key=lambda change: lost[id(change)] is None)
    for change in changes[: max(20, budget // TOKENS_PER_FOLLOWED_CHANGE)]:
        yield from _callers(claims, change, lost[id(change)])
        yield from _newly_used(claims, change)


def _changes(view: View, reviewed: Reviewed) -> Iterator[_Change]:
    file = view.snapshot.find(reviewed.place)
    old, new = reviewed.old, None if file is None else view.snapshot.document(file)
    befores = edits_between(new, old) if old else []
    for after in edits_between(old, new) if new else ():
        before = next((each for each in befores if _name(each) == _name(after)), None)
        if before:
            befores.remove(before)
        yield _Change(reviewed.place, file, after, before, old)
    yield from (_Change(reviewed.place, file, None, before, old) for before in befores)


def _both_sides(view: View, change: _Change, old_file: int) -> Iterator[Candidate]:
    after, before = change.after, change.before
    if change.old and before:
        forms = forms_of(change.old, before, BEFORE_WORTH)
        side = OldSide(change.place, after.rows.start if after else None)
        reason = "the old side of the diff" + ("" if after else "; removed")
        yield Candidate(
            "changed",
            old_file,
            change.old,
            before.rows,
            before.symbol,
            forms,
            0.9,
            reason,
            old_side=side,
        )
    if change.file is not None and after:
        document = view.snapshot.document(change.file)
        forms = forms_of(document, after, AFTER_WORTH)
        reason = "changed in the diff" if before else "added in the diff"
        yield Candidate(
            "changed", change.file, document, after.rows, after.symbol, forms, 0.9, reason
        )


def _lost_words(view: View, change: _Change) -> set[str] | None:
    """The words that a function's signature no longer has; None if no call to it can break."""
    before = change.before.symbol if change.before else None
    if not change.old or not before or not before.is_function:
        return None
    was = _signature(change.old, before)
    if change.file is None or not change.after or not change.after.symbol:
        return set(was)
    now = _signature(view.snapshot.document(change.file), change.after.symbol)
    return None if now == was else set(was) - set(now)


def _callers(claims: Claims, change: _Change, lost: set[str] | None) -> Iterator[Candidate]:
    edit = change.after or change.before
    if not edit or not edit.symbol or not edit.symbol.is_function:
        return
    name, reach = edit.symbol.qualified_name, SOME_CALLS if lost is None else EVERY_CALL
    counts = {False: 0, True: 0}
    for call in calls_of(claims.view.snapshot, change.place, edit.symbol, reach):
        is_test = bool(claims.view.snapshot.file_table[call.file, FileColumn.IS_TEST])
        worth = (TEST_WORTH if is_test else CALLER_WORTH) / (1 + counts[is_test] / 2)
        counts[is_test] += 1
        reason = f"{'tests' if is_test else 'calls'} {name}"
        if lost is not None:
            lines = claims.view.snapshot.document(call.file).lines[call.rows.start : call.rows.stop]
            is_broken = not lost.isdisjoint(re.findall(r"\w+", " ".join(lines)))
            worth = BREAKING_WORTH * (1 if is_broken else 0.25)
            reason += ", whose signature changed" if change.after else ", which was removed"
        yield from _caller(claims, call, worth * (1 if call.is_certain else 0.5), reason)


def _caller(claims: Claims, call: Call, worth: float, reason: str) -> Iterator[Candidate]:
    document = claims.view.snapshot.document(call.file)
    lineage = document.lineage(document.symbol_at(call.rows.start))
    function = next((symbol for symbol in lineage if symbol.is_function), None)
    focus = range(function.start, function.stop) if function else call.rows
    forms = [Form([*signature_rows([function] if function else []), *call.rows], worth)]
    if len(call.rows) < len(focus) <= LONGEST_CALLER:
        forms.append(Form([*focus, *call.rows], worth * WHOLE_CALLER_GAIN))
    score = min(0.8, worth)
    found = Candidate("usage", call.file, document, focus, function, forms, score, reason)
    return claims.settle(found, call.rows)


def _newly_used(claims: Claims, change: _Change) -> Iterator[Candidate]:
    if change.file is None or not change.after:
        return
    document, before = claims.view.snapshot.document(change.file), change.before
    if not document.language.is_code:
        return
    was = (
        "\n".join(change.old.lines[before.rows.start : before.rows.stop])
        if change.old and before
        else ""
    )
    known = set(chains_in(was))
    added = "\n".join(document.lines[row] for row in change.after.touched)
    new = dict.fromkeys(chain for chain in chains_in(added) if chain not in known)
    resolver = Resolver(claims.view.snapshot, change.place, document, change.after.touched[-1])
    meanings = (resolver.meaning(chain) for chain in islice(new, 4 * MOST_NEW_NAMES))
    certain = (found for found, is_certain in meanings if found and is_certain)
    reason = f"newly used by {_name(change.after) or change.place.path}"
    for found in islice(certain, MOST_NEW_NAMES):
        yield from definitions.offer(claims, int(np.min(found.symbols)), DEFINITION_WORTH, reason)


def _name(edit: Edit) -> str | None:
    return edit.symbol.qualified_name if edit.symbol else None


def _signature(document: Document, symbol: Symbol) -> list[str]:
    return re.findall(r"\w+|\*", " ".join(document.lines[symbol.head : symbol.body]))
