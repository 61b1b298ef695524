"""The lines or the files that a question about the history is about."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ctxmode.context.commits.phrases import Here
from ctxmode.context.lookup import targets
from ctxmode.context.lookup.targets import Directory, Lines, Symbols, Target
from ctxmode.context.lookup.visibility import Visibility
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode_index.search import FileKey
from ctxmode_index.syntax.outline import Symbol


class Passage(NamedTuple):
    """Some lines of one file."""

    file: int
    spans: list[range]  # the one that matters most comes first
    symbol: Symbol | None = None


def at_cursor(scoped: ScopedSnapshot, here: Here) -> list[Passage]:
    """The selection; or the cursor's line, and then the function that it is in."""
    cursor, file = scoped.cursor, scoped.cursor_file
    if not cursor or file is None:
        return []
    spans = [cursor.selected_rows or range(cursor.row, cursor.row + 1)]
    lineage = cursor.document.lineage(cursor.document.symbol_at(cursor.row))
    symbol = next((s for s in lineage if s.is_function or s.head == cursor.row), None)
    if symbol and here == "code" and not cursor.selected_rows:
        spans.append(range(symbol.start, symbol.stop))
    return [Passage(file, spans, symbol)]


def target_of(visible: Visibility, subject: str) -> Target | None:
    """What the subject names. A heading, or a word for a folder deep down, is rather a topic."""
    target = targets.locate(visible, subject)
    if isinstance(target, Symbols):
        return None if target.definitions[0].symbol.kind == "heading" else target
    return target if isinstance(target, Lines) or _is_path(subject) else None


def passages_of(scoped: ScopedSnapshot, target: Target | None) -> list[Passage]:
    """The lines that a target may mean, the likeliest first. A whole file or a folder has none."""
    if isinstance(target, Lines) and target.rows:
        count = len(scoped.searcher.document(target.file).lines)
        rows = range(count)[target.rows.start : target.rows.stop]
        return [Passage(target.file, [rows])] if rows else []
    overloads = defaultdict[tuple[int, str], list[Symbol]](list)
    for file, _, symbol in target.definitions if isinstance(target, Symbols) else ():
        overloads[file, symbol.qualified_name].append(symbol)
    return [
        Passage(file, [range(each.start, each.stop) for each in symbols], symbols[0])
        for (file, _), symbols in overloads.items()
    ]


def file_filter(
    scoped: ScopedSnapshot, subject: str, target: Target | None
) -> Callable[[FileKey], bool]:
    """A test for the files that are meant. Deleted ones are in no target, and go by their path."""
    if isinstance(target, Lines):
        own = scoped.searcher.file_key(target.file)
        return lambda key: key == own and not target.rows
    if isinstance(target, Directory):
        return lambda key: not target.label or scoped.label_of(key).startswith(f"{target.label}/")
    steps = subject.replace("\\", "/").removeprefix("./").strip("/")
    if _is_path(subject):
        return lambda key: f"/{steps}/" in f"/{scoped.label_of(key)}/"
    return lambda key: key.path.partition("/")[0] == steps


def _is_path(subject: str) -> bool:
    return any(mark in subject for mark in "./\\")
