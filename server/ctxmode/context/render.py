"""The formats. Whatever a file or its name holds stays text inside its own block."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ctxmode.printing import printable
from ctxmode.protocol.request import Format
from ctxmode_index.document import ELLIPSIS

MOST_BLANK_LINES = 3  # a longer run of them is a gap

_BACKTICKS = re.compile(r"```+")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# The first would end a CDATA section. The others would not, but a model might believe them.
_BREAKS_OUT = re.compile(r"(?<=\]\])(?=>)|(?<=<)(?=/?(?:item|context)\b)", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


class Block(NamedTuple):
    path: str
    rows: range | None
    symbol: str | None
    note: str  # why it is there, in one word; empty where it was simply found
    language: str
    text: str


class Layout(NamedTuple):
    block: Callable[[Block], str]
    opening: str = ""
    closing: str = ""

    def render(self, blocks: Sequence[Block]) -> str:
        return self.opening + "".join(map(self.block, blocks)) + self.closing if blocks else ""


def excerpt(lines: Sequence[str], rows: Sequence[int], *, is_cut_short: bool = False) -> str:
    """The lines at the rows, which ascend, with a mark wherever any are skipped."""
    shown = [lines[rows[0]]]
    for above, row in pairwise(rows):
        if row > above + 1:
            between = lines[above + 1 : min(row, above + 2 + MOST_BLANK_LINES)]
            is_gap = len(between) > MOST_BLANK_LINES or "".join(between).strip()
            shown += [ELLIPSIS] if is_gap else between
        shown.append(lines[row])
    return "\n".join(shown + [ELLIPSIS] * is_cut_short)


def _markdown(block: Block) -> str:
    longest = max(map(len, _BACKTICKS.findall(block.text)), default=2)
    fence = "`" * (longest + 1)
    words = [
        f"{block.path}:{_lines(block)}" if block.rows else block.path,
        block.symbol,
        block.note and f"({block.note})",
    ]
    heading = printable(" ".join(filter(None, words)))
    return f"## {heading}\n{fence}{block.language}\n{block.text}\n{fence}\n"


def _xml(block: Block) -> str:
    fields = {"path": block.path, "lines": _lines(block), "symbol": block.symbol, "why": block.note}
    attributes = (f' {k}="{printable(v).translate(_ENTITIES)}"' for k, v in fields.items() if v)
    text = _BREAKS_OUT.sub("]]><![CDATA[", _NOT_XML.sub("\ufffd", block.text))
    return f"<item{''.join(attributes)}><![CDATA[\n{text}\n]]></item>\n"


def _lines(block: Block) -> str:
    if not block.rows:
        return ""
    first, last = block.rows.start + 1, block.rows.stop
    return f"{first}-{last}" if last > first else str(first)


LAYOUTS: dict[Format, Layout] = {
    "markdown": Layout(_markdown),
    "xml": Layout(_xml, "<context>\n", "</context>\n"),
}
