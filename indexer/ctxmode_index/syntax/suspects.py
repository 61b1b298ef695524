"""Proposes edits that might make a broken text parse, likeliest first. None adds or drops a row."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ctxmode_index.syntax.damage import Damage
from ctxmode_index.syntax.languages import Notation
from ctxmode_index.syntax.sketch import CLOSERS, WORD_CLOSER, Sketch

TextEdit = dict[int, bytes]  # the new text of some rows

MAX_SUSPECTS_OF_A_KIND = 3
MAX_BLANKED_ROWS = 60
NEAREST_DAMAGE = 20  # how many errors a row's distance is measured from

# Words typed in front of a row's indentation, which is tabs or an even number of spaces.
_STRAY_PREFIX = re.compile(rb"[^\s#]\S*+(?: \S++)*+ ??(?=(?:\t\s*|(?:  )+ ?)\S)")
_MEMBER_ACCESS = (b".", b"->", b"::")
_BARE_CONDITION = re.compile(rb"\s*(?:if|elif|for|while|switch|match)\b(?! \()[^{:;]*(?<![(\[,])")
_FINISHED = (b";", b",", b":", b"{", b"}", b"(", b"[")


class Suspect(NamedTuple):
    row: int
    repairs: list[TextEdit]  # the gentlest first
    refinements: list[TextEdit]  # to try once it is repaired, as they save more of the row
    is_guess: bool = False  # nothing but a nearby error speaks against it


class Suspects:
    def __init__(self, source: bytes, lines: list[bytes], notation: Notation) -> None:
        self._lines = lines
        self._notation = notation
        self._sketch = Sketch(source, notation)

    def behind(self, damage: list[Damage]) -> Iterator[Suspect]:
        # A small error lies close to its cause. A large one only tells what the cause has spoiled.
        damage = sorted(damage, key=lambda each: each.stop - each.start)
        near = self._rows_near(damage)
        can_guess = not self._notation.has_preprocessor
        kinds: list[Iterable[Suspect]] = [
            self._open_comments(damage),
            self._open_quotes(damage),
            self._stray_prefixes(near if can_guess else []),
            self._unmatched_brackets(damage),
        ]
        if can_guess:
            kinds += [
                self._cut_short(near),
                self._stray_rows(near),
                self._unfinished_rows(damage[:1]),
                self._unfinished_rows(damage[:0:-1]),
            ]
        for kind in kinds:
            yield from islice(kind, MAX_SUSPECTS_OF_A_KIND)

    def _open_comments(self, damage: list[Damage]) -> Iterator[Suspect]:
        for _, _, node in damage:
            if "comment" in node.type:
                row, column = node.start_point
                yield Suspect(row, [{row: self._lines[row][:column]}], [])

    def _open_quotes(self, damage: list[Damage]) -> Iterator[Suspect]:
        # What the next string holds is read as code, so errors begin where a false string ends.
        rows = self._sketch.unclosed_quotes({start for start, _, _ in damage})
        return (Suspect(row, [{row: b""}], self._fillers(row)) for row in rows)

    def _stray_prefixes(self, near: list[int]) -> Iterator[Suspect]:
        for row in filter(self._is_outdented, near):
            prefix = _STRAY_PREFIX.match(self._lines[row])
            if prefix and prefix.end() <= len(self._sketch.code[row].rstrip()):
                yield Suspect(row, [{row: self._lines[row][prefix.end() :]}], [], is_guess=True)

    def _unmatched_brackets(self, damage: list[Damage]) -> Iterator[Suspect]:
        unmatched = self._sketch.unmatched_brackets()

        def innocence(row: int) -> tuple[bool, int]:
            distance = min(abs(start - row) for start, _, _ in damage[:NEAREST_DAMAGE])
            # Suspect most a row that opens a bracket and no block, or a block and no bracket.
            return bool(unmatched[row]) == self._sketch.opens_block(row), distance

        for row in sorted(unmatched, key=innocence):
            yield self._suspect(row, unmatched[row], is_guess=False)

    def _cut_short(self, near: list[int]) -> Iterator[Suspect]:
        """Rows such as `cart.` and `if total`."""
        for row in near:
            code = self._sketch.code[row].rstrip()
            if code.endswith(_MEMBER_ACCESS) or _BARE_CONDITION.fullmatch(code):
                yield self._suspect(row)

    def _stray_rows(self, near: list[int]) -> Iterator[Suspect]:
        for row in filter(self._is_outdented, near):
            if self._sketch.opens_block(row) and self._is_unfinished(row):
                yield Suspect(row, [{row: b""}], [], is_guess=True)

    def _unfinished_rows(self, damage: list[Damage]) -> Iterator[Suspect]:
        rows: dict[int, None] = {}
        for start, _, node in damage:
            # An error holds what parsed well as whole nodes, and what did not as loose tokens.
            loose = [child.start_point[0] for child in node.children if not child.is_named]
            above = islice(self._sketch.rows_before(start), 1)
            rows.update(dict.fromkeys([*loose[:1], start, *above, *loose]))
        return map(self._suspect, filter(self._is_unfinished, rows))

    def _suspect(self, row: int, closers: bytes = b"", *, is_guess: bool = True) -> Suspect:
        """Finishes a row as a header if a block follows it, and else takes it out."""
        sketch, notation = self._sketch, self._notation
        header_end, block_end = notation.header_end.encode(), notation.block_end.encode()
        code = self._without_comment(row)
        closing = closers.replace(WORD_CLOSER, block_end)
        signature = code.removesuffix(header_end).rstrip(b", ") + closers.rstrip(b"}" + WORD_CLOSER)
        signatures = [signature] if b"(" in signature else [signature, signature + b"()"]
        blank = {row: b""}

        if not sketch.opens_block(row):
            if sketch.code[sketch.row_after(row)].strip() == b"{":
                return Suspect(row, [*self._rewrites(row, signatures), blank], [], is_guess)
            completions = [code + closing, signature + header_end + block_end] if closers else []
            refinements = self._rewrites(row, completions) + self._fillers(row)
            return Suspect(row, [blank], refinements, is_guess)

        repairs = self._rewrites(row, [each + header_end for each in signatures])
        stop = sketch.block_stop(row)
        if closers:
            repairs.append({stop - 1: self._without_comment(stop - 1) + closing})
        repairs.append(blank)
        if not is_guess and stop - row < MAX_BLANKED_ROWS:
            if stop < len(self._lines) and self._is_closer(stop, sketch.indentation(row)):
                stop += 1
            repairs.append(dict.fromkeys(range(row, stop), b""))
        return Suspect(row, repairs, [], is_guess)

    def _rewrites(self, row: int, lines: list[bytes]) -> list[TextEdit]:
        return [{row: line} for line in lines if line != self._without_comment(row)]

    def _fillers(self, row: int) -> list[TextEdit]:
        """Where only indentation ends a block, it takes a statement to keep the row inside."""
        margin = self._lines[row][: self._sketch.indentation(row)]
        return [{row: margin + b"0"}] if self._notation.indentation_matters else []

    def _rows_near(self, damage: list[Damage]) -> list[int]:
        rows: dict[int, None] = {}
        for start, stop, _ in damage:
            first = next(self._sketch.rows_before(start), start)
            rows.update(dict.fromkeys(range(first, min(stop + 1, len(self._lines)))))
        return list(rows)

    def _is_outdented(self, row: int) -> bool:
        """Whether a row starts at column 0 beside one that does not."""
        sketch = self._sketch
        if self._lines[row][:1] in b" \t#" or not sketch.begins_with_code(row):
            return False
        above = next(sketch.rows_before(row), row)
        return sketch.indentation(above) > 0 or sketch.opens_block(row)

    def _is_unfinished(self, row: int) -> bool:
        if row >= len(self._lines) or not self._sketch.begins_with_code(row):
            return False
        return not self._sketch.code[row].rstrip().endswith(_FINISHED)

    def _is_closer(self, row: int, level: int) -> bool:
        bare = self._sketch.code[row].strip(b" \t;," + CLOSERS)
        is_bare = bare in (b"", self._notation.block_end.encode().strip())
        return is_bare and self._sketch.indentation(row) == level

    def _without_comment(self, row: int) -> bytes:
        return self._lines[row][: len(self._sketch.code[row].rstrip())]
