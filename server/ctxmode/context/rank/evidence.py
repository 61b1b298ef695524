"""What speaks for a name, a type or a file being used next."""

import numpy as np

from ctxmode.context.rank.lines import Lines
from ctxmode.context.rank.network import relative
from ctxmode.context.rank.scene import Scene, spread
from ctxmode_index.search.snapshot import Numbers, top
from ctxmode_index.search.tables import (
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

_CLOSENESS = {
    "same_file": 2.0, "same_folder": 0.5, "imported_file": 1.0, "in_qualifier": 4.0,
    "module_above": 1.0, "open_file": 0.7, "edited_file": 2.0, "file_use": 0.5,
    "file_near_use": 1.0, "file_likeness": 0.7, "similar_path": 0.7, "changed_together": 1.0,
}  # fmt: skip


class Evidence:
    def __init__(self, scene: Scene, lines: Lines) -> None:
        self._scene = scene
        self._snapshot = scene.snapshot
        self._own_file = scene.resolver.file
        self.receiver_types = scene.resolver.types_of(scene.receiver) if scene.receiver else []
        self._gather_names(lines)
        self._follow_own_names()
        self._relate_files()

    def pool(self) -> Numbers:
        """A rough score picks the few that the network will see."""
        scene, snapshot = self._scene, self._snapshot
        evidence = [
            (scene.above, 3.0), (scene.below, 2.0), (scene.imported, 1.0), (self.in_own_file, 0.7),
            (self.in_hits, 1.5), (self.cued, 1.5), (self.followers, 3.0), (self.in_edits, 0.7),
            (self.in_similar_files, 0.15), (self.in_open_files, 0.15), (self.in_recent, 0.1),
        ]  # fmt: skip
        terms = np.concatenate([tally.terms for tally, _ in evidence])
        weights = np.concatenate([weight * np.minimum(t.values, 3) for t, weight in evidence])
        named = Tally.of(terms[terms & 1 == 1], weights[terms & 1 == 1])
        types = [*self.receiver_types, *scene.resolver.own_types]
        owners = [(np.array(types, np.uint32), np.full(len(types), 1.5))]
        owners += [(t.terms, np.sqrt(t.values)) for t in (self.given, self.owner_near_use)]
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
        related = top(self.closeness, RELATED_FILES)[: 4 * RELATED_FILES]
        symbols = np.concatenate([found.rows, snapshot.symbols.in_files(related, MOST_PER_FILE)])
        symbols, at = np.unique(symbols, return_inverse=True)
        gains = (wanted.values / dilution.clip(1))[found.terms]
        files = snapshot.symbols.files_of(symbols)
        rough = np.bincount(at[: len(gains)], gains, len(symbols)) + 0.3 * self.closeness[files]
        table = snapshot.symbol_table(symbols)
        kinds = table[:, SymbolColumn.KIND]
        is_reachable = (table[:, SymbolColumn.IS_LOCAL] == 0) | (files == self._own_file)
        is_definition = (kinds != KINDS["impl"]) & (kinds != KINDS["module"])
        # A constructor is offered with its type.
        is_definition &= table[:, SymbolColumn.NAME] != table[:, SymbolColumn.OWNER]
        rough *= scene.is_of_family[files] & is_reachable & is_definition
        return symbols[top(rough * np.where(IS_VALUE[kinds], 0.4, 1), MOST_CANDIDATES)]

    def _gather_names(self, lines: Lines) -> None:
        """Who uses which names: this file, code like it, and the rest of the working set."""
        scene, snapshot = self._scene, self._snapshot
        users, names = snapshot.names_in(scene.hits)
        self.in_hits = Tally.of(names, scene.likeness[scene.hits][users] ** 2)
        self.cued, self.followers = lines.cued_names(), lines.followers()
        self.in_own_file = self._names_of([] if self._own_file is None else [self._own_file])
        others = [f for f in scene.view.open_files if f != self._own_file and scene.is_of_family[f]]
        self.in_open_files = self._names_of(others[:MOST_OPEN_FILES])

        self._file_likeness = np.zeros(len(snapshot.live_files))
        like = np.flatnonzero(scene.likeness > 0.3)
        np.maximum.at(self._file_likeness, snapshot.chunks.files_of(like), scene.likeness[like])
        beside = (
            snapshot.file_table[:, FileColumn.FOLDER] == scene.resolver.file_row[FileColumn.FOLDER]
        )
        similarity = self._file_likeness * (1 + 0.5 * beside)
        similarity[[] if self._own_file is None else [self._own_file]] = 0
        self.in_similar_files = self._names_of(
            top(similarity, SIMILAR_FILES).tolist()[: 4 * SIMILAR_FILES]
        )

        edited = (
            snapshot.document(f).lines[r] for f, rows in scene.edited_rows.items() for r in rows
        )
        self.in_edits = Tally.of(line_terms(edited)[1])
        recent = [each for each in scene.view.edits if scene.is_of_family[each.file]][
            :MOST_RECENT_EDITS
        ]
        chunks = [
            snapshot.chunks.firsts[file] + n for file, _, edit in recent for n in edit.chunks[:4]
        ]
        self.in_recent = Tally.of(snapshot.names_in(np.array(chunks, int))[1])

    def _names_of(self, files: list[int]) -> Tally:
        """How many of the files use each name."""
        return Tally.of(
            np.concatenate([np.zeros(0, np.uint32), *map(self._snapshot.names_of_file, files)])
        )

    def _follow_own_names(self) -> None:
        """One step from the names that this file uses: to their files, owners and types."""
        scene, snapshot = self._scene, self._snapshot
        names = np.union1d(self.in_own_file.terms, scene.uses.terms[scene.uses.terms & 1 == 1])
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
        self.owner_use = _exact_tally(table[:, SymbolColumn.OWNER], share)
        self.owner_near_use = _exact_tally(table[:, SymbolColumn.OWNER], near)
        self.given = _exact_tally(table[:, SymbolColumn.GIVES].ravel(), near.repeat(3))
        self.taken = _exact_tally(table[:, SymbolColumn.TAKES].ravel(), near.repeat(3))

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
        self.by_file: dict[str, Floats] = {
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
        self.closeness = np.zeros(count)
        for signal, values in self.by_file.items():
            self.closeness += _CLOSENESS[signal] * values
        self.closeness *= scene.is_of_family & snapshot.live_files


def _exact_tally(terms: Terms, weights: Floats) -> Tally:
    """Rounded, since the order of a sum here depends on how the files are stored."""
    tally = Tally.of(terms[terms != 0], weights[terms != 0])
    return Tally(tally.terms, tally.values.round(6))
