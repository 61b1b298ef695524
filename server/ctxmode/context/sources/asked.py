"""Hands what a request asks for to the source that can answer it."""

from ctxmode.context.candidate import Findings
from ctxmode.context.review import findings as review
from ctxmode.context.sources import question
from ctxmode.context.sources.base import SourceInput


def findings(given: SourceInput) -> Findings:
    if given.request.review:
        return review.findings(given)
    return question.findings(given)
