"""Reads a Jupyter notebook as a script: its cells' sources, and nothing else that it holds.

Each line of source stays on its row of the JSON, so positions, ranges and git's history of lines
mean the same in both. Lines that share a row, as when a source is one string, move down.
"""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ctxmode_index.languages import NOTEBOOK, Language, language_named, language_of
from ctxmode_index.text.cells import script_lines

MOST_KEPT_ROWS = 500_000  # in a longer notebook the cells close ranks

# For a notebook under another name: a backup, an untitled buffer, the old side of a rename.
_OPENING = re.compile(
    r"""\s*+ \{ \s*+ (?: "nbformat(?:_minor)?" \s*+ :
        | "cells" \s*+ : \s*+ \[ \s*+ \{ (?: \s*+ "id" \s*+ : [^,]*+ , )? \s*+
          "(?:cell_type|attachments|execution_count)"
        | "metadata" \s*+ : \s*+ \{ \s*+ "(?:kernelspec|language_info|colab)" )""",
    re.VERBOSE,
)
_SPACE = re.compile(r"[ \t\n]*")
_LINE_END = re.compile(r"\r\n?|\n")
_VERSION = re.compile(r"[\d.]+$")
_JSON = json.JSONDecoder(strict=False)


class BrokenNotebookError(Exception):
    """Raised for a notebook whose JSON is broken, so that sources cannot be told from outputs."""


def is_named_as_notebook(path: str) -> bool:
    return language_of(path, "") is NOTEBOOK


def opens_as_notebook(text: str) -> bool:
    return bool(_OPENING.match(text))


def script_of(text: str) -> tuple[str, Language]:
    """For a text whose lines end in "\\n" alone. The language is the kernel's."""
    reader = _Reader(text)
    try:
        if not text.isspace() and text:
            reader.read()
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None) or reader.row() + 1
        raise BrokenNotebookError(f"broken notebook: its JSON is wrong at line {line}") from None

    language, row_count = _kernel_language(reader.metadata), text.count("\n") + 1
    keeps_rows = row_count <= MOST_KEPT_ROWS
    lines: list[str] = []
    for cell in reader.cells:
        shown = script_lines(cell.lines, language, is_code=cell.is_code)
        for row, line in zip(cell.rows, shown, strict=True):
            lines += [""] * ((row - len(lines)) * keeps_rows) + [line]
        lines.append("")
    lines += [""] * ((row_count - len(lines)) * keeps_rows)
    # JSON can carry half of a surrogate pair, which nothing can encode.
    return "\n".join(lines).encode(errors="replace").decode(), language


@dataclass
class _Cell:
    is_code: bool = False
    pieces: list[list[str]] = field(default_factory=lambda: [[]])  # of each line
    rows: list[int] = field(default_factory=lambda: [0])

    @property
    def lines(self) -> list[str]:
        return list(map("".join, self.pieces))

    def add(self, source: str, row: int) -> None:
        first, *others = _LINE_END.split(source)
        if not any(self.pieces[-1]):
            self.rows[-1] = row
        self.pieces[-1].append(first)
        self.pieces += ([line] for line in others)
        self.rows += [row] * len(others)


class _Reader:
    """Walks down to the sources to learn their rows, and leaves each value to `json`."""

    def __init__(self, text: str) -> None:
        self.cells: list[_Cell] = []
        self.metadata: object = None
        self._text = text
        self._at = self._counted = self._row = 0

    def read(self) -> None:
        for key in self._keys():
            if key == "cells":
                self._each(self._cell)
            elif key == "worksheets":  # where format 3 has its cells
                self._each(self._worksheet)
            elif key == "metadata":
                self.metadata = self._value()
            else:
                self._value()
        if self._next():
            raise ValueError

    def row(self) -> int:
        self._row += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._row

    def _worksheet(self) -> None:
        for key in self._keys():
            self._each(self._cell) if key == "cells" else self._value()

    def _cell(self) -> None:
        cell = _Cell()

        def source() -> None:
            self._next()
            row, value = self.row(), self._value()
            if isinstance(value, str):
                cell.add(value, row)

        for key in self._keys():
            if key in ("source", "input"):
                self._each(source) if self._next() == "[" else source()
            elif key == "cell_type":
                cell.is_code = self._value() == "code"
            else:
                self._value()
        if any(map(any, cell.pieces)):
            self.cells.append(cell)

    def _each(self, read_one: Callable[[], None]) -> None:
        for _ in self._members("[", "]"):
            read_one()

    def _keys(self) -> Iterator[object]:
        """The caller reads each key's value."""
        for _ in self._members("{", "}"):
            key = self._value()
            self._take(":")
            yield key

    def _members(self, opener: str, closer: str) -> Iterator[None]:
        self._take(opener)
        while self._next() != closer:
            yield
            if self._next() != closer:
                self._take(",")
        self._take(closer)

    def _value(self) -> object:
        self._next()
        value, self._at = _JSON.raw_decode(self._text, self._at)
        return value

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise ValueError
        self._at += 1

    def _next(self) -> str:
        if space := _SPACE.match(self._text, self._at):
            self._at = space.end()
        return self._text[self._at : self._at + 1]


def _kernel_language(metadata: Any) -> Language:
    for table, key in (("language_info", "name"), ("kernelspec", "language")):
        try:
            return language_named(_VERSION.sub("", metadata[table][key][:40]))
        except (KeyError, TypeError):
            continue
    return language_named("python")
