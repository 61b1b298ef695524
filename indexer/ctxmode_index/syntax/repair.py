"""Parses half-typed code as its author means it.

One open bracket or quote can cost a parser the rest of a file. So when a tree is damaged, rows
that look unfinished are completed or blanked one at a time, and parsed again incrementally. An
edit stays only if the parser bears it out.
Rows keep their numbers, so the tree fits the real text.
"""

from dataclasses import dataclass

from tree_sitter import Tree

from ctxmode_index.syntax.damage import Damage, damage_in, is_cured, weight_of
from ctxmode_index.syntax.grammar import Grammar
from ctxmode_index.syntax.languages import Notation
from ctxmode_index.syntax.sketch import pairs_add_up
from ctxmode_index.syntax.suspects import Suspects, TextEdit

MAX_TRIALS = 16
# Trials stop once they have cost this many times the first parse, plus a little for small texts.
EFFORT_FACTOR = 3
FREE_EFFORT = 100


@dataclass(frozen=True)
class Reading:
    """A tree, and the text that it was parsed from."""

    source: bytes
    lines: list[bytes]
    tree: Tree
    damage: list[Damage]


def repaired_reading(source: bytes, grammar: Grammar, notation: Notation) -> Reading:
    tree = grammar.parse(source)
    reading = Reading(source, source.split(b"\n"), tree, damage_in(tree, source, notation))
    # Where macros fill finished code with errors, only an unclosed pair is worth the search.
    if not reading.damage or (notation.has_preprocessor and pairs_add_up(source, notation)):
        return reading
    trials = _Trials(grammar, notation)
    while reading.damage and not trials.are_spent and (better := trials.improve(reading)):
        reading = better
    return reading


class _Trials:
    def __init__(self, grammar: Grammar, notation: Notation) -> None:
        self._grammar = grammar
        self._notation = notation
        self._max_effort = grammar.effort * (1 + EFFORT_FACTOR) + FREE_EFFORT
        self._count = 0

    @property
    def are_spent(self) -> bool:
        return self._count >= MAX_TRIALS or self._grammar.effort > self._max_effort

    def improve(self, reading: Reading) -> Reading | None:
        """The first repair that cures some damage and does none, or else the most helpful."""
        # With two breaks, mending one may leave the error as large as it was.
        best, best_weight = None, weight_of(reading.damage) + 1
        tried: list[TextEdit] = []
        suspects = Suspects(reading.source, reading.lines, self._notation)
        for row, repairs, refinements, is_guess in suspects.behind(reading.damage):
            for repair in repairs:
                if self.are_spent:
                    return best
                if repair in tried:
                    continue
                tried.append(repair)
                trial = self._edited(reading, repair)
                if is_cured(reading.damage, trial.damage, row):
                    return self._refined(trial, refinements)
                is_involved = any(start <= row < stop for start, stop, _ in reading.damage)
                if is_involved and not is_guess and weight_of(trial.damage) < best_weight:
                    best, best_weight = trial, weight_of(trial.damage)
        return best

    def _refined(self, reading: Reading, refinements: list[TextEdit]) -> Reading:
        for refinement in refinements:
            trial = self._edited(reading, refinement)
            if weight_of(trial.damage) <= weight_of(reading.damage):
                return trial
        return reading

    def _edited(self, reading: Reading, edit: TextEdit) -> Reading:
        self._count += 1
        old, lines = reading.lines, reading.lines.copy()
        for row, line in edit.items():
            lines[row] = line
        source = b"\n".join(lines)

        first, last = min(edit), max(edit)
        start = sum(map(len, old[:first])) + first
        old_end = start + len(b"\n".join(old[first : last + 1]))
        new_end = old_end + len(source) - len(reading.source)
        tree = reading.tree.copy()
        tree.edit(
            start, old_end, new_end, (first, 0), (last, len(old[last])), (last, len(lines[last]))
        )
        tree = self._grammar.parse(source, tree)
        return Reading(source, lines, tree, damage_in(tree, source, self._notation))
