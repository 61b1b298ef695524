"""Ranks lines of other code by how much of what is typed next they are likely to show."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from ctxmode.context.rank.network import Signals, relative
from ctxmode.context.rank.scene import Rows, Scene, pairs_of, spread
from ctxmode_index.search.snapshot import Numbers
from ctxmode_index.search.tables import FileColumn
from ctxmode_index.search.tally import Floats, Tally
from ctxmode_index.syntax.terms import line_terms

COMMENT_STARTS = ("//", "#", "*", "/*", "--", '"""')


class Lines:
    """Lines of code from several files, in the order of their paths, with their terms."""

    def __init__(self, scene: Scene, *selections: Rows) -> None:
        self._scene = scene
        chosen: Rows = defaultdict(set)
        for selection in selections:
            for file, rows in selection.items():
                chosen[file] |= rows
        self.texts: list[str] = []
        files, all_rows, chunks = [], [], []
        for file in sorted(chosen, key=scene.snapshot.place):
            document = scene.snapshot.document(file)
            lines, hidden = (
                document.lines,
                scene.cursor.in_sight if file == scene.resolver.file else (),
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
                + (scene.snapshot.chunks.firsts[file] - 1)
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

    def cued_names(self) -> Tally:
        """Terms, weighted by how much the lines before them resemble those before the cursor."""
        return Tally(
            self._vocabulary,
            np.bincount(self._words, self._cue[self._places] ** 2, len(self._vocabulary)).astype(
                float
            ),
        )

    def followers(self) -> Tally:
        """The names that follow the one that was typed last, with their shares."""
        following = Tally.of(self.names[1:][self.names[:-1] == self._scene.last_name])
        return Tally(following.terms, following.values / (1 + following.values.sum()))

    def signals(self, expected: Tally) -> Signals:
        """`expected` has the chance of each defined name to be used next."""
        scene, snapshot = self._scene, self._scene.snapshot
        name_counts = np.bincount(self.name_places, minlength=self.count)
        pair_terms, pairs = self._pair_vocabulary
        is_new = (scene.pairs_in_sight.at(pair_terms) == 0)[pairs]
        likeness = scene.likeness[self.chunks]
        votes = np.bincount(pairs, (self._cue * likeness)[self.name_places], len(pair_terms))
        repeats = np.bincount(pairs, minlength=len(pair_terms))
        chances = expected.at(self._vocabulary)[self._name_words]
        nearness = scene.above.at(self._vocabulary)
        is_known = (scene.uses.at(self._vocabulary) > 0)[self._name_words]
        is_own = self.files == scene.resolver.file
        files = snapshot.file_table[self.files]
        shared = files == scene.resolver.file_row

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
            "names_in_function": share((nearness > scene.function_nearness)[self._name_words]),
            "names_below": share(scene.below.at(self._vocabulary)[self._name_words]),
            "rare_near_terms": np.log1p(self._sum(scene.rarity.at(self._vocabulary) * nearness)),
            "follows_last_name": over_names(np.roll(self.names, 1) == scene.last_name).clip(0, 1),
            "like_function_name": np.log1p(self._sum(scene.function_name.at(self._vocabulary))),
            "chunk_likeness": likeness,
            "same_file": is_own,
            "nearness": is_own / np.sqrt(1 + abs(self.rows - scene.cursor.row) / 20),
            "same_folder": shared[:, FileColumn.FOLDER],
            "is_test": files[:, FileColumn.IS_TEST],
            "is_open": spread(scene.view.open_files, len(snapshot.live_files))[self.files],
            "is_edited": np.isin(
                self.files << 24 | self.rows,
                [file << 24 | row for file, rows in scene.edited_rows.items() for row in rows],
            ),
            **self._shape(),
            **scene.signals(),
        }

    def _shape(self) -> Signals:
        code, lengths, indents = self._code, self.lengths, self.indents
        start = self._scene.typed.lstrip()[:4]
        own_indent = len(self._scene.typed) - len(self._scene.typed.lstrip())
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
        for offset, line in self._scene.lines_by_offset.items():
            weights = Tally(line.terms, self._scene.rarity.at(line.terms) + 0.5)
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


def lines_near(scene: Scene) -> list[Rows]:
    """The search's hits, the uncommitted lines, and the cursor's own file."""
    own = {} if scene.resolver.file is None else {scene.resolver.file: set(scene.own_rows)}
    return [scene.rows_of(scene.hits), scene.edited_rows, own]
