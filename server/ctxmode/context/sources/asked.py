"""Hands what a request asks for to the source that can answer it."""

from ctxmode.context.candidate import Findings
from ctxmode.context.sources import commits, question, review
from ctxmode.context.sources.base import SourceInput


def findings(given: SourceInput) -> Findings:
    if given.request.review:
        return review.findings(given)
    return commits.findings(given) or question.findings(given)
