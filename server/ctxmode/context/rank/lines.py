"""Ranks lines of other code by how much of what is typed next they are likely to show."""

from collections import defaultdict

import numpy as np

from ctxmode.context.rank.cursor_context import CursorContext, Rows, pairs_of, spread
from ctxmode.context.rank.network import Features, relative
from ctxmode_index.caching import cached_property
from ctxmode_index.search import FileColumn, Floats, Numbers, SparseVector, line_terms

COMMENT_STARTS = ("//", "#", "*", "/*", "--", '"""')


class Lines:
    """Lines of code from several files, in the order of their paths, with their terms."""

    def __init__(self, context: CursorContext, *selections: Rows) -> None:
        self._context = context
        chosen: Rows = defaultdict(set)
        for selection in selections:
            for file, rows in selection.items():
                chosen[file] |= rows
        self.texts: list[str] = []
        files, all_rows, chunks = [], [], []
        for file in sorted(chosen, key=context.searcher.file_key):
            document = context.searcher.document(file)
            lines, hidden = (
                document.lines,
                context.cursor.in_sight if file == context.resolver.file else (),
            )
            kept = [
                r
                for r in sorted(chosen[file].difference(hidden))
                if r < len(lines) and lines[r].strip()
            ]
            self.texts += [lines[row] for row in kept]
            all_rows += kept
            files.append((file, len(kept)))
            chunks.append(
                document.chunk_starts.searchsorted(kept, "right")
                + (context.searcher.chunks.firsts[file] - 1)
            )
        self.count = len(all_rows)
        self.files: Numbers = np.array([f for f, _ in files], int).repeat([n for _, n in files])
        self.rows: Numbers = np.array(all_rows, int)
        self.chunks = np.concatenate([self.rows[:0], *chunks])
        self._code = list(map(str.lstrip, self.texts))
        self.lengths = np.fromiter(map(len, self._code), float, self.count)
        self.indents = np.fromiter(map(len, self.texts), float, self.count) - self.lengths
        # A run is lines that follow each other, with a blank or two between them at most.
        is_break = (np.diff(self.rows, prepend=-9) > 3) | (np.diff(self.files, prepend=-1) != 0)
        self.runs: Numbers = is_break.cumsum()

        self._places, terms = line_terms(self.texts)
        self._vocabulary, self._words = np.unique(terms, return_inverse=True)
        is_name = terms & 1 == 1
        self.name_places, self.names = self._places[is_name], terms[is_name]
        self._name_words = self._words[is_name]

    @cached_property
    def pairs(self) -> Numbers:
        """For each name, the number of the pair that it ends."""
        return self._pair_vocabulary[1]

    def cued_names(self) -> SparseVector:
        """Terms, weighted by how much the lines before them resemble those before the cursor."""
        return SparseVector(
            self._vocabulary,
            np.bincount(self._words, self._cue[self._places] ** 2, len(self._vocabulary)).astype(
                float
            ),
        )

    def followers(self) -> SparseVector:
        """The names that follow the one that was typed last, with their shares."""
        following = SparseVector.of(self.names[1:][self.names[:-1] == self._context.last_name])
        return SparseVector(following.terms, following.values / (1 + following.values.sum()))

    def features(self, expected: SparseVector) -> Features:
        """`expected` has the chance of each defined name to be used next."""
        context, searcher = self._context, self._context.searcher
        name_counts = np.bincount(self.name_places, minlength=self.count)
        pair_terms, pairs = self._pair_vocabulary
        is_new = (context.pairs_in_sight.at(pair_terms) == 0)[pairs]
        likeness = context.likeness[self.chunks]
        votes = np.bincount(pairs, (self._cue * likeness)[self.name_places], len(pair_terms))
        repeats = np.bincount(pairs, minlength=len(pair_terms))
        chances = expected.at(self._vocabulary)[self._name_words]
        nearness = context.above.at(self._vocabulary)
        is_known = (context.uses.at(self._vocabulary) > 0)[self._name_words]
        is_own = self.files == context.resolver.file
        files = searcher.file_table[self.files]
        shared = files == context.resolver.file_row

        def over_names(values: Floats) -> Floats:
            return np.bincount(self.name_places, values, self.count).astype(float)

        def share(values: Floats) -> Floats:
            return over_names(values) / (name_counts + 0.5)

        # A phrase is likely if each of its names is: as a definition, a variable or a habit.
        habits = relative(self.cued_names().values) ** 0.5
        likely = np.maximum(np.sqrt(chances), np.maximum(nearness, 0.6 * habits)[self._name_words])
        own = {
            "likely_pairs": np.sqrt(over_names(likely * np.roll(likely, 1) * is_new)),
            "expected_pairs": np.sqrt(over_names((chances + np.roll(chances, 1)) * is_new)),
            "like_typed": self._likenesses[0],
            "like_last": self._likenesses[-1],
            "expected_names": np.sqrt(over_names(chances)),
            "near_names": share(nearness[self._name_words]),
            "new_pair_votes": np.log1p(over_names(votes[pairs] * is_new)),
            "names": np.log1p(name_counts),
        }
        return {
            **own,
            **{f"{name}_1_above": self._shifted(values, 1) for name, values in own.items()},
            **{f"{name}_1_below": self._shifted(values, -1) for name, values in own.items()},
            "like_typed_2_above": self._shifted(own["like_typed"], 2),
            "like_last_2_above": self._shifted(own["like_last"], 2),
            "like_last_3_above": self._shifted(own["like_last"], 3),
            "expected_names_2_above": self._shifted(own["expected_names"], 2),
            "like_second_last": self._likenesses[-2],
            "like_second_last_2_above": self._shifted(self._likenesses[-2], 2),
            "cue": self._cue,
            "relative_cue": relative(self._cue),
            "new_pairs": share(is_new),
            "repeated_pairs": share(np.log(repeats)[pairs] * is_new),
            "unlikely_names": np.log1p(over_names(likely < 0.1)),
            "known_names": share(is_known),
            "names_in_function": share((nearness > context.function_nearness)[self._name_words]),
            "names_below": share(context.below.at(self._vocabulary)[self._name_words]),
            "rare_near_terms": np.log1p(self._sum(context.idf.at(self._vocabulary) * nearness)),
            "follows_last_name": over_names(np.roll(self.names, 1) == context.last_name).clip(0, 1),
            "like_function_name": np.log1p(self._sum(context.function_name.at(self._vocabulary))),
            "chunk_likeness": likeness,
            "same_file": is_own,
            "nearness": is_own / np.sqrt(1 + abs(self.rows - context.cursor.row) / 20),
            "same_folder": shared[:, FileColumn.FOLDER],
            "is_test": files[:, FileColumn.IS_TEST],
            "is_open": spread(context.scoped.open_files, len(searcher.live_files))[self.files],
            "is_edited": np.isin(
                self.files << 24 | self.rows,
                [file << 24 | row for file, rows in context.edited_rows.items() for row in rows],
            ),
            **self._shape(),
            **context.features(),
        }

    def _shape(self) -> Features:
        code, lengths, indents = self._code, self.lengths, self.indents
        start = self._context.typed.lstrip()[:4]
        own_indent = len(self._context.typed) - len(self._context.typed.lstrip())
        return {
            "length": np.log1p(lengths),
            "indent_gap": np.tanh((indents - own_indent) / 8),
            "is_indented": indents > 0,
            "is_comment": [line.startswith(COMMENT_STARTS) for line in code],
            "calls": np.log1p([line.count("(") for line in code]),
            "ends_block": [line.startswith(("}", ")")) for line in code],
            "starts_as_typed": [line[:4] == start for line in code],
        }

    @cached_property
    def _pair_vocabulary(self) -> tuple[np.ndarray, Numbers]:
        return np.unique(pairs_of(self.names), return_inverse=True)

    @cached_property
    def _cue(self) -> Floats:
        """How well each line could stand where the cursor's, or one of the next two, does."""
        aligned = self._likenesses[0] + self._shifted(self._likenesses[-1], 1)
        aligned += 0.5 * self._shifted(self._likenesses[-2], 2)
        return np.maximum(
            aligned, 0.7 * np.maximum(self._shifted(aligned, 1), 0.8 * self._shifted(aligned, 2))
        )

    @cached_property
    def _likenesses(self) -> dict[int, Floats]:
        """The share of each of the last three lines, by rarity, that each line here holds."""
        found = {}
        for offset, line in self._context.lines_by_offset.items():
            weights = SparseVector(line.terms, self._context.idf.at(line.terms) + 0.5)
            total = (weights.values * line.values).sum() + 3
            found[offset] = np.minimum(self._sum(weights.at(self._vocabulary)) / total, 1)
        return found

    def _sum(self, by_word: Floats) -> Floats:
        return np.bincount(self._places, by_word[self._words], self.count).astype(float)

    def _shifted(self, values: Floats, lines: int) -> Floats:
        """For each line, the value of the one so many above it in its run."""
        shifted = np.zeros(self.count)
        to, of = (
            (slice(lines, None), slice(-lines))
            if lines > 0
            else (slice(lines), slice(-lines, None))
        )
        shifted[to] = values[of] * (self.runs[to] == self.runs[of])
        return shifted


def lines_near(context: CursorContext) -> list[Rows]:
    """The search's hits, the uncommitted lines, and the cursor's own file."""
    own = {} if context.resolver.file is None else {context.resolver.file: set(context.own_rows)}
    return [context.rows_of(context.hits), context.edited_rows, own]
