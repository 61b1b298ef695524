"""What a question is about. At a cursor in prose, the lines just written are the question."""

from collections.abc import Iterator

from ctxmode.context.candidate import Candidate, Findings
from ctxmode.context.rank.chunks import Chunks, QueryTerms
from ctxmode.context.sources import mentions, retrieved
from ctxmode.context.sources.base import SourceInput

USUAL_BUDGET, MOST_BREADTH = 8000, 10  # a larger budget widens the search, up to so many times
PROSE_LINES = 8


def findings(given: SourceInput) -> Findings:
    return Findings("strong", list(_search(given, given.request.query, "the query")), floor=0)


def at_prose(given: SourceInput) -> Iterator[Candidate]:
    cursor = given.scoped.cursor
    if cursor and not cursor.document.language.is_code and not given.request.is_asked:
        lines = cursor.document.lines[max(0, cursor.row - PROSE_LINES) : cursor.row + 1]
        text = cursor.selected_text or "\n".join(reversed(lines))
        yield from _search(given, text, "the text at the cursor")


def _search(given: SourceInput, text: str, subject: str) -> Iterator[Candidate]:
    sources = given.sources
    breadth = min(MOST_BREADTH, max(1, given.budget / USUAL_BUDGET))
    chunks = Chunks(given.scoped, QueryTerms.of(text), sources.searchable("retrieved"), breadth)
    yield from mentions.pointed_at(sources, text, chunks)
    yield from retrieved.answers(chunks, sources, given.budget, subject)
