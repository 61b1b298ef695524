"""What speaks for a name, a type or a file being used next."""

import numpy as np

from ctxmode.context.rank.cursor_context import CursorContext, spread
from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import relative
from ctxmode_index.search import (
    IS_VALUE,
    KINDS,
    FileColumn,
    Floats,
    Numbers,
    SparseVector,
    SymbolColumn,
    Terms,
    line_terms,
    name_term,
    prefix_term,
    top,
)

MOST_CANDIDATES = 1500
RELATED_FILES = 24  # all their symbols are looked at
SIMILAR_FILES = 6
MOST_OPEN_FILES = 8
MOST_RECENT_EDITS = 40
MOST_PER_FILE = 400
COMMONEST_DEFINITION = 40  # a name that is defined more often says little of any one definition

_CLOSENESS = {
    "same_file": 2.0, "same_folder": 0.5, "imported_file": 1.0, "in_qualifier": 4.0,
    "module_above": 1.0, "open_file": 0.7, "edited_file": 2.0, "file_use": 0.5,
    "file_near_use": 1.0, "file_likeness": 0.7, "similar_path": 0.7, "changed_together": 1.0,
}  # fmt: skip


class CandidateGenerator:
    """Gathers the definitions that might be used next, and the evidence for each."""

    def __init__(self, context: CursorContext, lines: Lines) -> None:
        self._context = context
        self._searcher = context.searcher
        self._own_file = context.resolver.file
        self.receiver_types = (
            context.resolver.types_of(context.receiver) if context.receiver else []
        )
        self._gather_names(lines)
        self._follow_own_names()
        self._relate_files()

    def pool(self) -> Numbers:
        """A rough score picks the few that the network will see."""
        context, searcher = self._context, self._searcher
        evidence = [
            (context.above, 3.0), (context.below, 2.0), (context.imported, 1.0),
            (self.in_own_file, 0.7), (self.in_hits, 1.5), (self.cued, 1.5), (self.followers, 3.0),
            (self.in_edits, 0.7), (self.in_similar_files, 0.15), (self.in_open_files, 0.15),
            (self.in_recent, 0.1),
        ]  # fmt: skip
        terms = np.concatenate([vector.terms for vector, _ in evidence])
        weights = np.concatenate([weight * np.minimum(t.values, 3) for t, weight in evidence])
        named = SparseVector.of(terms[terms & 1 == 1], weights[terms & 1 == 1])
        types = [*self.receiver_types, *context.resolver.own_types]
        owners = [(np.array(types, np.uint32), np.full(len(types), 1.5))]
        owners += [(t.terms, np.sqrt(t.values)) for t in (self.given, self.owner_near_use)]
        owners.append((context.above.terms, context.above.values * (context.above.terms & 1)))
        terms = np.concatenate([named.terms, *(each & ~np.uint32(1) for each, _ in owners)])
        weights = np.concatenate([named.values, *(each for _, each in owners)])
        if len(context.partial_word) > 1:
            terms = np.append(terms, np.uint32(prefix_term(context.partial_word)))
            weights = np.append(weights, 1.5)
        wanted = SparseVector.of(terms[weights > 0.05], weights[weights > 0.05])
        found = searcher.definitions.matches(wanted.terms)
        namesakes = np.bincount(found.terms, minlength=len(wanted.terms))
        dilution = np.where(wanted.terms & 1, np.sqrt(namesakes), 1 + np.log1p(namesakes / 30))
        related = top(self.closeness, RELATED_FILES)[: 4 * RELATED_FILES]
        symbols = np.concatenate([found.rows, searcher.symbols.in_files(related, MOST_PER_FILE)])
        symbols, at = np.unique(symbols, return_inverse=True)
        gains = (wanted.values / dilution.clip(1))[found.terms]
        files = searcher.symbols.files_of(symbols)
        rough = np.bincount(at[: len(gains)], gains, len(symbols)) + 0.3 * self.closeness[files]
        table = searcher.symbol_table(symbols)
        kinds = table[:, SymbolColumn.KIND]
        is_reachable = (table[:, SymbolColumn.IS_LOCAL] == 0) | (files == self._own_file)
        is_definition = (kinds != KINDS["impl"]) & (kinds != KINDS["module"])
        # A constructor is offered with its type.
        is_definition &= table[:, SymbolColumn.NAME] != table[:, SymbolColumn.OWNER]
        rough *= context.is_of_family[files] & is_reachable & is_definition
        return symbols[top(rough * np.where(IS_VALUE[kinds], 0.4, 1), MOST_CANDIDATES)]

    def _gather_names(self, lines: Lines) -> None:
        """Who uses which names: this file, code like it, and the rest of the working set."""
        context, searcher = self._context, self._searcher
        users, names = searcher.names_in(context.hits)
        self.in_hits = SparseVector.of(names, context.likeness[context.hits][users] ** 2)
        self.cued, self.followers = lines.cued_names(), lines.followers()
        self.in_own_file = self._names_of([] if self._own_file is None else [self._own_file])
        others = [
            f for f in context.scoped.open_files if f != self._own_file and context.is_of_family[f]
        ]
        self.in_open_files = self._names_of(others[:MOST_OPEN_FILES])

        self._file_likeness = np.zeros(len(searcher.live_files))
        like = np.flatnonzero(context.likeness > 0.3)
        np.maximum.at(self._file_likeness, searcher.chunks.files_of(like), context.likeness[like])
        beside = (
            searcher.file_table[:, FileColumn.FOLDER]
            == context.resolver.file_row[FileColumn.FOLDER]
        )
        similarity = self._file_likeness * (1 + 0.5 * beside)
        similarity[[] if self._own_file is None else [self._own_file]] = 0
        self.in_similar_files = self._names_of(
            top(similarity, SIMILAR_FILES).tolist()[: 4 * SIMILAR_FILES]
        )

        edited = (
            searcher.document(f).lines[r] for f, rows in context.edited_rows.items() for r in rows
        )
        self.in_edits = SparseVector.of(line_terms(edited)[1])
        recent = [each for each in context.scoped.edits if context.is_of_family[each.file]][
            :MOST_RECENT_EDITS
        ]
        chunks = [
            searcher.chunks.firsts[file] + n for file, _, edit in recent for n in edit.chunks[:4]
        ]
        self.in_recent = SparseVector.of(searcher.names_in(np.array(chunks, int))[1])

    def _names_of(self, files: list[int]) -> SparseVector:
        """How many of the files use each name."""
        return SparseVector.of(
            np.concatenate([np.zeros(0, np.uint32), *map(self._searcher.names_of_file, files)])
        )

    def _follow_own_names(self) -> None:
        """One step from the names that this file uses: to their files, owners and types."""
        context, searcher = self._context, self._searcher
        names = np.union1d(self.in_own_file.terms, context.uses.terms[context.uses.terms & 1 == 1])
        found = searcher.definitions.matches(names)
        files = searcher.symbols.files_of(found.rows)
        namesakes = np.bincount(found.terms, context.is_of_family[files], len(names))[found.terms]
        kept = context.is_of_family[files] & (namesakes <= COMMONEST_DEFINITION)
        files, of_name, share = files[kept], found.terms[kept], 1 / namesakes[kept]
        table = searcher.symbol_table(found.rows[kept])
        nearness = np.maximum(context.above.at(names), 0.6 * context.below.at(names))[of_name]
        near = share * nearness**2
        count = len(searcher.live_files)
        self._file_use = np.bincount(files, share, count).astype(float)
        self._file_near_use = np.bincount(files, near, count).astype(float)
        self.owner_use = _rounded(table[:, SymbolColumn.OWNER], share)
        self.owner_near_use = _rounded(table[:, SymbolColumn.OWNER], near)
        self.given = _rounded(table[:, SymbolColumn.GIVES].ravel(), near.repeat(3))
        self.taken = _rounded(table[:, SymbolColumn.TAKES].ravel(), near.repeat(3))

    def _relate_files(self) -> None:
        context, searcher = self._context, self._searcher
        count, bindings = len(searcher.live_files), context.resolver.bindings
        shared = searcher.file_table == context.resolver.file_row
        own_path = line_terms([context.cursor.file_key.path.rpartition("/")[2].partition(".")[0]])[
            1
        ]
        own_path = np.unique(own_path[own_path & 1 == 0])
        module_nearness = np.zeros(count)
        terms = np.array([name_term(alias) for alias in bindings.modules], np.uint32)
        for files, nearness in zip(bindings.modules.values(), context.above.at(terms), strict=True):
            module_nearness[files] = nearness
        self.by_file: dict[str, Floats] = {
            "same_file": spread([] if self._own_file is None else [self._own_file], count),
            "same_folder": shared[:, FileColumn.FOLDER],
            "imported_file": spread(bindings.files(), count),
            "in_qualifier": spread(context.resolver.module_files(context.receiver), count),
            "module_above": module_nearness,
            "open_file": spread(context.scoped.open_files, count),
            "edited_file": spread(context.edited_rows, count),
            "file_use": np.log1p(self._file_use.round(6)),
            "file_near_use": np.sqrt(self._file_near_use.round(6)),
            "file_likeness": self._file_likeness,
            "similar_path": relative(
                searcher.path_words.bm25(own_path).scores(np.ones(len(own_path)))
            ),
            "changed_together": context.scoped.changed_with(context.cursor.file_key),
        }
        self.closeness = np.zeros(count)
        for feature, values in self.by_file.items():
            self.closeness += _CLOSENESS[feature] * values
        self.closeness *= context.is_of_family & searcher.live_files


def _rounded(terms: Terms, weights: Floats) -> SparseVector:
    """Rounded, since the order of a sum here depends on how the files are stored."""
    vector = SparseVector.of(terms[terms != 0], weights[terms != 0])
    return SparseVector(vector.terms, vector.values.round(6))
