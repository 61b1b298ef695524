"""Turns a ranking into passages: the best definition whole, its helpers, and leads to the rest."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ctxmode.context.candidate import Candidate, Spot, Variant, signature_rows
from ctxmode.context.extents import abridged, doc_rows, lead, short_signature
from ctxmode.context.rank.network import network
from ctxmode.context.rank.question.chunks import symbols_of
from ctxmode.context.resolve.helpers import helpers_of
from ctxmode.context.sources.base import SourceInput
from ctxmode.context.sources.search import Search
from ctxmode_index.caching import cached_property
from ctxmode_index.document import Document
from ctxmode_index.search import ChunkColumn, distinct_terms
from ctxmode_index.syntax.outline import TYPE_KINDS, Symbol

BEST_SHARE = 0.5  # of the room, which the best definition may take before all else
# Lines of code up to which a definition is given whole.
LONGEST_BEST, LONGEST_TYPE, LONGEST_OTHER = 120, 50, 40
FUNCTION_BONUS = 2  # a function shows more than the head of its class does
LEAST_EVIDENCE, FILE_POWER = 0.2, 0.5
ATTENTION_TOKENS = 100  # what a passage costs its reader, however short it is
MOST_MEMBERS = 12
MARGIN = 2  # lines around a piece of a long function
LEAD_WEIGHT, MOST_LEADS = 1.2, 10  # times a file's chance, for naming it and the definition in it
WORKER_SHARE, HELPER_SHARE, MOST_HELPERS = 0.6, 0.2, 3  # of the best file's chance
MENTION_UTILITY = 0.5
ABRIDGED_SHARE = 0.97
HEADING_CHARACTERS, CHARACTERS_PER_TOKEN = 40, 4.5
OFFERED_BUDGETS = 1.5  # reading a file is the slowest step, so little more is offered than can fit
FEWEST_OFFERED = 1000  # tokens


class Hit(NamedTuple):
    """A chunk of the pool, once its file has been read."""

    at: int
    file: int
    document: Document
    rows: range


class Passages:
    """The candidates for one search. `subject` names what was searched for, in their reasons."""

    def __init__(self, found: Search, given: SourceInput, subject: str, floor: float) -> None:
        self._ranking, self._mentions = found
        self._pool = pool = found.ranking.pool
        self._given, self._subject, self._floor = given, subject, floor
        # Of equally likely chunks, one who asks wants that of the best file, which holds their words.
        features, task = found.ranking.chunk_features, found.ranking.task_share
        evidence = features["coverage"] / (features["coverage"].max() + 1e-9) + LEAST_EVIDENCE
        appeal = evidence * found.ranking.file_chances[pool.groups] ** FILE_POWER
        chances = found.ranking.chunk_chances * appeal ** (1 - task)
        self._chances = chances = chances / chances.sum()
        file_chances = found.ranking.file_chances
        self._scores = found.ranking.chances_by_file
        for mention in found.mentions:
            self._scores[mention.file] = max(self._scores.get(mention.file, 0), mention.certainty)
        self._symbols = np.unique(symbols_of(pool), return_inverse=True)[1]
        self._of_symbols = np.bincount(self._symbols, chances)[self._symbols]
        merit = chances * np.where(features["is_function"], FUNCTION_BONUS, 1)
        order = np.argsort(-file_chances, kind="stable")[:MOST_LEADS]
        # The best chunk of each of the best files.
        self._leading = np.lexsort((-merit, pool.groups))[pool.starts][order]
        self._file_chances = file_chances[order]

    def candidates(self) -> list[Candidate]:
        found = [*self._pointed_at(), self.best, *self._helpers(), *self._leads(), *self._others()]
        return self._assigned(found)

    def leads_beside(self, files: Container[int]) -> list[Candidate]:
        """For an answer that has its definition from those files already."""
        return self._assigned(each for each in self._leads(0) if each.file not in files)

    @cached_property
    def best(self) -> Candidate:
        """The likeliest definition of the likeliest file, growing from its lead to all of it."""
        _, _, document, rows = hit = self._hit(self._leading[0])
        row = self._telling_row(hit)
        around = [s for s in document.lineage(document.symbol_at(row)) if s.kind != "module"]
        functions = [s for s in around if s.is_function and _length(document, s) <= LONGEST_BEST]
        symbol = functions[-1] if functions else next(iter(around), None)
        steps: list[Sequence[int]] = [lead(document, row, rows)]
        if not symbol or not document.language.is_code:
            steps.append(rows)
        elif _length(document, symbol) <= (LONGEST_BEST if symbol.is_function else LONGEST_TYPE):
            whole = range(symbol.start, symbol.stop)
            steps += [
                [row for row in self._piece(hit, symbol) if row in whole],
                abridged(document, symbol, whole),
                whole[symbol.head - symbol.start :],
            ]
        else:
            steps += [self._piece(hit, symbol), self._members(hit, symbol)]
        variants, shown = list[Variant](), set[int]()
        for step in steps:
            if not shown.issuperset(step):
                shown.update(step)
                share = 1 - 0.5 ** (1 + len(variants))
                variants.append(Variant(sorted(shown), self._file_chances[0] * share))
        found = self._found(hit, variants, symbol.head if symbol and symbol.is_function else row, 1)
        return replace(found, symbol=symbol, guarantee=1, guaranteed_share=BEST_SHARE)

    def _pointed_at(self) -> Iterator[Candidate]:
        for file, row, rows, certainty, reason in self._mentions:
            if rows:
                variants = [Variant(rows, MENTION_UTILITY * certainty)]
                yield self._candidate(file, variants, reason, row, 2 * certainty + 0.1)

    def _helpers(self) -> Iterator[Candidate]:
        caller, scoped = self.best.symbol, self._pool.scoped
        if not caller or not caller.is_function:
            return
        for file, helper, does_the_work in islice(
            helpers_of(scoped, self.best.file, caller), MOST_HELPERS
        ):
            document = scoped.searcher.document(file)
            utility = self._file_chances[0] * (WORKER_SHARE if does_the_work else HELPER_SHARE)
            variants = [Variant(short_signature(helper), utility / 8)]
            if _length(document, helper) <= LONGEST_OTHER:
                code = range(helper.head, helper.stop)
                variants.append(Variant(abridged(document, helper, code), utility))
            yield self._candidate(file, variants, f"called by {caller.name}", helper.head, 0)

    def _leads(self, skipped: int = 1) -> Iterator[Candidate]:
        """A few lines of each likely file, which tell the reader what it has to offer."""
        for at, chance in zip(self._leading[skipped:], self._file_chances[skipped:], strict=True):
            if chance * LEAD_WEIGHT * CHARACTERS_PER_TOKEN > self._floor * HEADING_CHARACTERS:
                row = self._telling_row(hit := self._hit(at))
                rows = lead(hit.document, row, hit.rows)
                yield self._found(hit, [Variant(rows, chance * LEAD_WEIGHT)], row, 0.9)

    def _others(self) -> Iterator[Candidate]:
        """The likeliest chunks for their size. A short function is given whole, and once."""
        sizes = (self._pool.table[:, ChunkColumn.SIZE] + HEADING_CHARACTERS) / CHARACTERS_PER_TOKEN
        # What matches nothing itself is offered only as the rest of a function that does.
        matches = np.bincount(self._symbols, self._pool.matches_words | self._pool.matches_meaning)
        densities = self._chances * (matches[self._symbols] > 0) / sizes
        best = np.argsort(-densities, kind="stable")
        room = OFFERED_BUDGETS * max(FEWEST_OFFERED, self._given.budget)
        best = best[densities[best] > self._floor / 2]
        best = best[
            (sizes[best].cumsum() - sizes[best] < room)
            & (self._chances[best] > self._floor * ATTENTION_TOKENS)
        ]
        given_whole = set[int]()
        for hit in (self._hit(at) for at in best if self._symbols[at] not in given_whole):
            _, _, document, rows = hit
            symbol, utility = document.subject_of(rows), self._chances[hit.at]
            variants = [Variant(rows, utility)]
            if symbol and document.language.is_code:
                if symbol.is_function and _length(document, symbol) <= LONGEST_OTHER:
                    given_whole.add(self._symbols[hit.at])
                    rows = range(min(rows.start, symbol.start), max(rows.stop, symbol.stop))
                    utility = self._of_symbols[hit.at]
                piece = self._piece(hit._replace(rows=rows), symbol)
                variants = [
                    Variant(piece, utility * ABRIDGED_SHARE),
                    Variant(sorted({*piece, *rows}), utility),
                ]
            row = symbol.head if symbol and symbol.head in variants[0].rows else rows[0]
            yield self._found(hit, variants, row, utility / 2)

    def _piece(self, hit: Hit, symbol: Symbol) -> list[int]:
        """A chunk under its symbol's signature, with a long doc cut short."""
        start, stop = hit.rows.start, hit.rows.stop
        if symbol.is_function:
            start = min(start, max(symbol.head, start - MARGIN))
            stop = max(stop, min(symbol.stop, stop + MARGIN))
        signature = signature_rows([symbol]) if symbol.head >= start else short_signature(symbol)
        return abridged(hit.document, symbol, sorted({*signature, *range(start, stop)}))

    def _members(self, hit: Hit, owner: Symbol) -> list[int]:
        """The first lines of a type's likeliest methods."""
        pool = self._pool
        places = np.flatnonzero(pool.file_of == hit.file)
        starts = pool.table[
            places[np.argsort(-self._chances[places], kind="stable")], ChunkColumn.START
        ]
        likeliest = (hit.document.symbol_at(start) for start in starts.tolist())
        methods = methods_of(hit.document, owner)
        heads = dict.fromkeys(
            each.head for each in (*likeliest, *methods) if each and each in methods
        )
        return list(heads)[:MOST_MEMBERS]

    def _hit(self, at: int) -> Hit:
        pool = self._pool
        file, span = int(pool.file_of[at]), pool.table[at, [ChunkColumn.START, ChunkColumn.STOP]]
        return Hit(int(at), file, pool.searcher.document(file), range(*span.tolist()))

    def _telling_row(self, hit: Hit) -> int:
        """The row that says most of the question. One that names a definition is preferred."""
        document, rows = hit.document, hit.rows
        places, terms = distinct_terms(document.lines[rows.start : rows.stop])
        scores = np.bincount(places, self._pool.terms.importance.at(terms) + 1e-4, len(rows)) * 1.0
        for head in (s.head - rows.start for s in document.outline.symbols if s.head in rows):
            scores[head] = 1.5 * scores[head] + 0.01
        scores[[row - rows.start for row in document.outline.import_rows if row in rows]] /= 4
        return rows[int(scores.argmax())]

    def _found(self, hit: Hit, variants: list[Variant], row: int, standing: float) -> Candidate:
        pool, ranker = self._pool, network("chunks")
        how = "is close in meaning to" if pool.matches_meaning[hit.at] else "goes with a match for"
        reason = f"{'matches' if pool.matches_words[hit.at] else how} {self._subject}"
        features = partial(ranker.strongest, self._ranking.chunk_features, hit.at)
        return replace(
            self._candidate(hit.file, variants, reason, row, standing), features=features
        )

    def _candidate(
        self, file: int, variants: list[Variant], reason: str, row: int, standing: float
    ) -> Candidate:
        """Its score is its file's. Of a file's candidates, the best `standing` names the item."""
        document = self._pool.searcher.document(file)
        symbol, focus, rows = document.symbol_at(row), None, variants[-1].rows
        if not self._given.request.is_by_relevance:  # each function has its own time, and item
            functions = [each for each in document.lineage(symbol) if each.is_function]
            outer = functions[-1] if functions else None
            focus = range(outer.start, outer.stop) if outer else range(rows[0], rows[-1] + 1)
        score = float(min(0.99, self._scores.get(file, 0)) + standing * 1e-6)
        spot = None if symbol and symbol.head == row else Spot(row)
        variants = [Variant(rows, float(utility)) for rows, utility in variants]
        return Candidate(
            "retrieved", file, document, focus, symbol, variants, score, reason, spot=spot
        )

    def _assigned(self, found: Iterable[Candidate]) -> list[Candidate]:
        assign = self._given.sources.assign
        return [each for one in found for each in assign(one, one.variants[-1].rows)]


def methods_of(document: Document, owner: Symbol) -> list[Symbol]:
    symbols = document.outline.symbols
    inside = (s for s in symbols if owner.head < s.head < owner.stop and s.is_function)
    return [s for s in inside if symbols[s.parent] is owner and owner.kind in TYPE_KINDS]


def _length(document: Document, symbol: Symbol) -> int:
    """Its lines, but for its doc."""
    return symbol.stop - symbol.start - len(doc_rows(document, symbol))
