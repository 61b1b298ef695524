"""Parses half-typed code as its author means it.

One open bracket or quote can cost a parser the rest of a file. So when a tree has errors, rows
that look unfinished are completed or blanked one at a time, and parsed again incrementally. An
edit stays only if the new tree is better. Rows keep their numbers, so the tree fits the real text.
"""

from typing import NamedTuple

from tree_sitter import Tree

from ctxmode_index.languages import Notation
from ctxmode_index.syntax.error_ranges import ErrorRange, cost_of, errors_in, is_repaired
from ctxmode_index.syntax.grammar import Grammar
from ctxmode_index.syntax.masking import pairs_add_up
from ctxmode_index.syntax.repair_candidates import RepairFinder, RowEdit

MAX_TRIALS = 16
# Trials stop once they have cost this many times the first parse, plus a little for small texts.
EFFORT_FACTOR = 3
FREE_EFFORT = 100


class ParseResult(NamedTuple):
    """A tree, the text that it was parsed from, and its errors."""

    source: bytes
    lines: list[bytes]
    tree: Tree
    errors: list[ErrorRange]
    original: Tree  # before any repair
    edited_rows: frozenset[int] = frozenset()


def parse_with_repairs(source: bytes, grammar: Grammar, notation: Notation) -> ParseResult:
    tree = grammar.parse(source)
    parsed = ParseResult(source, source.split(b"\n"), tree, errors_in(tree, source, notation), tree)
    # Where macros fill finished code with errors, only an unclosed pair justifies the search.
    if not parsed.errors or (notation.has_preprocessor and pairs_add_up(source, notation)):
        return parsed
    trials = _Trials(grammar, notation)
    while parsed.errors and not trials.are_spent and (better := trials.improve(parsed)):
        parsed = better
    return parsed


class _Trials:
    """Tries repairs on one text, within a budget of parses and of effort."""

    def __init__(self, grammar: Grammar, notation: Notation) -> None:
        self._grammar = grammar
        self._notation = notation
        self._max_effort = grammar.effort * (1 + EFFORT_FACTOR) + FREE_EFFORT
        self._count = 0

    @property
    def are_spent(self) -> bool:
        return self._count >= MAX_TRIALS or self._grammar.effort > self._max_effort

    def improve(self, parsed: ParseResult) -> ParseResult | None:
        """The first repair that removes errors and adds none, or else the most helpful."""
        # With two breaks, repairing one may leave the error as large as it was.
        best, best_cost = None, cost_of(parsed.errors) + 1
        tried: list[RowEdit] = []
        finder = RepairFinder(parsed.source, parsed.lines, self._notation)
        for row, repairs, refinements, is_guess in finder.candidates(parsed.errors):
            for repair in repairs:
                if self.are_spent:
                    return best
                if repair in tried:
                    continue
                tried.append(repair)
                trial = self._edited(parsed, repair)
                if is_repaired(parsed.errors, trial.errors, row):
                    return self._refined(trial, refinements)
                is_involved = any(start <= row < stop for start, stop, _ in parsed.errors)
                if is_involved and not is_guess and cost_of(trial.errors) < best_cost:
                    best, best_cost = trial, cost_of(trial.errors)
        return best

    def _refined(self, parsed: ParseResult, refinements: list[RowEdit]) -> ParseResult:
        for refinement in refinements:
            trial = self._edited(parsed, refinement)
            if cost_of(trial.errors) <= cost_of(parsed.errors):
                return trial
        return parsed

    def _edited(self, parsed: ParseResult, edit: RowEdit) -> ParseResult:
        self._count += 1
        old, lines = parsed.lines, parsed.lines.copy()
        for row, line in edit.items():
            lines[row] = line
        source = b"\n".join(lines)

        first, last = min(edit), max(edit)
        start = sum(map(len, old[:first])) + first
        old_end = start + len(b"\n".join(old[first : last + 1]))
        new_end = old_end + len(source) - len(parsed.source)
        tree = parsed.tree.copy()
        tree.edit(
            start, old_end, new_end, (first, 0), (last, len(old[last])), (last, len(lines[last]))
        )
        tree = self._grammar.parse(source, tree)
        errors = errors_in(tree, source, self._notation)
        return ParseResult(
            source, lines, tree, errors, parsed.original, parsed.edited_rows | {last}
        )
