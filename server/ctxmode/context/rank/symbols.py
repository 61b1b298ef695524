"""Ranks definitions by their chance of being used in the next few lines."""

from functools import cached_property

import numpy as np

from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import Signals, relative
from ctxmode.context.rank.scene import Scene, spread
from ctxmode_index.search.snapshot import Mask, Numbers, top
from ctxmode_index.search.tables import (
    IS_FUNCTION,
    IS_VALUE,
    KINDS,
    FileColumn,
    SymbolColumn,
    prefix_term,
)
from ctxmode_index.search.tally import Floats, Tally, Terms
from ctxmode_index.syntax.terms import line_terms, name_term

MOST_CANDIDATES = 1500
RELATED_FILES = 24  # all their symbols are looked at
SIMILAR_FILES = 6
MOST_OPEN_FILES = 8
MOST_RECENT_EDITS = 40
MOST_PER_FILE = 400
COMMONEST_DEFINITION = 40  # a name that is defined more often says little of any one definition


class Symbols:
    """The definitions that are worth weighing, in a repeatable order."""

    def __init__(self, scene: Scene, lines: Lines) -> None:
        self._scene = scene
        self._snapshot = snapshot = scene.snapshot
        self._own_file = scene.resolver.file
        self._receiver_types = scene.resolver.types_of(scene.receiver) if scene.receiver else []
        self._gather_names(lines)
        self._follow_own_names()
        self._relate_files()
        self.numbers = snapshot.in_order(snapshot.symbols, self._pool())
        self.count = len(self.numbers)
        self.files = snapshot.symbols.files_of(self.numbers)
        self.table = snapshot.symbol_table(self.numbers)
        self.names = self.table[:, SymbolColumn.NAME]

    @cached_property
    def signals(self) -> Signals:
        names, of_name = np.unique(self.names, return_inverse=True)
        by_name = {signal: values[of_name] for signal, values in self._name_signals(names).items()}
        by_file = {signal: values[self.files] for signal, values in self._by_file.items()}
        found = (
            by_name | by_file | self._owner_signals() | self._own_signals() | self._part_signals()
        )
        # Of several with one name, the one in the most closely related file is likely meant.
        closest = np.zeros(len(names))
        closeness = self._closeness[self.files] + found["owner_above"] + found["of_receiver"]
        np.maximum.at(closest, of_name, closeness)
        rivals = {
            "behind_namesake": closest[of_name] - closeness,
            "close_namesakes": np.log(np.bincount(of_name))[of_name],
        }
        return found | rivals | self._scene.signals()

    def _gather_names(self, lines: Lines) -> None:
        """Who uses which names: this file, code like it, and the rest of the working set."""
        scene, snapshot = self._scene, self._snapshot
        users, names = snapshot.names_in(scene.hits)
        self._in_hits = Tally.of(names, scene.likeness[scene.hits][users] ** 2)
        self._cued, self._followers = lines.cued_names(), lines.followers()
        self._in_own_file = self._names_of([] if self._own_file is None else [self._own_file])
        others = [f for f in scene.view.open_files if f != self._own_file and scene.is_of_family[f]]
        self._in_open_files = self._names_of(others[:MOST_OPEN_FILES])

        self._file_likeness = np.zeros(len(snapshot.live_files))
        like = np.flatnonzero(scene.likeness > 0.3)
        np.maximum.at(self._file_likeness, snapshot.chunks.files_of(like), scene.likeness[like])
        beside = (
            snapshot.file_table[:, FileColumn.FOLDER] == scene.resolver.file_row[FileColumn.FOLDER]
        )
        similarity = self._file_likeness * (1 + 0.5 * beside)
        similarity[[] if self._own_file is None else [self._own_file]] = 0
        self._in_similar_files = self._names_of(
            top(similarity, SIMILAR_FILES).tolist()[: 4 * SIMILAR_FILES]
        )

        edited = (
            snapshot.document(f).lines[r] for f, rows in scene.edited_rows.items() for r in rows
        )
        self._in_edits = Tally.of(line_terms(edited)[1])
        recent = [each for each in scene.view.edits if scene.is_of_family[each.file]][
            :MOST_RECENT_EDITS
        ]
        chunks = [
            snapshot.chunks.firsts[file] + n for file, _, edit in recent for n in edit.chunks[:4]
        ]
        self._in_recent = Tally.of(snapshot.names_in(np.array(chunks, int))[1])

    def _names_of(self, files: list[int]) -> Tally:
        """How many of the files use each name."""
        return Tally.of(
            np.concatenate([np.zeros(0, np.uint32), *map(self._snapshot.names_of_file, files)])
        )

    def _follow_own_names(self) -> None:
        """One step from the names that this file uses: to their files, owners and types."""
        scene, snapshot = self._scene, self._snapshot
        names = np.union1d(self._in_own_file.terms, scene.uses.terms[scene.uses.terms & 1 == 1])
        found = snapshot.definitions.matches(names)
        files = snapshot.symbols.files_of(found.rows)
        namesakes = np.bincount(found.terms, scene.is_of_family[files], len(names))[found.terms]
        kept = scene.is_of_family[files] & (namesakes <= COMMONEST_DEFINITION)
        files, of_name, share = files[kept], found.terms[kept], 1 / namesakes[kept]
        table = snapshot.symbol_table(found.rows[kept])
        nearness = np.maximum(scene.above.at(names), 0.6 * scene.below.at(names))[of_name]
        near = share * nearness**2
        count = len(snapshot.live_files)
        self._file_use = np.bincount(files, share, count).astype(float)
        self._file_near_use = np.bincount(files, near, count).astype(float)
        self._owner_use = _exact_tally(table[:, SymbolColumn.OWNER], share)
        self._owner_near_use = _exact_tally(table[:, SymbolColumn.OWNER], near)
        self._given = _exact_tally(table[:, SymbolColumn.GIVES].ravel(), near.repeat(3))
        self._taken = _exact_tally(table[:, SymbolColumn.TAKES].ravel(), near.repeat(3))

    def _relate_files(self) -> None:
        scene, snapshot = self._scene, self._snapshot
        count, bindings = len(snapshot.live_files), scene.resolver.bindings
        shared = snapshot.file_table == scene.resolver.file_row
        own_path = line_terms([scene.cursor.place.path.rpartition("/")[2].partition(".")[0]])[1]
        own_path = np.unique(own_path[own_path & 1 == 0])
        module_nearness = np.zeros(count)
        terms = np.array([name_term(alias) for alias in bindings.modules], np.uint32)
        for files, nearness in zip(bindings.modules.values(), scene.above.at(terms), strict=True):
            module_nearness[files] = nearness
        self._by_file: dict[str, Floats] = {
            "same_file": spread([] if self._own_file is None else [self._own_file], count),
            "same_folder": shared[:, FileColumn.FOLDER],
            "imported_file": spread(bindings.files(), count),
            "in_qualifier": spread(scene.resolver.module_files(scene.receiver), count),
            "module_above": module_nearness,
            "open_file": spread(scene.view.open_files, count),
            "edited_file": spread(scene.edited_rows, count),
            "file_use": np.log1p(self._file_use.round(6)),
            "file_near_use": np.sqrt(self._file_near_use.round(6)),
            "file_likeness": self._file_likeness,
            "similar_path": relative(
                snapshot.path_words.bm25(own_path).scores(np.ones(len(own_path)))
            ),
            "changed_together": scene.view.changed_with(scene.cursor.place),
        }
        self._closeness = np.zeros(count)
        for signal, values in self._by_file.items():
            self._closeness += _CLOSENESS[signal] * values
        self._closeness *= scene.is_of_family & snapshot.live_files

    def _pool(self) -> Numbers:
        """A rough score picks the few that the network will see."""
        scene, snapshot = self._scene, self._snapshot
        evidence = [
            (scene.above, 3.0), (scene.below, 2.0), (scene.imported, 1.0), (self._in_own_file, 0.7),
            (self._in_hits, 1.5), (self._cued, 1.5), (self._followers, 3.0), (self._in_edits, 0.7),
            (self._in_similar_files, 0.15), (self._in_open_files, 0.15), (self._in_recent, 0.1),
        ]  # fmt: skip
        terms = np.concatenate([tally.terms for tally, _ in evidence])
        weights = np.concatenate([weight * np.minimum(t.values, 3) for t, weight in evidence])
        named = Tally.of(terms[terms & 1 == 1], weights[terms & 1 == 1])
        types = [*self._receiver_types, *scene.resolver.own_types]
        owners = [(np.array(types, np.uint32), np.full(len(types), 1.5))]
        owners += [(t.terms, np.sqrt(t.values)) for t in (self._given, self._owner_near_use)]
        owners.append((scene.above.terms, scene.above.values * (scene.above.terms & 1)))
        terms = np.concatenate([named.terms, *(each & ~np.uint32(1) for each, _ in owners)])
        weights = np.concatenate([named.values, *(each for _, each in owners)])
        if len(scene.partial_word) > 1:
            terms = np.append(terms, np.uint32(prefix_term(scene.partial_word)))
            weights = np.append(weights, 1.5)
        wanted = Tally.of(terms[weights > 0.05], weights[weights > 0.05])
        found = snapshot.definitions.matches(wanted.terms)
        namesakes = np.bincount(found.terms, minlength=len(wanted.terms))
        dilution = np.where(wanted.terms & 1, np.sqrt(namesakes), 1 + np.log1p(namesakes / 30))
        related = top(self._closeness, RELATED_FILES)[: 4 * RELATED_FILES]
        symbols = np.concatenate([found.rows, snapshot.symbols.in_files(related, MOST_PER_FILE)])
        symbols, at = np.unique(symbols, return_inverse=True)
        gains = (wanted.values / dilution.clip(1))[found.terms]
        files = snapshot.symbols.files_of(symbols)
        rough = np.bincount(at[: len(gains)], gains, len(symbols)) + 0.3 * self._closeness[files]
        table = snapshot.symbol_table(symbols)
        kinds = table[:, SymbolColumn.KIND]
        is_reachable = (table[:, SymbolColumn.IS_LOCAL] == 0) | (files == self._own_file)
        is_definition = (kinds != KINDS["impl"]) & (kinds != KINDS["module"])
        # A constructor is offered with its type.
        is_definition &= table[:, SymbolColumn.NAME] != table[:, SymbolColumn.OWNER]
        rough *= scene.is_of_family[files] & is_reachable & is_definition
        return symbols[top(rough * np.where(IS_VALUE[kinds], 0.4, 1), MOST_CANDIDATES)]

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
            "in_own_file": self._in_own_file.at(names),
            "imported": imported,
            "imported_unused": imported & (uses == 0),
            "imported_from_outside": external.at(names),
            "in_hits": np.log1p(self._in_hits.at(names)),
            "cued": np.sqrt(self._cued.at(names)),
            "follows_last_name": np.sqrt(self._followers.at(names)),
            "in_similar_files": np.log1p(self._in_similar_files.at(names)),
            "in_open_files": np.log1p(self._in_open_files.at(names)),
            "in_edits": np.log1p(self._in_edits.at(names)),
            "in_recent_changes": np.log1p(self._in_recent.at(names)),
            "popularity": np.log1p(self._snapshot.users_of(names)),
            "namesakes": np.log(
                np.bincount(self._snapshot.definitions.matches(names).terms, minlength=len(names))
            ),
            "type_given_nearby": np.sqrt(self._given.at(names)),
            "type_taken_nearby": np.sqrt(self._taken.at(names)),
            "members_used": np.log1p(self._owner_use.at(names)),
        }

    def _owner_signals(self) -> dict[str, Floats]:
        scene = self._scene
        owners, of_owner = np.unique(self.table[:, SymbolColumn.OWNER], return_inverse=True)
        found = {
            "has_owner": owners != 0,
            "owner_above": scene.above.at(owners),
            "owner_below": scene.below.at(owners),
            "owner_imported": scene.imported.at(owners) > 0,
            "owner_in_hits": np.log1p(self._in_hits.at(owners)),
            "owner_use": np.log1p(self._owner_use.at(owners)),
            "owner_near_use": np.sqrt(self._owner_near_use.at(owners)),
            "owner_given_nearby": np.sqrt(self._given.at(owners)),
            "of_receiver": _by_descent(self._receiver_types).at(owners),
            "of_own_type": _by_descent(scene.resolver.own_types).at(owners),
            "receiver_known": np.full(len(owners), np.isin(owners, self._receiver_types).any()),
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
        type_nearness = np.maximum(scene.above.at(types), np.sqrt(self._given.at(types)).clip(0, 1))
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
            "parts_cued": share(np.tanh(self._cued.at(terms))),
            "parts_in_edits": share(self._in_edits.at(terms) > 0),
        }


_CLOSENESS = {
    "same_file": 2.0, "same_folder": 0.5, "imported_file": 1.0, "in_qualifier": 4.0,
    "module_above": 1.0, "open_file": 0.7, "edited_file": 2.0, "file_use": 0.5,
    "file_near_use": 1.0, "file_likeness": 0.7, "similar_path": 0.7, "changed_together": 1.0,
}  # fmt: skip


def _exact_tally(terms: Terms, weights: Floats) -> Tally:
    """Rounded, since the order of a sum here depends on how the files are stored."""
    tally = Tally.of(terms[terms != 0], weights[terms != 0])
    return Tally(tally.terms, tally.values.round(6))


def _by_descent(types: list[int]) -> Tally:
    return Tally.of(np.array(types, np.uint32), 1 / (1 + 0.3 * np.arange(len(types))), np.maximum)
