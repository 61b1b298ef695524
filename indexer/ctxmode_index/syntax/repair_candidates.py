"""Proposes edits that might make a broken text parse, likeliest first. None adds or drops a row."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from ctxmode_index.languages import Notation
from ctxmode_index.syntax.error_ranges import ErrorRange
from ctxmode_index.syntax.masking import CLOSERS, WORD_CLOSER, MaskedSource

RowEdit = dict[int, bytes]  # the new text of some rows

MAX_CANDIDATES_OF_A_KIND = 3
MAX_BLANKED_ROWS = 60
NEAREST_ERRORS = 20  # how many errors a row's distance is measured from

# Words typed in front of a row's indentation, which is tabs or an even number of spaces.
_STRAY_PREFIX = re.compile(rb"[^\s#]\S*+(?: \S++)*+ ??(?=(?:\t\s*|(?:  )+ ?)\S)")
_MEMBER_ACCESS = (b".", b"->", b"::")
_BARE_CONDITION = re.compile(rb"\s*(?:if|elif|for|while|switch|match)\b(?! \()[^{:;]*(?<![(\[,])")
_FINISHED = (b";", b",", b":", b"{", b"}", b"(", b"[")


class RepairCandidate(NamedTuple):
    """A row that may be the cause of an error, and the edits to try on it."""

    row: int
    repairs: list[RowEdit]  # the gentlest first
    refinements: list[RowEdit]  # to try once it is repaired, as they save more of the row
    is_guess: bool = False  # nothing but a nearby error speaks against it


class RepairFinder:
    """Looks through one text for the rows that may have caused its errors."""

    def __init__(self, source: bytes, lines: list[bytes], notation: Notation) -> None:
        self._lines = lines
        self._notation = notation
        self._masked = MaskedSource(source, notation)

    def candidates(self, errors: list[ErrorRange]) -> Iterator[RepairCandidate]:
        # A small error lies close to its cause. A large one only tells what the cause has spoiled.
        errors = sorted(errors, key=lambda each: each.stop - each.start)
        near = self._rows_near(errors)
        can_guess = not self._notation.has_preprocessor
        kinds: list[Iterable[RepairCandidate]] = [
            self._open_comments(errors),
            self._open_quotes(errors),
            self._stray_prefixes(near if can_guess else []),
            self._unmatched_brackets(errors),
        ]
        if can_guess:
            kinds += [
                self._cut_short(near),
                self._stray_rows(near),
                self._unfinished_rows(errors[:1]),
                self._unfinished_rows(errors[:0:-1]),
            ]
        for kind in kinds:
            yield from islice(kind, MAX_CANDIDATES_OF_A_KIND)

    def _open_comments(self, errors: list[ErrorRange]) -> Iterator[RepairCandidate]:
        for _, _, node in errors:
            if "comment" in node.type:
                row, column = node.start_point
                yield RepairCandidate(row, [{row: self._lines[row][:column]}], [])

    def _open_quotes(self, errors: list[ErrorRange]) -> Iterator[RepairCandidate]:
        # What the next string holds is read as code, so errors begin where a false string ends.
        rows = self._masked.unclosed_quotes({start for start, _, _ in errors})
        return (RepairCandidate(row, [{row: b""}], self._fillers(row)) for row in rows)

    def _stray_prefixes(self, near: list[int]) -> Iterator[RepairCandidate]:
        for row in filter(self._is_outdented, near):
            prefix = _STRAY_PREFIX.match(self._lines[row])
            if prefix and prefix.end() <= len(self._masked.code[row].rstrip()):
                yield RepairCandidate(
                    row, [{row: self._lines[row][prefix.end() :]}], [], is_guess=True
                )

    def _unmatched_brackets(self, errors: list[ErrorRange]) -> Iterator[RepairCandidate]:
        unmatched = self._masked.unmatched_brackets()

        def likeliest_first(row: int) -> tuple[bool, int]:
            distance = min(abs(start - row) for start, _, _ in errors[:NEAREST_ERRORS])
            # Likeliest is a row that opens a bracket and no block, or a block and no bracket.
            return bool(unmatched[row]) == self._masked.opens_block(row), distance

        for row in sorted(unmatched, key=likeliest_first):
            yield self._candidate(row, unmatched[row], is_guess=False)

    def _cut_short(self, near: list[int]) -> Iterator[RepairCandidate]:
        """Rows such as `cart.` and `if total`."""
        for row in near:
            code = self._masked.code[row].rstrip()
            if code.endswith(_MEMBER_ACCESS) or _BARE_CONDITION.fullmatch(code):
                yield self._candidate(row)

    def _stray_rows(self, near: list[int]) -> Iterator[RepairCandidate]:
        for row in filter(self._is_outdented, near):
            if self._masked.opens_block(row) and self._is_unfinished(row):
                yield RepairCandidate(row, [{row: b""}], [], is_guess=True)

    def _unfinished_rows(self, errors: list[ErrorRange]) -> Iterator[RepairCandidate]:
        rows: dict[int, None] = {}
        for start, _, node in errors:
            # An error holds what parsed well as whole nodes, and what did not as loose tokens.
            loose = [child.start_point[0] for child in node.children if not child.is_named]
            above = islice(self._masked.rows_before(start), 1)
            rows.update(dict.fromkeys([*loose[:1], start, *above, *loose]))
        return map(self._candidate, filter(self._is_unfinished, rows))

    def _candidate(
        self, row: int, closers: bytes = b"", *, is_guess: bool = True
    ) -> RepairCandidate:
        """Finishes a row as a header if a block follows it, and else takes it out."""
        masked, notation = self._masked, self._notation
        header_end, block_end = notation.header_end.encode(), notation.block_end.encode()
        code = self._without_comment(row)
        closing = closers.replace(WORD_CLOSER, block_end)
        signature = code.removesuffix(header_end).rstrip(b", ") + closers.rstrip(b"}" + WORD_CLOSER)
        signatures = [signature] if b"(" in signature else [signature, signature + b"()"]
        blank = {row: b""}

        if not masked.opens_block(row):
            if masked.code[masked.row_after(row)].strip() == b"{":
                return RepairCandidate(row, [*self._rewrites(row, signatures), blank], [], is_guess)
            completions = [code + closing, signature + header_end + block_end] if closers else []
            refinements = self._rewrites(row, completions) + self._fillers(row)
            return RepairCandidate(row, [blank], refinements, is_guess)

        repairs = self._rewrites(row, [each + header_end for each in signatures])
        stop = masked.block_stop(row)
        if closers:
            repairs.append({stop - 1: self._without_comment(stop - 1) + closing})
        repairs.append(blank)
        if not is_guess and stop - row < MAX_BLANKED_ROWS:
            if stop < len(self._lines) and self._is_closer(stop, masked.indentation(row)):
                stop += 1
            repairs.append(dict.fromkeys(range(row, stop), b""))
        return RepairCandidate(row, repairs, [], is_guess)

    def _rewrites(self, row: int, lines: list[bytes]) -> list[RowEdit]:
        return [{row: line} for line in lines if line != self._without_comment(row)]

    def _fillers(self, row: int) -> list[RowEdit]:
        """A dummy statement, which keeps a row inside a block that only indentation ends."""
        margin = self._lines[row][: self._masked.indentation(row)]
        return [{row: margin + b"0"}] if self._notation.indentation_matters else []

    def _rows_near(self, errors: list[ErrorRange]) -> list[int]:
        rows: dict[int, None] = {}
        for start, stop, _ in errors:
            first = next(self._masked.rows_before(start), start)
            rows.update(dict.fromkeys(range(first, min(stop + 1, len(self._lines)))))
        return list(rows)

    def _is_outdented(self, row: int) -> bool:
        """Whether a row starts at column 0 beside one that does not."""
        masked = self._masked
        if self._lines[row][:1] in b" \t#" or not masked.begins_with_code(row):
            return False
        above = next(masked.rows_before(row), row)
        return masked.indentation(above) > 0 or masked.opens_block(row)

    def _is_unfinished(self, row: int) -> bool:
        if row >= len(self._lines) or not self._masked.begins_with_code(row):
            return False
        return not self._masked.code[row].rstrip().endswith(_FINISHED)

    def _is_closer(self, row: int, level: int) -> bool:
        bare = self._masked.code[row].strip(b" \t;," + CLOSERS)
        is_bare = bare in (b"", self._notation.block_end.encode().strip())
        return is_bare and self._masked.indentation(row) == level

    def _without_comment(self, row: int) -> bytes:
        return self._lines[row][: len(self._masked.code[row].rstrip())]
