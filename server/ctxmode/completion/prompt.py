"""Puts the cursor's own text and the context together, within the budget to the token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from dataclasses import replace as evolve

from msgspec.structs import replace

from ctxmode.completion.layouts import LAYOUTS, Passage, Prompt
from ctxmode.completion.window import Window, bounds_around, window_at
from ctxmode.context.render import excerpt
from ctxmode.context.scope import ResolvedScope
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import Cursor, WorkspaceSnapshot
from ctxmode.context.tokens import tokenizer_named
from ctxmode.printing import printable
from ctxmode.protocol.answer import Answer, Item, MemoryItem, iso_time
from ctxmode.protocol.request import Budget, Position, Range, Request
from ctxmode_index.changes.draft import Point
from ctxmode_index.errors import UsageError
from ctxmode_index.search.searcher import FileKey

WINDOW_SHARE = 0.5  # of the budget, at most
PREAMBLE_SHARE = 0.1
NOTES_FILE = "NOTES.md"  # these models know only files, so facts and messages pass for one

Assemble = Callable[[Request, WorkspaceSnapshot], Answer]
Locate = Callable[[Position], Point]  # in the cursor's document


@dataclass(frozen=True)
class _CursorInWindow(Cursor):
    """Tells assembly which lines the model sees anyway."""

    window: range = range(0)

    @property
    def in_sight(self) -> range:
        return self.window


class Prompter:
    def __init__(
        self, request: Request, scope: ResolvedScope, snapshot: WorkspaceSnapshot, locate: Locate
    ) -> None:
        self._request = request
        self._snapshot = snapshot
        self._locate = locate
        self._layout = LAYOUTS[request.format]
        self._tokenizer = tokenizer_named(request.tokenizer)
        self._scoped = None if request.mode == "reset" else ScopedSnapshot(snapshot, scope)
        # One outside the scope still steers, but neither its text nor its name is shown.
        is_readable = not self._scoped or self._scoped.cursor_file is not None
        self._cursor = snapshot.cursor if is_readable else None
        self._empty = Prompt(
            self._name(snapshot.folders[0].name if len(snapshot.folders) == 1 else "workspace"),
            [],
            self._name(snapshot.label_of(self._cursor.file_key)) if self._cursor else "",
            "",
            "",
        )
        self._frame = self._count(self._empty)

    def answer(self, assemble: Assemble) -> Answer:
        request, snapshot, limit = self._request, self._snapshot, self._request.budget.limit
        if self._frame > limit:
            raise UsageError(
                f"`budget` is {limit:,} tokens, and an empty `{request.format}` prompt needs "
                f"{self._frame}. Give a larger budget."
            )
        bare, sides, preamble = self._empty, [], []
        if (cursor := self._cursor) and "cursor" not in request.omit:
            window, bare = self._window(cursor)
            sides, preamble = self._sides(cursor, window), self._preamble(cursor, window)
            snapshot = evolve(snapshot, cursor=_in_window(cursor, window.rows))

        def with_passages(items: Sequence[Item | MemoryItem]) -> Prompt:
            return bare._replace(passages=[Passage(self._filename(i), i.text) for i in items])

        if self._count(with_passages(self._preamble_items(preamble, []))) > limit:
            preamble = []
        spent = self._count(with_passages(self._preamble_items(preamble, [])))
        room = int((limit - spent) * self._layout.density)
        for_code = replace(request, format="markdown", omit=request.omit | {"cursor"})
        while True:
            code = assemble(replace(for_code, budget=Budget(max(1, room))), snapshot)
            items = [*map(self._escaped, code.items), *self._preamble_items(preamble, code.items)]
            text = self._layout.render(with_passages(items))
            if (tokens := self._tokenizer.count(text)) <= limit:
                return replace(code, text=text, tokens=tokens, items=[*items, *sides])
            # No item fits in one token, and the rest is known to fit, so this ends.
            room = code.tokens * (limit - spent) // (tokens - spent) - 1

    def _window(self, cursor: Cursor) -> tuple[Window, Prompt]:
        request, lines, limit = self._request, cursor.document.lines, self._request.budget.limit
        caret = self._locate(self._position())
        bounds, room = bounds_around(lines, caret[0], limit), limit - self._frame
        if self._scoped:
            room = int(room * WINDOW_SHARE)
        elif selection := request.selection:
            bounds = self._locate(selection.start), self._locate(selection.end)
        else:
            bounds = caret, caret
        escape = self._layout.escape

        def cost(text: str) -> int:
            return self._count(self._empty._replace(prefix=escape(text))) - self._frame

        while True:
            window = window_at(lines, caret, bounds, room, cost)
            prompt = self._empty._replace(
                prefix=escape(window.prefix), suffix=escape(window.suffix)
            )
            if (excess := self._count(prompt) - limit) <= 0:
                return window, prompt
            room -= excess

    def _position(self) -> Position:
        position, selection = self._request.position, self._request.selection
        if not selection:
            assert position
            return position
        if self._scoped:
            return position or selection.start
        return min(max(selection.start, position or selection.end), selection.end)

    def _sides(self, cursor: Cursor, window: Window) -> list[Item]:
        rows, caret = window.rows, self._position()
        caret = caret if caret.line == window.row else Position(window.row, 0)
        sides = [
            (window.prefix, Range(Position(rows.start, 0), caret), "before the cursor"),
            (window.suffix, Range(caret, Position(rows.stop, 0)), "after the cursor"),
        ]
        return [self._item(cursor, rows, *side) for side in sides if side[0]]

    def _preamble(self, cursor: Cursor, window: Window) -> list[int]:
        """The rows above the window that tell which names are in reach, as far as they fit."""
        if not self._scoped:
            return []
        document, room = cursor.document, PREAMBLE_SHARE * self._request.budget.limit
        enclosing = document.lineage(document.symbol_at(window.row))
        spans = [*((s.head, s.body) for s in enclosing), *document.outline.import_spans]
        rows: set[int] = set()
        for start, stop in spans:
            span = range(start, min(stop, window.rows.start))
            cost = sum(self._tokenizer.count_line(document.lines[row]) for row in span)
            if cost <= room:
                room -= cost
                rows.update(span)
        return sorted(rows)

    def _preamble_items(self, rows: list[int], others: Sequence[Item | MemoryItem]) -> list[Item]:
        if not (cursor := self._cursor):
            return []
        uri = self._snapshot.uri_of(cursor.file_key)
        lines = cursor.document.lines
        for other in others:
            if isinstance(other, Item) and other.uri == uri:
                within = range(other.range.start.line, other.range.end.line)
                rows = [row for row in rows if row not in within or lines[row] not in other.text]
        if not rows:
            return []
        text = excerpt(lines, rows)
        span = Range(Position(rows[0], 0), Position(rows[-1] + 1, 0))
        return [self._item(cursor, rows, text, span, "imports and headers above the cursor")]

    def _item(
        self, cursor: Cursor, rows: Sequence[int], text: str, span: Range, reason: str
    ) -> Item:
        scoped, text = self._scoped, self._layout.escape(text)
        file = scoped.cursor_file if scoped else None
        change = scoped.timeline(file).change_in(rows) if scoped and file is not None else None
        symbol = cursor.document.symbol_at(cursor.row) if scoped and cursor.row in rows else None
        return Item(
            source="cursor",
            path=cursor.file_key.path,
            uri=self._snapshot.uri_of(cursor.file_key),
            range=span,
            symbol=symbol.qualified_name if symbol else None,
            text=text,
            tokens=self._tokenizer.count_item(text),
            score=1.0,
            changed_at=iso_time(change.time) if change else None,
            change=change.state if change else None,
            reason=reason,
        )

    def _escaped(self, item: Item | MemoryItem) -> Item | MemoryItem:
        text = self._layout.escape(item.text)
        return replace(item, text=text, tokens=self._tokenizer.count_item(text))

    def _filename(self, item: Item | MemoryItem) -> str:
        if isinstance(item, MemoryItem):
            return NOTES_FILE
        file_keys = (FileKey(folder.root, item.path) for folder in self._snapshot.folders)
        file_key = next(
            (each for each in file_keys if self._snapshot.uri_of(each) == item.uri), None
        )
        return self._name(self._snapshot.label_of(file_key) if file_key else item.path)

    def _name(self, text: str) -> str:
        return self._layout.escape(printable(text))

    def _count(self, prompt: Prompt) -> int:
        return self._tokenizer.count_item(self._layout.render(prompt))


def _in_window(cursor: Cursor, rows: range) -> Cursor:
    return _CursorInWindow(**vars(cursor), window=rows)
