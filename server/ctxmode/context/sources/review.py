"""For a diff: each change before and after, who calls it, its tests, and what it newly uses."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import (
    Candidate,
    Findings,
    OldSide,
    Variant,
    nothing_found,
    signature_rows,
)
from ctxmode.context.resolve.callers import CallSite, SearchLimits, calls_of
from ctxmode.context.resolve.expressions import chains_in
from ctxmode.context.resolve.resolver import Resolver
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import Reviewed
from ctxmode.context.source_filter import SourceFilter
from ctxmode.context.sources import definitions
from ctxmode.context.sources.base import SourceInput
from ctxmode.context.sources.changed import variants_of
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.changes import Edit, edits_between
from ctxmode_index.document import Document
from ctxmode_index.search import FileColumn, FileKey
from ctxmode_index.syntax.outline import Symbol

AFTER_UTILITY, BEFORE_UTILITY = 2.0, 1.0
BREAKING_UTILITY, CALLER_UTILITY, TEST_UTILITY, DEFINITION_UTILITY = 3.0, 0.4, 0.3, 0.3
WHOLE_CALLER_GAIN = 1.15
LONGEST_CALLER = 60  # lines
SOME_CALLS = SearchLimits(4, 2)
EVERY_CALL = SearchLimits(300, 100)  # where calls may break
MOST_NEW_NAMES = 12
TOKENS_PER_FOLLOWED_CHANGE = 100


class _Change(NamedTuple):
    file_key: FileKey
    file: int | None
    after: Edit | None
    before: Edit | None
    old: Document | None


def findings(given: SourceInput) -> Findings:
    found = list(_candidates(given))
    return Findings("strong", found) if found else nothing_found("Nothing has changed.")


def _candidates(given: SourceInput) -> Iterator[Candidate]:
    sources, scoped, files = given.sources, given.scoped, given.scoped.reviewed
    changes = [change for reviewed in files for change in _changes(scoped, reviewed)]
    old_files = {reviewed.file_key: -1 - number for number, reviewed in enumerate(files)}
    for change in changes if "changed" in sources else ():
        yield from _both_sides(scoped, change, old_files[change.file_key])
    lost = {id(change): _lost_words(scoped, change) for change in changes}
    changes.sort(key=lambda change: lost[id(change)] is None)
    for change in changes[: max(20, given.budget // TOKENS_PER_FOLLOWED_CHANGE)]:
        yield from _callers(sources, change, lost[id(change)])
        yield from _newly_used(sources, change)


def _changes(scoped: ScopedSnapshot, reviewed: Reviewed) -> Iterator[_Change]:
    checkpoint()
    file = scoped.searcher.find(reviewed.file_key)
    old, new = reviewed.old, None if file is None else scoped.searcher.document(file)
    befores = edits_between(new, old) if old else []
    for after in edits_between(old, new) if new else ():
        before = next((each for each in befores if _name(each) == _name(after)), None)
        if before:
            befores.remove(before)
        yield _Change(reviewed.file_key, file, after, before, old)
    yield from (_Change(reviewed.file_key, file, None, before, old) for before in befores)


def _both_sides(scoped: ScopedSnapshot, change: _Change, old_file: int) -> Iterator[Candidate]:
    after, before = change.after, change.before
    if change.old and before:
        variants = variants_of(change.old, before, BEFORE_UTILITY)
        side = OldSide(change.file_key, after.rows.start if after else None)
        reason = "the old side of the diff" + ("" if after else "; removed")
        yield Candidate(
            "changed",
            old_file,
            change.old,
            before.rows,
            before.symbol,
            variants,
            0.9,
            reason,
            old_side=side,
        )
    if change.file is not None and after:
        document = scoped.searcher.document(change.file)
        variants = variants_of(document, after, AFTER_UTILITY)
        reason = "changed in the diff" if before else "added in the diff"
        yield Candidate(
            "changed", change.file, document, after.rows, after.symbol, variants, 0.9, reason
        )


def _lost_words(scoped: ScopedSnapshot, change: _Change) -> set[str] | None:
    """The words that a function's signature no longer has; None if no call to it can break."""
    before = change.before.symbol if change.before else None
    if not change.old or not before or not before.is_function:
        return None
    was = _signature(change.old, before)
    if change.file is None or not change.after or not change.after.symbol:
        return set(was)
    now = _signature(scoped.searcher.document(change.file), change.after.symbol)
    return None if now == was else set(was) - set(now)


def _callers(sources: SourceFilter, change: _Change, lost: set[str] | None) -> Iterator[Candidate]:
    edit = change.after or change.before
    if not edit or not edit.symbol or not edit.symbol.is_function:
        return
    name, limits = edit.symbol.qualified_name, SOME_CALLS if lost is None else EVERY_CALL
    counts = {False: 0, True: 0}
    for call in calls_of(sources.scoped, change.file_key, edit.symbol, limits):
        is_test = bool(sources.scoped.searcher.file_table[call.file, FileColumn.IS_TEST])
        utility = (TEST_UTILITY if is_test else CALLER_UTILITY) / (1 + counts[is_test] / 2)
        counts[is_test] += 1
        reason = f"{'tests' if is_test else 'calls'} {name}"
        if lost is not None:
            lines = sources.scoped.searcher.document(call.file).lines[
                call.rows.start : call.rows.stop
            ]
            is_broken = not lost.isdisjoint(re.findall(r"\w+", " ".join(lines)))
            utility = BREAKING_UTILITY * (1 if is_broken else 0.25)
            reason += ", whose signature changed" if change.after else ", which was removed"
        yield from _caller(sources, call, utility * (1 if call.is_certain else 0.5), reason)


def _caller(
    sources: SourceFilter, call: CallSite, utility: float, reason: str
) -> Iterator[Candidate]:
    document = sources.scoped.searcher.document(call.file)
    lineage = document.lineage(document.symbol_at(call.rows.start))
    function = next((symbol for symbol in lineage if symbol.is_function), None)
    focus = range(function.start, function.stop) if function else call.rows
    variants = [Variant([*signature_rows([function] if function else []), *call.rows], utility)]
    if len(call.rows) < len(focus) <= LONGEST_CALLER:
        variants.append(Variant([*focus, *call.rows], utility * WHOLE_CALLER_GAIN))
    score = min(0.8, utility)
    found = Candidate("usage", call.file, document, focus, function, variants, score, reason)
    return sources.assign(found, call.rows)


def _newly_used(sources: SourceFilter, change: _Change) -> Iterator[Candidate]:
    if change.file is None or not change.after:
        return
    document, before = sources.scoped.searcher.document(change.file), change.before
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
    resolver = Resolver(sources.scoped, change.file_key, document, change.after.touched[-1])
    meanings = (resolver.meaning(chain) for chain in islice(new, 4 * MOST_NEW_NAMES))
    certain = (found for found, is_certain in meanings if found and is_certain)
    reason = f"newly used by {_name(change.after) or change.file_key.path}"
    for found in islice(certain, MOST_NEW_NAMES):
        yield from definitions.offer(
            sources, int(np.min(found.symbols)), DEFINITION_UTILITY, reason
        )


def _name(edit: Edit) -> str | None:
    return edit.symbol.qualified_name if edit.symbol else None


def _signature(document: Document, symbol: Symbol) -> list[str]:
    return re.findall(r"\w+|\*", " ".join(document.lines[symbol.head : symbol.body]))
