"""Recently changed functions, of more use the newer they are."""

from collections.abc import Iterator

from ctxmode.context.candidate import Candidate, Variant, signature_rows
from ctxmode.context.source_filter import CHANGE_REASONS
from ctxmode.context.sources.base import SourceInput
from ctxmode.context.sources.unrelated import UnrelatedCommits
from ctxmode_index.changes import Edit
from ctxmode_index.document import Document

GUARANTEED_EDITS = 3
GUARANTEE = 60  # tokens
UNCOMMITTED_UTILITY = 0.5
COMMITTED_UTILITY = 0.1
HALF_UTILITY_RANK = 5
UNRELATED_SHARE = 0.1  # of the budget, for commits that have nothing to do with the cursor
TOKENS_PER_GLIMPSE = 60
LONGEST_WHOLE = 80  # lines; of a longer function only the changed parts are offered
CONTEXT_LINES = 3
FIRST_LINES = 6
SIGNATURE_SHARE, FIRST_LINE_SHARE, FIRST_LINES_SHARE, TOUCHED_SHARE = 0.4, 0.5, 0.65, 0.85


def candidates(given: SourceInput) -> Iterator[Candidate]:
    if "changed" not in given.sources:
        return
    scoped, withheld, (most, weight) = given.scoped, given.withheld, given.working_set_share
    # To a question, an old commit matters only if the search finds it.
    is_wide_question = given.request.is_asked and not scoped.scope.working_set
    recent = () if is_wide_question else scoped.edits
    older = [each for each in recent if each.edit.change.state == "committed"]
    unseen = (
        each
        for each in [*scoped.uncommitted_edits, *older]
        if any(row not in withheld.get(each.file, ()) for row in each.edit.touched)
    )
    glimpses = int(given.budget * UNRELATED_SHARE / TOKENS_PER_GLIMPSE)
    unrelated = UnrelatedCommits(scoped)
    for rank, (file, _, edit) in zip(range(most), unseen, strict=False):
        is_committed = edit.change.state == "committed"
        utility = COMMITTED_UTILITY if is_committed else UNCOMMITTED_UTILITY
        utility *= HALF_UTILITY_RANK / (HALF_UTILITY_RANK + rank)
        document = scoped.searcher.document(file)
        shares = list(_shares(document, edit))
        if unrelated.has(file, edit.rows, edit.symbol):
            if (glimpses := glimpses - 1) < 0:
                continue
            shares = [each for each in shares if each[1] <= FIRST_LINE_SHARE]
        yield Candidate(
            source="changed",
            file=file,
            document=document,
            focus=None if is_wide_question and given.request.is_by_relevance else edit.rows,
            symbol=edit.symbol,
            variants=[Variant(rows, utility * weight * share) for rows, share in shares],
            score=utility * weight,
            reason=CHANGE_REASONS[edit.change.state],
            guarantee=GUARANTEE if rank < GUARANTEED_EDITS and not is_committed else 0,
        )


def _shares(document: Document, edit: Edit) -> Iterator[tuple[list[int], float]]:
    symbol = edit.symbol
    signature = signature_rows([symbol] if symbol else [])
    bounds = edit.rows
    if not document.language.is_code:
        bounds = range(len(document.lines))  # a line of prose or settings says little alone
    elif symbol and symbol.kind != "module" and symbol.stop - symbol.start <= FIRST_LINES:
        bounds = range(symbol.start, symbol.stop)
    near = {
        row
        for touched in edit.touched[:LONGEST_WHOLE]
        for row in range(touched - CONTEXT_LINES, touched + CONTEXT_LINES + 1)
        if row in bounds
    }
    if signature and symbol and symbol.is_function:
        yield signature, SIGNATURE_SHARE
    telling = (row for row in edit.touched if document.lines[row].lstrip()[:1].isalpha())
    yield sorted({*signature, next(telling, edit.touched[0])}), FIRST_LINE_SHARE
    yield sorted({*signature, *edit.touched[:FIRST_LINES]}), FIRST_LINES_SHARE
    yield sorted({*signature, *near}), TOUCHED_SHARE
    if len(edit.rows) <= LONGEST_WHOLE:
        yield sorted({*signature, *near, *edit.rows}), 1.0
