"""Hands what a request asks for to the source that can answer it."""

from ctxmode.context.candidate import Findings
from ctxmode.context.commits import findings as commits
from ctxmode.context.lookup import answers
from ctxmode.context.review import findings as review
from ctxmode.context.sources import question
from ctxmode.context.sources.base import SourceInput


def findings(given: SourceInput) -> Findings:
    if given.request.review:
        return review.findings(given)
    if given.request.lookup:
        return answers.for_lookup(given, given.request.lookup)
    if given.request.is_for_completion:
        return question.findings(given)
    return commits.findings(given) or answers.for_query(given) or question.findings(given)
