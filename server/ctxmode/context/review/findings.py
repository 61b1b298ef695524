"""Puts a review together, and tells what had no room in it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ctxmode.context.candidate import (
    NOTES_SHARE,
    AnyCandidate,
    Candidate,
    DiffCandidate,
    DiffVariant,
    Findings,
    Taken,
    nothing_found,
)
from ctxmode.context.notes import first_few, request
from ctxmode.context.review.entries import diff_of, file_list
from ctxmode.context.review.file_diff import FileDiff, file_diffs
from ctxmode.context.review.impact import Impact
from ctxmode.context.scoped import ScopedSnapshot
from ctxmode.context.sources import question
from ctxmode.context.sources.base import SourceInput
from ctxmode.context.tokens import CHARACTERS_PER_TOKEN, HEADING_TOKENS, MOST_CHARACTERS_PER_TOKEN
from ctxmode_index.search import FileColumn, FileKey

LIST_SHARE = 0.25  # of the budget, where the diff does not fit
NOTE_TOKENS = 20
LEAST_ROOM = 80  # tokens beyond the diff; for less, nothing else is looked for
MOST_NAMED = 3  # files in a note
UNCHANGED = "Nothing has changed in the files that may be read."

_Rank = tuple[float, int]


def findings(given: SourceInput) -> Findings:
    scoped = given.scoped
    asked = question.findings(given) if given.request.query.strip() else Findings("none")
    ranks = _ranks(scoped, asked)
    files = sorted(scoped.reviewed, key=lambda each: (ranks[each.file_key], each.file_key))
    diffs = _diffs_to_list(given, file_diffs(scoped, files))
    if not diffs:
        if not asked.candidates:
            return nothing_found(UNCHANGED)
        return asked._replace(
            stands_alone=True, notes=lambda taken: [UNCHANGED, *asked.notes(taken)]
        )
    last = files.index(diffs[-1].reviewed)
    others = [each.file_key for each in files[last + 1 :] if each.surely_differs]

    candidates: list[AnyCandidate] = []
    notes = [asked.notes] if asked.candidates else []
    room = given.budget
    if "changed" in given.sources:
        listing = file_list(scoped, diffs, others)
        places = {diff: place for place, diff in enumerate(diffs, 1) if diff.size}
        claims = _in_order_of_claim(given, list(places), ranks)
        shown = {diff: diff_of(given, diff, places[diff]) for diff in claims}
        candidates += [listing, *shown.values()]
        notes.insert(0, partial(_what_was_cut, given, listing, shown, others))
        room = 0 if others else _room_beyond(given, [listing, *shown.values()])
    if room >= LEAST_ROOM:
        impact = Impact(given, diffs, room)
        candidates += impact.candidates
        notes.append(impact.notes)
    elif room >= NOTE_TOKENS:
        notes.append(lambda _: ["No room for callers or tests. Raise the budget."])
    return Findings(
        "strong",
        [*candidates, *asked.candidates],
        lambda taken: [note for each in notes for note in each(taken)],
        asked.floor,
    )


def _ranks(scoped: ScopedSnapshot, asked: Findings) -> dict[FileKey, _Rank]:
    """The files' order: what a query is about, then code, tests, other texts and deleted files."""
    scores = defaultdict[int | None, float](float)
    for each in asked.candidates:
        if isinstance(each, Candidate):
            scores[each.file] = max(scores[each.file], each.score)
    ranks, table = {}, scoped.searcher.file_table
    for key in (each.file_key for each in scoped.reviewed):
        if (file := scoped.searcher.find(key)) is None:
            kind = 3
        else:
            kind = int(table[file, FileColumn.IS_TEST]) if table[file, FileColumn.FAMILY] else 2
        ranks[key] = -scores[file], kind
    return ranks


def _diffs_to_list(given: SourceInput, diffs: Iterator[FileDiff]) -> list[FileDiff]:
    """All the diffs if they may fit, or else as many as the list has room to name."""
    found, named, shown = [], 0, 0
    for diff in diffs:
        found.append(diff)
        named += given.tokenizer.count_line(diff.summary(given.scoped))
        shown += HEADING_TOKENS + diff.characters // MOST_CHARACTERS_PER_TOKEN if diff.size else 0
        if named > given.budget * LIST_SHARE and named + shown > given.budget:
            break
    return found


def _in_order_of_claim(
    given: SourceInput, diffs: list[FileDiff], ranks: Mapping[FileKey, _Rank]
) -> list[FileDiff]:
    """The order in which they get room, such that no long diff crowds out the short ones."""
    fair = given.budget * CHARACTERS_PER_TOKEN / 2 / max(1, len(diffs))

    def claim(diff: FileDiff) -> tuple[object, ...]:
        relevance, kind = ranks[diff.key]
        return relevance, diff.characters > fair, kind, diff.characters

    return sorted(diffs, key=claim)


def _room_beyond(given: SourceInput, candidates: Sequence[DiffCandidate]) -> int:
    room = given.budget
    for each in candidates:
        fullest = next(iter(each.variants()))
        room -= given.tokens_within(fullest.entry.block, room)
        if room <= 0 or not fullest.is_whole:
            return 0
    return room


def _what_was_cut(
    given: SourceInput,
    listing: DiffCandidate,
    shown: Mapping[FileDiff, DiffCandidate],
    others: Sequence[FileKey],
    taken: Taken,
) -> Iterator[str]:
    if listing not in taken:
        yield "No room for the diff. Raise the budget."
        return
    whole = {each for each, v in taken.items() if isinstance(v, DiffVariant) and v.is_whole}
    cut = [
        d.key for d, each in sorted(shown.items(), key=lambda p: p[1].place) if each not in whole
    ]
    if not (cut := [*cut, *others]):
        return
    names = first_few(map(given.scoped.label_of, cut), MOST_NAMED, len(cut))
    first = next((diff for diff in shown if diff.key == cut[0]), None)
    path = cut[0].path if len(shown) + len(others) > 1 else None
    note = f"Cut or left out: {names}, and any callers. Next: {_next_review(given, path, first)}."
    fits = given.tokenizer.count_line(note) < given.budget * NOTES_SHARE
    yield note if fits else "The diff is cut. Raise the budget."


def _next_review(given: SourceInput, path: str | None, diff: FileDiff | None) -> str:
    """The command that gets a file's diff. No query can, so a request's fields are named too."""
    assert given.request.review
    words, fields = [*{given.request.review.base} - {"HEAD"}], []
    if path:
        words += "--path", path
        fields.append("scope.paths")
    needed = _ample_budget(diff) if diff else 0
    if needed > given.budget or not path:
        words += "--budget", str(max(needed, given.request.budget.limit * 2))
        fields.append("budget")
    return f"{request('review', *words)}, or this request with that {' and '.join(fields)}"


def _ample_budget(diff: FileDiff) -> int:
    """A budget that will hold the diff, with its headers and gaps, and some room to spare."""
    return round(diff.characters // 2 + HEADING_TOKENS * len(diff.hunks) + 2 * LEAST_ROOM, -2)
