"""Turns what the packer chose into items, in the order of the text."""

from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

import msgspec

from ctxmode.context.candidate import Candidate, MemoryVariant
from ctxmode.context.formats.blocks import Block, Entry, Layout, excerpt
from ctxmode.context.pack import Packed, Placement
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.protocol.answer import Item, iso_time
from ctxmode.protocol.request import Position, Range, Request, Source
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.changes import UNKNOWN, Change
from ctxmode_index.search import FileKey

MOST_REASONS = 3

_PRECEDENCE: list[Source] = list(get_args(Source))
_SortKey = tuple[object, ...]


class ItemBuilder:
    """Gives each placement its text, heading, change time and position."""

    def __init__(self, request: Request, scoped: ScopedSnapshot, layout: Layout) -> None:
        self._order = request.order
        self._scoped = scoped
        self._layout = layout
        self._count = layout.tokenizer.count_item

    def entries(self, packed: Packed) -> list[Entry]:
        """The conversation first, as it changes least, and then the code."""
        memories = sorted(packed.memories, key=_memory_order)
        code = sorted(map(self._code_entry, packed.placements), key=lambda each: each[0])
        return [*map(self._memory_entry, memories), *(entry for _, entry in code)]

    def heading_tokens(self, candidate: Candidate) -> int:
        rows = candidate.focus or range(1)
        change = self._change(candidate, rows[:1]) if candidate.source == "changed" else None
        block = self._block(candidate, candidate.source, rows, change, "")
        return self._layout.tokenizer.count_line(self._layout.text_of(block))

    def _memory_entry(self, variant: MemoryVariant) -> Entry:
        item = msgspec.structs.replace(variant.item, tokens=self._count(variant.item.text))
        return Entry(item, variant.block, variant.files())

    def _code_entry(self, placement: Placement) -> tuple[_SortKey, Entry]:
        checkpoint()
        candidates = _shown_candidates(placement)
        source = min((candidate.source for candidate in candidates), key=_PRECEDENCE.index)
        best, rows = candidates[0], sorted(placement.rows)
        lines, focus, file_key = best.document.lines, best.focus, self._file_key(best)
        rest = lines[rows[-1] + 1 : focus.stop] if focus and not best.is_listing else []
        text = excerpt(lines, rows, is_cut_short=any(map(str.strip, rest)))
        # Its time is that of what it is about, not of the headers that it stands under.
        change = self._change(best, [r for r in rows if r in focus] or focus[:1] if focus else rows)
        span = range(rows[0], rows[-1] + 1)
        reasons = dict.fromkeys(part for each in candidates for part in each.reason.split("; "))
        item = Item(
            source=source,
            path=file_key.path,
            uri=self._scoped.uri_of(file_key),
            range=Range(Position(span.start, 0), Position(span.stop, 0)),
            symbol=best.symbol.qualified_name if best.symbol else None,
            text=text,
            tokens=self._count(text),
            score=round(best.score, 4),
            changed_at=iso_time(change.time) if change else None,
            change=change.state if change else None,
            reason="; ".join(list(reasons)[:MOST_REASONS]),
            side="old" if best.old_side else None,
            guessed_encoding=best.document.provenance.guessed_encoding,
        )

        row = (best.old_side.row_now or 0) if best.old_side else (focus or span).start
        where = file_key, row, not best.old_side, span.start
        is_called = source == "definition" and best.guarantee > 0
        key: _SortKey = source == "cursor", (change or UNKNOWN).when, not is_called, where
        if self._order == "relevance":
            key = source != "cursor", -best.score, where
        return key, Entry(item, self._block(best, source, span, change, text), [file_key])

    def _block(
        self, candidate: Candidate, source: Source, rows: range, change: Change | None, text: str
    ) -> Block:
        note: str = source if source in ("cursor", "open") else ""
        if source == "changed":
            note = "before" if candidate.old_side else change.state if change else source
        if encoding := candidate.document.provenance.guessed_encoding:
            note = f"{note}; " * bool(note) + f"encoding guessed: {encoding}"
        path = self._scoped.label_of(self._file_key(candidate))
        language, symbol = candidate.document.language.name, candidate.symbol
        if candidate.focus is None:  # a listing names what it holds, and a range would say little
            return Block(path, None, None, note, language, text)
        # A plain name can be read off the signature. Its owner's cannot.
        if symbol and (symbol.qualified_name != symbol.name or candidate.is_outline):
            return Block(path, rows, symbol.qualified_name, note, language, text)
        return Block(path, rows, None, note, language, text)

    def _change(self, candidate: Candidate, rows: Iterable[int]) -> Change | None:
        if candidate.file >= 0:
            return self._scoped.timeline(candidate.file).change_in(rows)
        # An old side goes with the code that took its place.
        if (old := candidate.old_side) and old.row_now is not None:
            file = self._scoped.searcher.find(old.file_key)
            return None if file is None else self._scoped.timeline(file).change_in([old.row_now])
        return None

    def _file_key(self, candidate: Candidate) -> FileKey:
        if candidate.file >= 0:
            return self._scoped.searcher.file_key(candidate.file)
        origin = candidate.old_side or self._scoped.cursor
        assert origin
        return origin.file_key


def _shown_candidates(placement: Placement) -> list[Candidate]:
    """The candidates of an item, the best first, but for those whose lines went to another."""
    ordered = sorted(placement.candidates, key=lambda each: (each.source != "cursor", -each.score))
    if not placement.is_listing:
        return ordered
    shown = [each for each in ordered if not placement.rows.isdisjoint(each.variants[0].rows[-1:])]
    best = ordered[0]
    return shown or [replace(best, symbol=best.symbol if best.is_outline else None)]


def _memory_order(variant: MemoryVariant) -> _SortKey:
    item = variant.item
    return _PRECEDENCE.index(item.source), not item.pinned, item.messages or (0, 0), item.key or ""
