"""The lines that use a symbol or import a file, and the types and methods that implement one."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ctxmode.context.candidate import Findings
from ctxmode.context.lookup.draft import Draft
from ctxmode.context.lookup.listing import Listed, Listing, add_listing
from ctxmode.context.lookup.targets import Symbols
from ctxmode.context.notes import counted, request
from ctxmode.context.resolve.definitions import Defined, is_test
from ctxmode.context.resolve.hierarchy import Hierarchy, Subtype
from ctxmode.context.resolve.uses import VERDICTS, Use, UseFinder, imports_of
from ctxmode_index.search import FileColumn, Mask

# Far more than can be shown are looked at, so that most counts are exact.
FEWEST_USES, FEWEST_INFERENCES, FEWEST_SUBTYPES = 1500, 400, 500
TOKENS_PER_LINE = 10
MOST_BASES = 20
UNRESOLVED = "unresolved: same name"


class Place(NamedTuple):
    """Where to look."""

    files: Mask
    rows: Mapping[int, Sequence[range]] = {}  # of the files of which only a part counts

    def has(self, draft: Draft, file: int, row: int) -> bool:
        is_inside = file not in self.rows or any(row in rows for rows in self.rows[file])
        return bool(self.files[file] and is_inside and draft.visible.source_at(file, row))


def references(draft: Draft, target: Symbols, place: Place) -> Findings:
    finder = UseFinder(draft.scoped, target.chain, target.definitions, place.files)
    uses: list[Use] = []
    most = draft.room // TOKENS_PER_LINE
    for in_file in finder:
        uses += (use for use in in_file if place.has(draft, use.file, use.spot.row))
        if len(uses) > max(FEWEST_USES, most) or finder.inferences > max(FEWEST_INFERENCES, most):
            break
    ours = [use for use in uses if use.verdict != "other"]
    users = {use.file for use in ours if not use.is_import}
    # An import says nothing new of a file whose uses are listed.
    listed = [use for use in ours if not (use.is_import and use.file in users)]
    is_in_test = draft.searcher.file_table[:, FileColumn.IS_TEST]
    listed.sort(key=lambda use: (is_in_test[use.file], VERDICTS.index(use.verdict)))
    things = _distinct(target)
    lines = [Listed(*use[:3], _label(draft, use, things)) for use in listed]
    subject = f"to {_subject(draft, target, things)}"
    listing = Listing(lines, "reference", subject, "refs", target.spelling, finder.pending)
    add_listing(draft, listing, f"uses {target.chain[-1]}")
    imports, others = len(ours) - len(listed), len(uses) - len(ours)
    left_out = [counted(imports, "import")] * bool(imports)
    left_out += [f"{counted(others, 'use')} of something else by that name"] * bool(others)
    if left_out and not finder.pending:
        draft.note(f"Not listed: {' and '.join(left_out)}.")
    is_sure = any(use.verdict != "unresolved" for use in listed)
    return draft.findings("strong" if is_sure else "weak" if listed or finder.pending else "none")


def importers(draft: Draft, module: int, place: Place) -> Findings:
    found = imports_of(draft.scoped, module, place.files)
    uses = [use for use in found if place.has(draft, use.file, use.spot.row)]
    uses.sort(key=lambda use: draft.searcher.file_table[use.file, FileColumn.IS_TEST])
    lines = [Listed(*use[:3], UNRESOLVED * (use.verdict == "unresolved")) for use in uses]
    path = draft.path(module)
    add_listing(draft, Listing(lines, "import", f"of {path}", "refs", path), "imports the file")
    return draft.findings("strong" if lines else "none")


def implementations(draft: Draft, target: Symbols, place: Place) -> Findings:
    """The subtypes of the likeliest type of a name, or the overrides of all its methods."""
    most = max(FEWEST_SUBTYPES, draft.room // TOKENS_PER_LINE)
    # An associated type or a variant may have the name of a library's trait.
    minor = ("type", "field") if len(target.chain) == 1 else ()
    things = [each for each in _distinct(target) if not (each.parent and each.symbol.kind in minor)]
    main, hierarchy = next(iter(things), None), Hierarchy(draft.scoped)
    if main and main.is_member:
        found, others = _overrides(draft, hierarchy, things[:MOST_BASES]), []
    else:
        found = hierarchy.subtypes(main or target.chain[-1])
        things, others = things[:1], things[1:]
    wanted = (each for each in found if place.has(draft, each.defined.file, each.defined.spot.row))
    subtypes = list({each.defined.key: each for each in islice(wanted, most + 1)}.values())
    subtypes.sort(key=lambda each: (is_test(draft.searcher, each.defined), not each.is_certain))
    lines = [
        Listed(each.file, each.document, each.spot, "" if is_certain else UNRESOLVED)
        for each, is_certain in subtypes
    ]
    noun = "subclass" if main and main.symbol.kind == "class" else "implementation"
    is_partial = next(wanted, None) is not None
    subject = f"of {_subject(draft, target, things)}"
    listing = Listing(lines, noun, subject, "impls", target.spelling, is_partial=is_partial)
    add_listing(draft, listing, f"derives from {target.chain[-1]}")
    if others := [each for each in others if each.is_type and not is_test(draft.searcher, each)]:
        again = request("impls", f"{draft.path(others[0].file)}:{others[0].symbol.qualified_name}")
        draft.note(f"{counted(len(others), 'other type')} by that name, such as {again}.")
    is_sure = any(each.is_certain for each in subtypes)
    return draft.findings("strong" if is_sure else "weak" if lines else "none")


def _overrides(draft: Draft, hierarchy: Hierarchy, methods: list[Defined]) -> Iterator[Subtype]:
    for method in methods:
        name, owner = method.symbol.name, hierarchy.owner_of(method) if method.is_member else None
        for derived, is_certain in hierarchy.subtypes(owner) if owner else ():
            if derived.symbol.kind == "class" and not draft.searcher.defines(derived.file, name):
                continue
            is_block = derived.symbol.kind == "impl"  # the type's other blocks serve other traits
            for member in hierarchy.members(derived):
                if member.symbol.name == name and (not is_block or member.parent == derived.symbol):
                    yield Subtype(member, is_certain)


def _distinct(target: Symbols) -> list[Defined]:
    """One definition for each thing that has the name."""
    things: dict[str, list[Defined]] = {}
    for each in target.definitions:
        alike = things.setdefault(each.symbol.qualified_name, [])
        is_part = each.symbol.kind == "impl" or each.is_constructor
        is_spare = is_part and each is not target.definitions[0]
        if not is_spare and not any(map(each.is_one_with, alike)):
            alike.append(each)
    kept = {each.key for alike in things.values() for each in alike}
    return [each for each in target.definitions if each.key in kept]


def _label(draft: Draft, use: Use, things: list[Defined]) -> str:
    meant = use.meant
    if use.verdict == "unresolved" or not meant:
        return UNRESOLVED if things else ""
    if use.verdict == "related":
        return f"through {meant.symbol.qualified_name}"
    if len(things) == 1 or meant.is_one_with(things[0]):
        return ""
    name = meant.symbol.qualified_name
    is_enough = sum(each.symbol.qualified_name == name for each in things) == 1
    if is_enough:
        return name
    return f"{name} of {'this file' if meant.file == use.file else draft.path(meant.file)}"


def _subject(draft: Draft, target: Symbols, things: list[Defined]) -> str:
    if not things:
        return f"{target.spelling}, which has no definition here"
    main, others = things[0], len(things) - 1
    subject = f"{main.symbol.qualified_name} ({draft.path(main.file)}:{main.spot.row + 1})"
    return subject + f" and its {counted(others, 'namesake')}" * bool(others)
