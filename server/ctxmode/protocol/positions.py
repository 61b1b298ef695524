"""Editors count columns in UTF-8, UTF-16 or UTF-32 units. Everything here counts code points."""

from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Literal

from ctxmode.protocol.request import Position
from ctxmode_index.changes import Point

Encoding = Literal["utf-8", "utf-16", "utf-32"]
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def point_at(lines: Sequence[str], position: Position, encoding: Encoding) -> Point:
    """A position past the end of its line, or of the text, stands for that end."""
    row = min(position.line, len(lines) - 1)
    line = lines[row].rstrip("\r\n")
    if position.line > row:
        return row, len(line)
    if encoding == "utf-32" or line.isascii():
        return row, min(position.character, len(line))
    codec, unit = _CODECS[encoding]
    before = line.encode(codec)[: position.character * unit]
    return row, len(before.decode(codec, errors="ignore"))


def width_of(text: str, encoding: Encoding) -> int:
    codec, unit = _CODECS[encoding]
    return len(text.encode(codec, "replace")) // unit


def position_after(start: Position, text: str, encoding: Encoding) -> Position:
    """Where the cursor is once the text has been typed."""
    *above, last = text.split("\n")
    width = width_of(last, encoding)
    return Position(start.line + len(above), width if above else start.character + width)


def column_shown(typed: str, shown: str, column: int) -> int:
    """Where a column of the editor's line is once the line is redacted, or cut short."""
    if typed[:column] == shown[:column]:
        return column
    from_the_end = map(eq, reversed(typed[column:]), reversed(shown))
    return len(shown) - sum(takewhile(bool, from_the_end))
