"""Ranks definitions by their chance of being used in the next few lines."""

from functools import cached_property

import numpy as np

from ctxmode.context.rank.evidence import Evidence
from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import Signals, best_of_group
from ctxmode.context.rank.scene import Scene
from ctxmode_index.search.snapshot import Mask
from ctxmode_index.search.tables import (
    IS_FUNCTION,
    IS_VALUE,
    FileColumn,
    SymbolColumn,
    prefix_term,
)
from ctxmode_index.search.tally import Floats, Tally, Terms
from ctxmode_index.syntax.terms import name_term


class Symbols:
    """The definitions that are worth weighing, in a repeatable order."""

    def __init__(self, scene: Scene, lines: Lines) -> None:
        self._scene = scene
        self._snapshot = snapshot = scene.snapshot
        self._own_file = scene.resolver.file
        self._evidence = Evidence(scene, lines)
        self.numbers = snapshot.in_order(snapshot.symbols, self._evidence.pool())
        self.count = len(self.numbers)
        self.files = snapshot.symbols.files_of(self.numbers)
        self.table = snapshot.symbol_table(self.numbers)
        self.names = self.table[:, SymbolColumn.NAME]

    @cached_property
    def signals(self) -> Signals:
        names, of_name = np.unique(self.names, return_inverse=True)
        by_name = {signal: values[of_name] for signal, values in self._name_signals(names).items()}
        by_file = {signal: values[self.files] for signal, values in self._evidence.by_file.items()}
        found = (
            by_name | by_file | self._owner_signals() | self._own_signals() | self._part_signals()
        )
        # Of several with one name, the one in the most closely related file is likely meant.
        closeness = (
            self._evidence.closeness[self.files] + found["owner_above"] + found["of_receiver"]
        )
        rivals = {
            "behind_namesake": best_of_group(closeness, of_name) - closeness,
            "close_namesakes": np.log(np.bincount(of_name))[of_name],
        }
        return found | rivals | self._scene.signals()

    def _name_signals(self, names: Terms) -> dict[str, Floats]:
        scene = self._scene
        above, uses = scene.above.at(names), scene.uses.at(names)
        imported = scene.imported.at(names) > 0
        external = Tally.of(
            np.array([*map(name_term, scene.resolver.bindings.external)], np.uint32)
        )
        return {
            "above": above,
            "below": scene.below.at(names),
            "in_sight": scene.in_sight.at(names) > 0,
            "called_in_sight": scene.called_in_sight.at(names) > 0,
            "used_in_function": above > scene.function_nearness,
            "uses_here": np.log1p(uses),
            "in_own_file": self._evidence.in_own_file.at(names),
            "imported": imported,
            "imported_unused": imported & (uses == 0),
            "imported_from_outside": external.at(names),
            "in_hits": np.log1p(self._evidence.in_hits.at(names)),
            "cued": np.sqrt(self._evidence.cued.at(names)),
            "follows_last_name": np.sqrt(self._evidence.followers.at(names)),
            "in_similar_files": np.log1p(self._evidence.in_similar_files.at(names)),
            "in_open_files": np.log1p(self._evidence.in_open_files.at(names)),
            "in_edits": np.log1p(self._evidence.in_edits.at(names)),
            "in_recent_changes": np.log1p(self._evidence.in_recent.at(names)),
            "popularity": np.log1p(self._snapshot.users_of(names)),
            "namesakes": np.log(
                np.bincount(self._snapshot.definitions.matches(names).terms, minlength=len(names))
            ),
            "type_given_nearby": np.sqrt(self._evidence.given.at(names)),
            "type_taken_nearby": np.sqrt(self._evidence.taken.at(names)),
            "members_used": np.log1p(self._evidence.owner_use.at(names)),
        }

    def _owner_signals(self) -> dict[str, Floats]:
        scene = self._scene
        owners, of_owner = np.unique(self.table[:, SymbolColumn.OWNER], return_inverse=True)
        found = {
            "has_owner": owners != 0,
            "owner_above": scene.above.at(owners),
            "owner_below": scene.below.at(owners),
            "owner_imported": scene.imported.at(owners) > 0,
            "owner_in_hits": np.log1p(self._evidence.in_hits.at(owners)),
            "owner_use": np.log1p(self._evidence.owner_use.at(owners)),
            "owner_near_use": np.sqrt(self._evidence.owner_near_use.at(owners)),
            "owner_given_nearby": np.sqrt(self._evidence.given.at(owners)),
            "of_receiver": _by_descent(self._evidence.receiver_types).at(owners),
            "of_own_type": _by_descent(scene.resolver.own_types).at(owners),
            "receiver_known": np.full(
                len(owners), np.isin(owners, self._evidence.receiver_types).any()
            ),
            "owner_size": np.log(np.bincount(of_owner, minlength=len(owners))) * (owners != 0),
        }
        return {signal: values[of_owner] for signal, values in found.items()}

    def _own_signals(self) -> dict[str, Floats]:
        scene, snapshot, table = self._scene, self._snapshot, self.table
        kinds, heads = table[:, SymbolColumn.KIND], table[:, SymbolColumn.HEAD].astype(int)
        offsets = heads - scene.cursor.row
        is_own = self.files == self._own_file
        files = snapshot.file_table[self.files]
        shared = files == scene.resolver.file_row
        places = self.files << 24 | heads
        fresh, edited, recent = [], [], []
        for file, _, edit in scene.view.edits:
            head = file << 24 | (edit.symbol.head if edit.symbol else edit.rows.start)
            if edit.change.state == "committed":
                recent.append(head)
            else:
                edited.append(head)
                fresh += [file << 24 | row for row in edit.touched]
        bound = [t.file << 32 | name_term(t.name) for t in scene.resolver.bindings.names.values()]
        partial = len(scene.partial_word) > 1 and prefix_term(scene.partial_word)
        types = table[:, SymbolColumn.GIVES.start :]
        type_nearness = np.maximum(
            scene.above.at(types), np.sqrt(self._evidence.given.at(types)).clip(0, 1)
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
            "chunk_likeness": scene.likeness[
                snapshot.chunks.firsts[self.files] + table[:, SymbolColumn.CHUNK]
            ],
            "gives_near_type": type_nearness[:, :3].max(axis=1),
            "takes_near_type": type_nearness[:, 3:].max(axis=1),
            "is_test": files[:, FileColumn.IS_TEST],
            "near_folder": shared[:, FileColumn.PARENT_FOLDER],
            "shared_folders": shared[:, FileColumn.TOP_FOLDERS].sum(axis=1) / 3,
            "file_size": np.log(snapshot.symbols.counts[self.files]),
        }

    def _part_signals(self) -> dict[str, Floats]:
        """How far the parts of a name are in the air, whether or not the name itself is."""
        scene, parts = self._scene, self.table[:, SymbolColumn.PARTS].T
        terms, of_term = np.unique(parts, return_inverse=True)
        is_part = terms != 0
        rarity = (
            np.log(1 + self.count / np.bincount(of_term.ravel(), minlength=len(terms))) * is_part
        )
        weights = rarity[of_term]
        total = weights.sum(axis=0) + 1

        def share(values: Floats | Mask) -> Floats:
            return np.asarray((values[of_term] * weights).sum(axis=0) / total)

        above = scene.above.at(terms)
        return {
            "parts_typed": share(above == 1),
            "parts_above": share(above),
            "rarest_part_above": ((above * rarity)[of_term]).max(axis=0) / 5,
            "parts_below": share(scene.below.at(terms)),
            "parts_in_function_name": share(scene.function_name.at(terms) > 0),
            "parts_cued": share(np.tanh(self._evidence.cued.at(terms))),
            "parts_in_edits": share(self._evidence.in_edits.at(terms) > 0),
        }


def _by_descent(types: list[int]) -> Tally:
    return Tally.of(np.array(types, np.uint32), 1 / (1 + 0.3 * np.arange(len(types))), np.maximum)
