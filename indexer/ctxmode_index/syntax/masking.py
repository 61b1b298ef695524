"""Scans a text for quotes, brackets and indentation without a parser, so no error derails it.

It only proposes rows to repair. The parser has the last word, so it may be wrong now and then.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from ctxmode_index.languages import Notation

WORD_OPENER, WORD_CLOSER = b"\x01", b"\x02"  # stand for words such as `do` and `end`
OPENERS = b"([{" + WORD_OPENER
CLOSERS = b")]}" + WORD_CLOSER
# How many long strings to read on through, to tell whether those after a quote are inside out.
LOOKAHEAD_TOKENS = 4
MAX_UNCLOSED_RUN = 4  # how far down the open brackets a closer looks for its own
MAX_HEADER_DISTANCE = 500

_CONTINUED = b"\x00"  # starts a row that begins inside a string or a comment
_FILL = bytes(byte if byte == ord("\n") else ord("_") for byte in range(256))
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in OPENERS + CLOSERS + b"\n")


def pairs_add_up(source: bytes, notation: Notation) -> bool:
    """Whether openers and closers are equally many. It is cheap, as it masks nothing first."""
    pairs = [("(", ")"), ("[", "]"), ("{", "}"), notation.block_comment or ("", "")]
    return all(source.count(a.encode()) == source.count(b.encode()) for a, b in pairs)


class _Opened(NamedTuple):
    closer: int
    row: int
    level: int  # the indentation at which its closer belongs


class MaskedSource:
    """A text with its strings and comments masked, which leaves its brackets and indentation."""

    def __init__(self, source: bytes, notation: Notation) -> None:
        self._source = source
        self._tokens = _token_pattern(notation)
        self._long_tokens: list[re.Match[bytes]] = []
        masked = self._tokens.sub(self._mask, source)
        # Each row with its strings filled in, and its comments blanked or cut off.
        self.code = masked.split(b"\n")
        if notation.block_words:
            for words, mark in zip(notation.block_words, (WORD_OPENER, WORD_CLOSER), strict=True):
                masked = re.sub(words.encode(), mark, masked, flags=re.MULTILINE)
        self._marked = masked

    def indentation(self, row: int) -> int:
        return len(self.code[row]) - len(self.code[row].lstrip())

    def opens_block(self, row: int) -> bool:
        """Whether the next code is indented further."""
        return self.indentation(self.row_after(row)) > self.indentation(row)

    def row_after(self, row: int) -> int:
        """The next row that begins with code, or this one if there is none."""
        return next(filter(self.begins_with_code, range(row + 1, len(self.code))), row)

    def rows_before(self, row: int) -> Iterator[int]:
        """The rows above that begin with code, nearest first."""
        return filter(self.begins_with_code, range(min(row, len(self.code)) - 1, -1, -1))

    def begins_with_code(self, row: int) -> bool:
        return self.code[row].lstrip()[:1] not in (b"", _CONTINUED)

    def block_stop(self, row: int) -> int:
        """The row after the last of those that are indented under `row`."""
        stop = row + 1
        for below in range(row + 1, len(self.code)):
            if self.begins_with_code(below) and self.indentation(below) <= self.indentation(row):
                break
            if self.code[below].strip():
                stop = below + 1
        return stop

    def unclosed_quotes(self, error_rows: set[int]) -> list[int]:
        """The rows that may open a string or a comment that was not meant to run on."""
        tokens = self._long_tokens
        first = next(filter(self._reads_better_closed, range(len(tokens))), None)
        row = offset = 0
        rows: list[int] = []
        before_errors: list[int] = []
        for token in tokens:
            row += self._source.count(b"\n", offset, token.start())
            offset = token.start()
            rows.append(row)
            last_row = row + token[0].count(b"\n")
            if last_row in error_rows or (first is not None and last_row + 1 in error_rows):
                before_errors.append(row)
        if first is None:
            return before_errors[:1]
        return list(dict.fromkeys([rows[first], *before_errors[:1], rows[max(first - 1, 0)]]))

    def unmatched_brackets(self) -> dict[int, bytes]:
        """For each row at fault, the closers that it lacks; none if it lacks an opener."""
        brackets = self._marked.translate(None, _ALL_BUT_BRACKETS)
        for _ in range(2):  # most pairs share a row, and go at the speed of C
            brackets = brackets.replace(b"()", b"").replace(b"[]", b"").replace(b"{}", b"")
        marked = self._marked.split(b"\n")

        faults: dict[int, bytes] = {}
        opened: list[_Opened] = []

        def give_up() -> None:
            closer, row, _ = opened.pop()
            faults[row] = faults.get(row, b"") + bytes([closer])

        for row, found in enumerate(brackets.split(b"\n")):
            if not found:
                continue
            level = self.indentation(row)
            if marked[row].lstrip()[0] in CLOSERS:
                # A closer that starts a row lines up with the row that it closes.
                while len(opened) > 1 and opened[-1].level > level <= opened[-2].level:
                    give_up()
                if not opened or opened[-1].level < level:
                    header = self._header_above(row, opened[-1].row if opened else -1)
                    if header is not None and found[0] in b"}" + WORD_CLOSER:
                        faults.setdefault(header, b"")
                        opened.append(_Opened(found[0], header, level))
            for bracket in found:
                if bracket in OPENERS:
                    opened.append(_Opened(CLOSERS[OPENERS.index(bracket)], row, level))
                elif any(each.closer == bracket for each in opened[-MAX_UNCLOSED_RUN:]):
                    while opened[-1].closer != bracket:
                        give_up()
                    # The last row of a long header opens a block at the level of its first.
                    level = min(level, opened.pop().level)
                else:
                    faults.setdefault(row, b"")
        while opened:
            give_up()
        return faults

    def _header_above(self, closer_row: int, opener_row: int) -> int | None:
        """The row since `opener_row` that a closer lines up with."""
        level = self.indentation(closer_row)
        rows = islice(self.rows_before(closer_row), MAX_HEADER_DISTANCE)
        row = next((row for row in rows if self.indentation(row) <= level), opener_row)
        return row if row > opener_row and self.indentation(row) == level else None

    def _mask(self, token: re.Match[bytes]) -> bytes:
        text = token[0]
        if token.lastgroup == "line_comment":
            return b""
        filled = text.translate(_FILL)
        if token.lastgroup == "block_comment":
            filled = filled.replace(b"_", b" ")
        if b"\n" not in text:
            return filled
        self._long_tokens.append(token)
        if token.lastgroup == "block_comment":
            return filled
        return filled.replace(b"\n_", b"\n" + _CONTINUED)

    def _reads_better_closed(self, index: int) -> bool:
        """Whether the strings after a quote look less inside out once it is closed on its row."""
        token = self._long_tokens[index]
        if token.end() == len(self._source):
            return True
        if not self._runaway_signs(token):
            return False
        as_read = self._long_tokens[index : index + LOOKAHEAD_TOKENS]
        later = self._tokens.finditer(self._source, self._source.find(b"\n", token.start()))
        if_closed = islice((each for each in later if b"\n" in each[0]), LOOKAHEAD_TOKENS)
        return sum(map(self._runaway_signs, if_closed)) < sum(map(self._runaway_signs, as_read))

    def _runaway_signs(self, token: re.Match[bytes]) -> int:
        """How many signs there are that a long string or comment has swallowed code."""
        source, text = self._source, token[0]
        first_row = source[source.rfind(b"\n", 0, token.start()) + 1 : token.start() + 1]
        margin = len(first_row) - len(first_row.lstrip())
        leaves_block = any(row[:margin].strip() for row in text.split(b"\n")[1:])
        never_closed = token.end() == len(source)
        if token.lastgroup == "block_comment":
            return leaves_block + 2 * never_closed + 2 * (text[:2] in text[2:])
        after = source[token.end() : token.end() + 1]
        ends_like_an_opener = after.isalnum() or text.rstrip(b"\"'`").endswith((b"(", b"= "))
        return leaves_block + 2 * never_closed + 2 * ends_like_an_opener


@cache
def _token_pattern(notation: Notation) -> re.Pattern[bytes]:
    """Matches a comment or a string."""
    choices = []
    openers = [notation.line_comment, '"', "'", *notation.long_quotes]
    if notation.block_comment:
        opener, closer = map(re.escape, notation.block_comment)
        choices.append(rf"(?P<block_comment>{opener}.*?(?:{closer}|\Z))")
        openers.append(notation.block_comment[0])
    choices.append(rf"(?P<line_comment>(?<![$\\]){re.escape(notation.line_comment)}[^\n]*)")
    for quote in notation.long_quotes:
        choices.append(rf"{quote}(?:[^\\{quote[0]}]++|\\.|(?!{quote}).)*+(?:{quote}|\Z)")
    choices.append(r'"(?:[^"\\\n]|\\.)*+"?')
    # Not a lifetime or a label, as in `&'a` and `<'a>`.
    choices.append(r"'(?<![&<]')(?:[^'\\\n]|\\.)*+'")
    first_characters = re.escape("".join(sorted({opener[0] for opener in openers})))
    return re.compile(f"(?=[{first_characters}])(?:{'|'.join(choices)})".encode(), re.DOTALL)
