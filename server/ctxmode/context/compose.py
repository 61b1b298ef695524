"""Turns candidates into the final text and its items, within the budget to the token."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ctxmode.context.answer import Item, Omission, iso_time
from ctxmode.context.candidate import Candidate
from ctxmode.context.pack import Placement, pack
from ctxmode.context.render import LAYOUTS, Block, excerpt
from ctxmode.context.request import Position, Range, Request
from ctxmode.context.tokens import tokenizer_named
from ctxmode.context.view import View
from ctxmode.context.world import World
from ctxmode_index.changes.timeline import UNKNOWN, Change
from ctxmode_index.search.snapshot import Place

MOST_OMISSIONS = 50


class Composed(NamedTuple):
    text: str
    tokens: int
    items: list[Item]
    omitted: list[Omission]


class _Entry(NamedTuple):
    placement: Placement
    place: Place
    block: Block
    change: Change | None
    score: float


class Composer:
    def __init__(self, request: Request, world: World, view: View | None) -> None:
        """Without a view, as in mode `reset`, every candidate is of the cursor's file."""
        self._request = request
        self._world = world
        self._view = view
        self._layout = LAYOUTS[request.format]
        self._tokenizer = tokenizer_named(request.tokenizer)

    def compose(
        self, candidates: Sequence[Candidate], withheld: Mapping[int, Collection[int]]
    ) -> Composed:
        limit = self._request.budget.limit
        room = limit - self._tokenizer.count(self._layout.opening + self._layout.closing)
        step = 1
        while True:
            packed = pack(candidates, room, self._tokenizer, self._heading_tokens, withheld)
            entries = sorted(map(self._entry, packed.placements), key=self._position)
            text = self._layout.render([entry.block for entry in entries])
            if (tokens := self._tokenizer.count(text)) <= limit:
                break
            # The packer adds up lines, which almost never comes to less than their joined text.
            room -= max(step, tokens - limit)
            step *= 2
        items = [self._item(entry) for entry in entries]
        return Composed(text, tokens, items, self._omissions(packed.left_out, items))

    def _heading_tokens(self, candidate: Candidate) -> int:
        block = self._block(candidate, candidate.focus, self._change([candidate]), "")
        return self._tokenizer.count_line(self._layout.block(block))

    def _entry(self, placement: Placement) -> _Entry:
        first, rows = placement.candidates[0], sorted(placement.rows)
        lines = first.document.lines
        is_cut_short = any(line.strip() for line in lines[rows[-1] + 1 : first.focus.stop])
        text = excerpt(lines, rows, is_cut_short=is_cut_short and not first.gives_way)
        change = self._change(placement.candidates, rows)
        block = self._block(first, range(rows[0], rows[-1] + 1), change, text)
        score = max(candidate.score for candidate in placement.candidates)
        return _Entry(placement, self._place(first), block, change, score)

    def _block(self, candidate: Candidate, rows: range, change: Change | None, text: str) -> Block:
        note = "" if candidate.source == "retrieved" else candidate.source
        return Block(
            self._world.label_of(self._place(candidate)),
            rows,
            candidate.symbol.qualified_name if candidate.symbol else None,
            change.state if change and note == "changed" else note,
            candidate.document.language.name,
            text,
        )

    def _change(self, candidates: Sequence[Candidate], rows: Sequence[int] = ()) -> Change | None:
        """That of what the item is about, not of the headers that it stands under."""
        if not self._view:
            return None
        first = candidates[0]
        about = [row for row in rows if row in first.focus] or first.focus[:1]
        return self._view.timeline(first.file).change_in(about)

    def _position(self, entry: _Entry) -> tuple[object, ...]:
        is_cursor = entry.placement.candidates[0].source == "cursor"
        where = entry.place, entry.block.rows.start
        if self._request.order == "relevance":
            return not is_cursor, -entry.score, where
        return is_cursor, (entry.change or UNKNOWN).when, where

    def _item(self, entry: _Entry) -> Item:
        candidates, block, change = entry.placement.candidates, entry.block, entry.change
        reasons = (reason for candidate in candidates for reason in candidate.reason.split("; "))
        return Item(
            source=candidates[0].source,
            path=entry.place.path,
            uri=self._world.uri_of(entry.place),
            range=Range(Position(block.rows.start, 0), Position(block.rows.stop, 0)),
            symbol=block.symbol,
            text=block.text,
            tokens=self._tokenizer.count_item(block.text),
            score=round(entry.score, 4),
            changed_at=iso_time(change.time) if change else None,
            change=change.state if change else None,
            reason="; ".join(dict.fromkeys(reasons)),
        )

    def _omissions(self, left_out: list[Candidate], items: list[Item]) -> list[Omission]:
        best_first = sorted(left_out, key=lambda candidate: -candidate.score)
        names = dict.fromkeys(
            (each.document.path, each.symbol.qualified_name if each.symbol else None)
            for each in best_first
        )
        shown = {(item.path, item.symbol) for item in items}
        return [Omission(*name, "budget") for name in names if name not in shown][:MOST_OMISSIONS]

    def _place(self, candidate: Candidate) -> Place:
        if self._view:
            return self._view.snapshot.place(candidate.file)
        assert self._world.cursor
        return self._world.cursor.place
