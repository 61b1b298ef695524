"""Lists lines from many files, and says where the ones are that did not fit."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxmode.context.candidate import Candidate, Spot, Taken
from ctxmode.context.lookup.draft import Draft
from ctxmode.context.notes import counted, request
from ctxmode_index.document import Document

MOST_PLACES_NAMED = 6
TOKENS_PER_PLACE = 100  # of the room, for each one that a note names
SHORTEST_LINE = 4  # tokens, with its number


class Listed(NamedTuple):
    """One line of a list."""

    file: int
    document: Document
    spot: Spot
    label: str = ""


class Listing(NamedTuple):
    """The lines that answer a lookup, the most wanted first, and how to ask for some of them."""

    lines: Sequence[Listed]
    noun: str
    subject: str  # what follows the noun
    command: str
    target: str
    unread: Sequence[int] = ()  # files that may have more
    is_partial: bool = False  # there are more, in files that are not known


def add_listing(draft: Draft, listing: Listing, reason: str) -> None:
    offered: list[Candidate | None] = []
    tokens = 0
    for file, document, spot, label in listing.lines:
        tokens += len(document.lines[spot.row].split()) + SHORTEST_LINE  # it is never less
        if tokens > draft.room:
            break
        symbol = document.symbol_at(spot.row)
        offered.append(
            draft.add(file, document, [[spot.row]], reason, symbol=symbol, spot=spot, label=label)
        )

    def note(taken: Taken) -> str:
        kept = {number for number, each in enumerate(offered) if each in taken}
        shown = [line for number, line in enumerate(listing.lines) if number in kept]
        cut = [line for number, line in enumerate(listing.lines) if number not in kept]
        total = f"{counted(len(listing.lines), listing.noun)} {listing.subject}."
        if not (cut or listing.unread or listing.is_partial):
            return total
        at_least = "at least " * bool(listing.unread or listing.is_partial)
        return f"Only {len(shown):,} of {at_least}{total} {_rest(draft, listing, shown, cut)}"

    draft.note(note)


def _rest(draft: Draft, listing: Listing, shown: Sequence[Listed], cut: Sequence[Listed]) -> str:
    """The request for the widest places that hold nothing that was shown."""
    labels = draft.scoped.labels
    begun = {place for line in shown for place in _places_of(labels[line.file])}
    rows: dict[int, list[int]] = {file: [] for file in listing.unread}
    for line in cut:
        rows.setdefault(line.file, []).append(line.spot.row)
    samples: dict[str, int] = {}
    for file, own in rows.items():
        span = f"{labels[file]}:{min(own) + 1}-{max(own) + 1}" if own else labels[file]
        place = next((each for each in _places_of(labels[file]) if each not in begun), span)
        samples.setdefault(place, file)
    named = list(samples)[: min(MOST_PLACES_NAMED, max(1, draft.room // TOKENS_PER_PLACE))]
    for place in named:
        draft.path(samples[place])
    again = request(listing.command, listing.target, "in", *(named or ["FOLDER"]))
    if len(named) == len(samples) and not listing.is_partial:
        return f"The rest: {again}."
    return f"Next: {again}, or give a larger budget."


def _places_of(label: str) -> list[str]:
    """The folders that a file is in, from the top, and then the file."""
    return [*(label[: at + 1] for at, mark in enumerate(label) if mark == "/"), label]
