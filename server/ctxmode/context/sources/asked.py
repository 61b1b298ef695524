"""Hands what a request asks for to the source that can answer it."""

from ctxmode.context.candidate import Findings
from ctxmode.context.lookup import answers
from ctxmode.context.review import findings as review
from ctxmode.context.sources import commits, question
from ctxmode.context.sources.base import SourceInput


def findings(given: SourceInput) -> Findings:
    if given.request.review:
        return review.findings(given)
    if given.request.lookup:
        return answers.for_lookup(given, given.request.lookup)
    exact = (
        None
        if given.request.is_for_completion
        else commits.findings(given) or answers.for_query(given)
    )
    return exact or question.findings(given)
