"""Ranks definitions by their chance of being used in the next few lines."""

import numpy as np

from ctxmode.context.rank.cursor_context import CursorContext
from ctxmode.context.rank.generation import CandidateGenerator
from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import Features, best_of_group
from ctxmode_index.caching import cached_property
from ctxmode_index.search import (
    IS_FUNCTION,
    IS_VALUE,
    FileColumn,
    Floats,
    Mask,
    SparseVector,
    SymbolColumn,
    Terms,
    name_term,
    prefix_term,
)


class Symbols:
    """The definitions that are worth weighing, in a repeatable order."""

    def __init__(self, context: CursorContext, lines: Lines) -> None:
        self._context = context
        self._searcher = searcher = context.searcher
        self._own_file = context.resolver.file
        self._generator = CandidateGenerator(context, lines)
        self.numbers = searcher.in_order(searcher.symbols, self._generator.pool())
        self.count = len(self.numbers)
        self.files = searcher.symbols.files_of(self.numbers)
        self.table = searcher.symbol_table(self.numbers)
        self.names = self.table[:, SymbolColumn.NAME]

    @cached_property
    def features(self) -> Features:
        names, of_name = np.unique(self.names, return_inverse=True)
        by_name = {
            feature: values[of_name] for feature, values in self._name_features(names).items()
        }
        by_file = {
            feature: values[self.files] for feature, values in self._generator.by_file.items()
        }
        found = (
            by_name
            | by_file
            | self._owner_features()
            | self._own_features()
            | self._part_features()
        )
        # Of several with one name, the one in the most closely related file is likely meant.
        closeness = (
            self._generator.closeness[self.files] + found["owner_above"] + found["of_receiver"]
        )
        rivals = {
            "behind_namesake": best_of_group(closeness, of_name) - closeness,
            "close_namesakes": np.log(np.bincount(of_name))[of_name],
        }
        return found | rivals | self._context.features()

    def _name_features(self, names: Terms) -> dict[str, Floats]:
        context = self._context
        above, uses = context.above.at(names), context.uses.at(names)
        imported = context.imported.at(names) > 0
        external = SparseVector.of(
            np.array([*map(name_term, context.resolver.bindings.external)], np.uint32)
        )
        return {
            "above": above,
            "below": context.below.at(names),
            "in_sight": context.in_sight.at(names) > 0,
            "called_in_sight": context.called_in_sight.at(names) > 0,
            "used_in_function": above > context.function_nearness,
            "uses_here": np.log1p(uses),
            "in_own_file": self._generator.in_own_file.at(names),
            "imported": imported,
            "imported_unused": imported & (uses == 0),
            "imported_from_outside": external.at(names),
            "in_hits": np.log1p(self._generator.in_hits.at(names)),
            "cued": np.sqrt(self._generator.cued.at(names)),
            "follows_last_name": np.sqrt(self._generator.followers.at(names)),
            "in_similar_files": np.log1p(self._generator.in_similar_files.at(names)),
            "in_open_files": np.log1p(self._generator.in_open_files.at(names)),
            "in_edits": np.log1p(self._generator.in_edits.at(names)),
            "in_recent_changes": np.log1p(self._generator.in_recent.at(names)),
            "popularity": np.log1p(self._searcher.users_of(names)),
            "namesakes": np.log(
                np.bincount(self._searcher.definitions.matches(names).terms, minlength=len(names))
            ),
            "type_given_nearby": np.sqrt(self._generator.given.at(names)),
            "type_taken_nearby": np.sqrt(self._generator.taken.at(names)),
            "members_used": np.log1p(self._generator.owner_use.at(names)),
        }

    def _owner_features(self) -> dict[str, Floats]:
        context = self._context
        owners, of_owner = np.unique(self.table[:, SymbolColumn.OWNER], return_inverse=True)
        found = {
            "has_owner": owners != 0,
            "owner_above": context.above.at(owners),
            "owner_below": context.below.at(owners),
            "owner_imported": context.imported.at(owners) > 0,
            "owner_in_hits": np.log1p(self._generator.in_hits.at(owners)),
            "owner_use": np.log1p(self._generator.owner_use.at(owners)),
            "owner_near_use": np.sqrt(self._generator.owner_near_use.at(owners)),
            "owner_given_nearby": np.sqrt(self._generator.given.at(owners)),
            "of_receiver": _by_descent(self._generator.receiver_types).at(owners),
            "of_own_type": _by_descent(context.resolver.own_types).at(owners),
            "receiver_known": np.full(
                len(owners), np.isin(owners, self._generator.receiver_types).any()
            ),
            "owner_size": np.log(np.bincount(of_owner, minlength=len(owners))) * (owners != 0),
        }
        return {feature: values[of_owner] for feature, values in found.items()}

    def _own_features(self) -> dict[str, Floats]:
        context, searcher, table = self._context, self._searcher, self.table
        kinds, heads = table[:, SymbolColumn.KIND], table[:, SymbolColumn.HEAD].astype(int)
        offsets = heads - context.cursor.row
        is_own = self.files == self._own_file
        files = searcher.file_table[self.files]
        shared = files == context.resolver.file_row
        places = self.files << 24 | heads
        fresh, edited, recent = [], [], []
        for file, _, edit in context.scoped.edits:
            head = file << 24 | (edit.symbol.head if edit.symbol else edit.rows.start)
            if edit.change.state == "committed":
                recent.append(head)
            else:
                edited.append(head)
                fresh += [file << 24 | row for row in edit.touched]
        bound = [t.file << 32 | name_term(t.name) for t in context.resolver.bindings.names.values()]
        partial = len(context.partial_word) > 1 and prefix_term(context.partial_word)
        types = table[:, SymbolColumn.GIVES.start :]
        type_nearness = np.maximum(
            context.above.at(types), np.sqrt(self._generator.given.at(types)).clip(0, 1)
        )
        return {
            "is_function": IS_FUNCTION[kinds],
            "is_value": IS_VALUE[kinds],
            "is_local": table[:, SymbolColumn.IS_LOCAL],
            "length": np.log(table[:, SymbolColumn.LENGTH].clip(1)),
            "defined_above": is_own * (offsets <= 0) / np.sqrt(1 + abs(offsets) / 10),
            "defined_below": is_own * (offsets > 0) / np.sqrt(1 + abs(offsets) / 10),
            "encloses_cursor": is_own
            & (offsets <= 0)
            & (offsets + table[:, SymbolColumn.LENGTH] > 0),
            "is_new": np.isin(places, fresh),
            "is_edited": np.isin(places, edited),
            "in_recent_commit": np.isin(places, recent),
            "is_imported": np.isin(self.files << 32 | self.names, bound),
            "starts_as_typed": table[:, SymbolColumn.PREFIX] == partial,
            "chunk_likeness": context.likeness[
                searcher.chunks.firsts[self.files] + table[:, SymbolColumn.CHUNK]
            ],
            "gives_near_type": type_nearness[:, :3].max(axis=1),
            "takes_near_type": type_nearness[:, 3:].max(axis=1),
            "is_test": files[:, FileColumn.IS_TEST],
            "near_folder": shared[:, FileColumn.PARENT_FOLDER],
            "shared_folders": shared[:, FileColumn.TOP_FOLDERS].sum(axis=1) / 3,
            "file_size": np.log(searcher.symbols.counts[self.files]),
        }

    def _part_features(self) -> dict[str, Floats]:
        """How far the parts of a name are in the air, whether or not the name itself is."""
        context, parts = self._context, self.table[:, SymbolColumn.PARTS].T
        terms, of_term = np.unique(parts, return_inverse=True)
        is_part = terms != 0
        idf = np.log(1 + self.count / np.bincount(of_term.ravel(), minlength=len(terms))) * is_part
        weights = idf[of_term]
        total = weights.sum(axis=0) + 1

        def share(values: Floats | Mask) -> Floats:
            return np.asarray((values[of_term] * weights).sum(axis=0) / total)

        above = context.above.at(terms)
        return {
            "parts_typed": share(above == 1),
            "parts_above": share(above),
            "rarest_part_above": ((above * idf)[of_term]).max(axis=0) / 5,
            "parts_below": share(context.below.at(terms)),
            "parts_in_function_name": share(context.function_name.at(terms) > 0),
            "parts_cued": share(np.tanh(self._generator.cued.at(terms))),
            "parts_in_edits": share(self._generator.in_edits.at(terms) > 0),
        }


def _by_descent(types: list[int]) -> SparseVector:
    return SparseVector.of(
        np.array(types, np.uint32), 1 / (1 + 0.3 * np.arange(len(types))), np.maximum
    )
