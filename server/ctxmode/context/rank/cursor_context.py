"""What can be seen from the cursor, which both cursor rankers start from."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from ctxmode.context.rank.network import relative
from ctxmode.context.resolve.expressions import chain_at_end, open_calls
from ctxmode.context.resolve.resolver import Meaning, Resolver
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.snapshot import Cursor
from ctxmode_index.caching import cached_property
from ctxmode_index.search import (
    ChunkColumn,
    FileColumn,
    Floats,
    Mask,
    Numbers,
    SparseVector,
    Terms,
    line_terms,
    name_term,
    top,
)

OWN_LINES = 300  # so many above and below the cursor are read line by line
PROBE_ABOVE, PROBE_BELOW = 12, 3  # lines of code that are searched for
MOST_PROBE_TERMS = 80
COMMONEST_SHARE, COMMONEST_FLOOR = 0.05, 200  # a name in more chunks than both is a keyword
BROAD_HITS, SHARP_HITS, OPEN_HITS = 20, 12, 6
LINES_AFTER_A_HIT = 3
MOST_EDITED_LINES = 200
EXPRESSION_LINES = 12
MOST_OPEN_CALLS = 3

_COMMENT = re.compile(r"(?://|# ).*")
_CALLED = re.compile(r"\b(?:[A-Z]\w+|\w+(?=\(|::<))")  # or named as a type is

Rows = dict[int, set[int]]  # by file


class CursorContext:
    """What is known at a cursor: its words, its receiver, and the code that is like it."""

    def __init__(
        self, scoped: ScopedSnapshot, cursor: Cursor, searchable: Mask, hints: str = ""
    ) -> None:
        """`hints` is more text to search for, such as the messages of diagnostics."""
        self.scoped = scoped
        self.searcher = scoped.searcher
        self.cursor = cursor
        self.resolver = Resolver(scoped, cursor.file_key, cursor.document, cursor.row)
        lines, row = cursor.document.lines, cursor.row
        typed = lines[row][: cursor.column]
        self.before = "\n".join([*lines[max(0, row - EXPRESSION_LINES) : row], typed])
        *qualifiers, self.partial_word = chain_at_end(self.before)
        self.receiver = tuple(qualifiers)
        self.typed = typed[: len(typed) - len(self.partial_word)]
        self.own_rows = range(max(0, row - OWN_LINES), min(len(lines), row + OWN_LINES))
        self.is_of_family = (
            scoped.searcher.file_table[:, FileColumn.FAMILY]
            == (self.resolver.file_row[FileColumn.FAMILY])
        )
        self._read_own_lines(f"{lines[row][cursor.column :]} {cursor.selected_text} {hints}")
        self._search(searchable)

    @cached_property
    def calls(self) -> list[tuple[str, Meaning]]:
        """The calls that the cursor is inside, the innermost first."""
        chains = islice(open_calls(self.before), MOST_OPEN_CALLS)
        return [(chain[-1], self.resolver.meaning(chain)) for chain in chains]

    @cached_property
    def edited_rows(self) -> Rows:
        """The newest uncommitted lines."""
        rows: Rows = defaultdict(set)
        room = MOST_EDITED_LINES
        for file, _, edit in self.scoped.edits:
            if edit.change.state != "committed" and self.is_of_family[file] and room:
                rows[file].update(edit.touched[:room])
                room -= len(edit.touched[:room])
        return rows

    def rows_of(self, chunks: Numbers) -> Rows:
        rows: Rows = defaultdict(set)
        bounds = self.searcher.chunk_table(chunks)[:, [ChunkColumn.START, ChunkColumn.STOP]]
        files = self.searcher.chunks.files_of(chunks)
        for file, (start, stop) in zip(files.tolist(), bounds.tolist(), strict=True):
            rows[file].update(range(start, stop + LINES_AFTER_A_HIT))
        return rows

    def _read_own_lines(self, beside: str) -> None:
        """Distances count lines of code, and the typed part of the cursor's line is at zero."""
        document, row = self.cursor.document, self.cursor.row
        imports = document.outline.import_rows
        rows = [r for r in self.own_rows if r not in imports and document.lines[r].strip()]
        above = [document.lines[r] for r in rows if r < row]
        below = [document.lines[r] for r in rows if r > row]
        places, terms = line_terms([*above, self.typed, beside, *below])
        offsets = places - len(above)
        is_above = offsets <= 0
        nearness = 1 / np.sqrt(1 + abs(offsets))
        self.above = SparseVector.of(terms[is_above], nearness[is_above], np.maximum)
        self.below = SparseVector.of(terms[~is_above], nearness[~is_above], np.maximum)
        self.uses = SparseVector.of(terms)
        self.imported = SparseVector.of(line_terms(document.lines[r] for r in sorted(imports))[1])

        sight = self.cursor.in_sight
        first = -sum(sight.start <= r < row for r in rows)
        last = 1 + sum(row < r < sight.stop for r in rows)
        in_sight = terms[(offsets >= first) & (offsets <= last)]
        self.in_sight = SparseVector.of(in_sight)
        code = _COMMENT.sub("", "\n".join(document.lines[sight.start : sight.stop]))
        self.called_in_sight = SparseVector.of(
            np.array([*map(name_term, _CALLED.findall(code))], np.uint32)
        )
        self.pairs_in_sight = SparseVector.of(pairs_of(in_sight[in_sight & 1 == 1]))
        names_above = terms[is_above & (terms & 1 == 1)]
        self.last_name = int(names_above[-1]) if len(names_above) else 0
        self.lines_by_offset = {n: SparseVector.of(terms[offsets == n]) for n in (0, -1, -2)}
        self._probe = SparseVector.of(
            terms[at := (offsets >= -PROBE_ABOVE) & (offsets <= PROBE_BELOW)],
            np.where(offsets[at] > 1, 0.3, nearness[at]),
            np.maximum,
        )

        function = next(
            (s for s in document.lineage(document.symbol_at(row)) if s.is_function), None
        )
        self.is_in_function = function is not None
        self.function_name = SparseVector.of(line_terms([function.name if function else ""])[1])
        length = sum(function.head <= r < row for r in rows) if function else 0
        self.function_nearness = 1 / np.sqrt(1.5 + length)  # a term above that is nearer is in it

    def _search(self, searchable: Mask) -> None:
        searcher = self.searcher
        terms, weights = self._probe
        commonest = max(COMMONEST_FLOOR, COMMONEST_SHARE * np.count_nonzero(searcher.live_chunks))
        is_telling = (terms & 1 == 0) | (searcher.users_of(terms) <= commonest)
        kept = np.sort(np.argsort(-weights * is_telling, kind="stable")[:MOST_PROBE_TERMS])
        kept = kept[is_telling[kept]]
        terms, weights = terms[kept], weights[kept]
        found = searcher.chunk_words.bm25(terms)
        self.idf = SparseVector(terms, found.idf)

        self.is_candidate = self.is_of_family.repeat(searcher.chunks.counts) & searchable
        if (file := self.resolver.file) is not None:
            sight, chunks = self.cursor.in_sight, self.cursor.document.outline.chunks
            seen = [
                n for n, c in enumerate(chunks) if sight.start <= c.start and c.stop <= sight.stop
            ]
            seen += [n for n, c in enumerate(chunks) if c.start <= self.cursor.row < c.stop]
            self.is_candidate[searcher.chunks.firsts[file] + np.array(seen, int)] = False
        self.likeness = relative(found.scores(weights) * self.is_candidate)
        sharp = relative(found.scores(weights**4) * self.is_candidate)
        in_open = searcher.chunks.in_files(np.array(self.scoped.open_files, int))
        hits = [
            searcher.best_chunks(self.likeness, BROAD_HITS),
            searcher.best_chunks(sharp, SHARP_HITS),
            in_open[top(self.likeness[in_open], OPEN_HITS)][: 4 * OPEN_HITS],
        ]
        self.hits = searcher.in_order(searcher.chunks, np.concatenate(hits))

    def features(self) -> dict[str, float]:
        """Those that are the same for every candidate."""
        typed = self.typed.rstrip()
        return {
            "after_access": bool(self.receiver),
            "at_line_start": not typed,
            "in_arguments": typed.endswith(("(", ",")),
            "after_assignment": typed.endswith("="),
            "after_word": bool(re.search(r"\w$", typed)),
            "within_word": bool(self.partial_word),
            "in_function": self.is_in_function,
            "in_test": float(self.resolver.file_row[FileColumn.IS_TEST]),
        }


def pairs_of(names: Terms) -> Terms:
    """A hash of each name with the one before it, which stands in for a phrase."""
    return np.roll(names, 1) * np.uint32(0x9E3779B1) + names


def spread(files: Iterable[int], count: int) -> Floats:
    """One for each of the files, among zeros."""
    marks = np.zeros(count)
    marks[list(files)] = 1
    return marks
