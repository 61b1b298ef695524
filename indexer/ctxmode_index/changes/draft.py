"""The text of an open file as it is being typed, with the time at which each line was."""

import re
from dataclasses import dataclass

from ctxmode_index.changes.compare import Piece
from ctxmode_index.document import common_ends

# Only these end a line in an editor. `str.splitlines` also splits at form feeds and the like.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)")

Point = tuple[int, int]  # a row, and a column counted in code points


@dataclass(frozen=True, eq=False)
class Draft:
    """The lines of an open file, each with the time at which it was typed."""

    lines: list[str]  # with their line ends, which only the last one lacks
    typed: list[int]  # milliseconds since the epoch, or zero for a line that is as it was opened

    @classmethod
    def opened(cls, text: str) -> "Draft":
        lines = _split(text)
        return cls(lines, [0] * len(lines))

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def replaced(self, start: Point, end: Point, text: str, now: int) -> "Draft":
        # The line above is split again too: a new "\n" may complete its "\r".
        first, stop = max(0, start[0] - 1), end[0] + 1
        before = "".join(self.lines[first : start[0]]) + self.lines[start[0]][: start[1]]
        lines = _split(before + text + self.lines[end[0]][end[1] :])
        if stop < len(self.lines):
            lines.pop()
        prefix, suffix = common_ends(lines, self.lines[first:stop])
        typed = [now] * (len(lines) - prefix - suffix)
        kept_above, kept_below = self.typed[: first + prefix], self.typed[stop - suffix :]
        if kept_above and not typed and len(lines) < stop - first:
            kept_above[-1] = now  # lines only went, and the one above stands for them
        return Draft(
            [*self.lines[:first], *lines, *self.lines[stop:]], [*kept_above, *typed, *kept_below]
        )

    def time_of(self, piece: Piece) -> int:
        """When a piece of some version of this file was typed here, or zero if it was not."""
        rows = slice(piece.rows.start, piece.rows.stop)
        is_same = piece.reads_as([line.rstrip("\r\n") for line in self.lines[rows]])
        return max(self.typed[rows], default=0) if is_same else 0


def _split(text: str) -> list[str]:
    last = max(text.rfind("\n"), text.rfind("\r")) + 1
    return [*_LINE.findall(text, 0, last), text[last:]]
