"""Turns candidates into the final text and its items, within the budget to the token."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from ctxmode.context.candidate import Candidate
from ctxmode.context.explain import explanation
from ctxmode.context.pack import Placement, pack
from ctxmode.context.render import LAYOUTS, Block, excerpt
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import WorkspaceSnapshot
from ctxmode.context.tokens import tokenizer_named
from ctxmode.protocol.answer import Item, Omission, Weighing, iso_time
from ctxmode.protocol.request import Position, Range, Request, Source
from ctxmode_index.changes.timeline import UNKNOWN, Change
from ctxmode_index.search.searcher import FileKey

MOST_OMISSIONS = 50
MOST_REASONS = 3
_PRECEDENCE: list[Source] = list(get_args(Source))


class Composed(NamedTuple):
    text: str
    tokens: int
    items: list[Item]
    omitted: list[Omission]
    explanation: list[Weighing] | None


class _Entry(NamedTuple):
    candidates: list[Candidate]  # the best first
    source: Source
    file_key: FileKey
    rows: range
    change: Change | None
    block: Block


class Composer:
    def __init__(
        self, request: Request, snapshot: WorkspaceSnapshot, scoped: ScopedSnapshot | None
    ) -> None:
        """Without a view, as in mode `reset`, every candidate is of the cursor's file."""
        self._request = request
        self._snapshot = snapshot
        self._scoped = scoped
        self._layout = LAYOUTS[request.format]
        self._tokenizer = tokenizer_named(request.tokenizer)

    def compose(
        self, candidates: Sequence[Candidate], withheld: Mapping[int, Collection[int]]
    ) -> Composed:
        limit = self._request.budget.limit
        room = limit - self._tokenizer.count_item(self._layout.opening + self._layout.closing)
        step = 1
        while True:
            packed = pack(candidates, room, self._tokenizer, self._heading_tokens, withheld)
            entries = sorted(map(self._entry, packed.placements), key=self._position)
            text = self._layout.render([entry.block for entry in entries])
            tokens = self._tokenizer.count_holding(text, (entry.block.text for entry in entries))
            if tokens <= limit:
                break
            # The packer adds up lines, which almost never comes to less than their joined text.
            room -= max(step, tokens - limit)
            step *= 2
        items = [self._item(entry) for entry in entries]
        weighings = explanation(packed, self._tokenizer) if self._request.explain else None
        return Composed(text, tokens, items, _omissions(packed.left_out, items), weighings)

    def _heading_tokens(self, candidate: Candidate) -> int:
        rows = candidate.focus or range(1)
        change = self._change(candidate, rows[:1]) if candidate.source == "changed" else None
        block = self._block(candidate, candidate.source, rows, change, "")
        return self._tokenizer.count_line(self._layout.block(block))

    def _entry(self, placement: Placement) -> _Entry:
        candidates = _speakers(placement)
        source = min((candidate.source for candidate in candidates), key=_PRECEDENCE.index)
        best, rows = candidates[0], sorted(placement.rows)
        lines, focus = best.document.lines, best.focus
        rest = lines[rows[-1] + 1 : focus.stop] if focus and not best.is_sketch else []
        text = excerpt(lines, rows, is_cut_short=any(map(str.strip, rest)))
        # Its time is that of what it is about, not of the headers that it stands under.
        change = self._change(best, [r for r in rows if r in focus] or focus[:1] if focus else rows)
        span = range(rows[0], rows[-1] + 1)
        block = self._block(best, source, span, change, text)
        return _Entry(candidates, source, self._file_key(best), span, change, block)

    def _block(
        self, candidate: Candidate, source: Source, rows: range, change: Change | None, text: str
    ) -> Block:
        note: str = source if source in ("cursor", "open") else ""
        if source == "changed":
            note = "before" if candidate.old_side else change.state if change else source
        path, language = (
            self._snapshot.label_of(self._file_key(candidate)),
            candidate.document.language,
        )
        if candidate.focus is None:  # a sketch names what it holds, and a range would say little
            return Block(path, None, None, note, language.name, text)
        symbol = candidate.symbol
        # A plain name can be read off the signature. Its owner's cannot.
        name = (
            symbol.qualified_name
            if symbol and (symbol.qualified_name != symbol.name or candidate.is_outline)
            else None
        )
        return Block(path, rows, name, note, language.name, text)

    def _change(self, candidate: Candidate, rows: Iterable[int]) -> Change | None:
        if not self._scoped:
            return None
        if old := candidate.old_side:  # it goes with the code that took its place
            file = self._scoped.searcher.find(old.file_key)
            if file is None or old.row_now is None:
                return None
            return self._scoped.timeline(file).change_in([old.row_now])
        return self._scoped.timeline(candidate.file).change_in(rows)

    def _position(self, entry: _Entry) -> tuple[object, ...]:
        best, is_cursor = entry.candidates[0], entry.source == "cursor"
        row = (best.old_side.row_now or 0) if best.old_side else (best.focus or entry.rows).start
        where = entry.file_key, row, not best.old_side, entry.rows.start
        if self._request.order == "relevance":
            return not is_cursor, -best.score, where
        is_called = entry.source == "definition" and best.guarantee > 0
        return is_cursor, (entry.change or UNKNOWN).when, not is_called, where

    def _item(self, entry: _Entry) -> Item:
        best, change = entry.candidates[0], entry.change
        reasons = dict.fromkeys(
            part for each in entry.candidates for part in each.reason.split("; ")
        )
        return Item(
            source=entry.source,
            path=entry.file_key.path,
            uri=self._snapshot.uri_of(entry.file_key),
            range=Range(Position(entry.rows.start, 0), Position(entry.rows.stop, 0)),
            symbol=best.symbol.qualified_name if best.symbol else None,
            text=entry.block.text,
            tokens=self._tokenizer.count_item(entry.block.text),
            score=round(best.score, 4),
            changed_at=iso_time(change.time) if change else None,
            change=change.state if change else None,
            reason="; ".join(list(reasons)[:MOST_REASONS]),
            side="old" if best.old_side else None,
        )

    def _file_key(self, candidate: Candidate) -> FileKey:
        if candidate.old_side:
            return candidate.old_side.file_key
        if self._scoped:
            return self._scoped.searcher.file_key(candidate.file)
        assert self._snapshot.cursor
        return self._snapshot.cursor.file_key


def _speakers(placement: Placement) -> list[Candidate]:
    """The candidates of an item, the best first, but for those whose lines went to another."""
    ordered = sorted(placement.candidates, key=lambda each: (each.source != "cursor", -each.score))
    if not placement.is_sketch:
        return ordered
    shown = [each for each in ordered if not placement.rows.isdisjoint(each.variants[0].rows[-1:])]
    return shown or [
        replace(ordered[0], symbol=ordered[0].symbol if ordered[0].is_outline else None)
    ]


def _omissions(left_out: list[Candidate], items: list[Item]) -> list[Omission]:
    names = dict.fromkeys(
        (each.document.path, each.symbol.qualified_name if each.symbol else None)
        for each in sorted(left_out, key=lambda candidate: -candidate.score)
    )
    shown = {(item.path, item.symbol) for item in items}
    return [Omission(*name, "budget") for name in names if name not in shown][:MOST_OMISSIONS]
