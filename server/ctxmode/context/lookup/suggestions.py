"""What a target that names nothing may have been meant to be. Only visible things are offered."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from string import ascii_letters

import numpy as np

from ctxmode.context.lookup.draft import Draft
from ctxmode.context.lookup.targets import chain_of, symbols
from ctxmode.context.resolve.definitions import Defined, defined_at, numbers_named
from ctxmode.context.resolve.hierarchy import Hierarchy
from ctxmode_index.languages import TEXT, language_of
from ctxmode_index.search import LONGEST_WORD, FileColumn, Numbers, SymbolColumn, part_terms

MOST_SUGGESTIONS, MOST_WEIGHED = 4, 60
LIKENESS = 0.7


def near_names(draft: Draft, text: str) -> list[str]:
    path, _, rest = text.replace("\\", "/").partition(":")
    if not ("/" in path or language_of(path, "") is not TEXT):
        return _near_symbols(draft, text)
    paths = _near_paths(draft, path)
    is_file_known = any(f"/{each}".endswith(f"/{path}") for each in paths)
    return _near_symbols(draft, rest.lstrip(":")) if is_file_known and rest else paths


def _near_paths(draft: Draft, path: str) -> list[str]:
    by_name: dict[str, dict[str, int]] = {}
    visible = (each for each in draft.scoped.labels.items() if draft.visible.files[each[0]])
    for file, label in visible:
        folder, _, name = label.rpartition("/")
        by_name.setdefault(name, {})[label] = file
        by_name.setdefault(folder.rpartition("/")[2], {}).setdefault(f"{folder}/", file)
    name = path.rstrip("/").rpartition("/")[2][: 3 * LONGEST_WORD]
    names = get_close_matches(name, by_name, MOST_SUGGESTIONS, LIKENESS) if name else []
    files = {label: file for each in names for label, file in by_name[each].items()}
    near = get_close_matches(path[-3 * LONGEST_WORD :], files, MOST_SUGGESTIONS, 0)
    for label in near:
        draft.path(files[label])
    return near


def _near_symbols(draft: Draft, text: str) -> list[str]:
    *qualifiers, name = chain_of(text)
    if not 0 < len(name) <= LONGEST_WORD:
        return []
    owner = symbols(draft.visible, ".".join(qualifiers)) if qualifiers else None
    members = Hierarchy(draft.scoped).members(owner.definitions[0]) if owner else []
    found: dict[str, list[Defined]] = {}
    for each in [*members, *defined_at(draft.searcher, _alike(draft, name))]:
        if draft.visible.shows(each) and each.symbol.kind != "heading":
            found.setdefault(_folded(each.symbol.name), []).append(each)
    near = get_close_matches(_folded(name), found, MOST_SUGGESTIONS, LIKENESS)
    best = {found[each][0].symbol.qualified_name: found[each][0].file for each in near}
    for file in best.values():
        draft.path(file)
    return list(best)


def _alike(draft: Draft, name: str) -> Numbers:
    """The symbols that are one slip of the hand away, then those that share the most words."""
    searcher = draft.searcher
    numbers = np.flatnonzero(draft.visible.files.repeat(searcher.symbols.counts))
    parts = searcher.symbol_table(numbers)[:, SymbolColumn.PARTS]
    shared = np.isin(parts, part_terms(name)).sum(axis=1)
    likeness = 3 * shared - (parts != 0).sum(axis=1)
    is_slip = np.isin(numbers, numbers_named(searcher, set(_slips(name))))
    is_near = is_slip | (shared > 0)
    numbers = numbers[is_near]
    is_test = searcher.file_table[searcher.symbols.files_of(numbers), FileColumn.IS_TEST]
    keys = searcher.order_keys(searcher.symbols, numbers), is_test, -likeness[is_near]
    best: Numbers = np.lexsort((*keys, ~is_slip[is_near]))[:MOST_WEIGHED]
    return np.asarray(numbers[best])


def _slips(name: str) -> Iterator[str]:
    for at in range(len(name) + 1):
        before, after = name[:at], name[at:]
        yield before + after[1:]
        yield before + after[1:2] + after[:1] + after[2:]
        for letter in f"{ascii_letters}_":
            yield from (before + letter + after, before + letter + after[1:])


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
