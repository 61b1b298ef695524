"""Odds that no training data shows: what the user has at hand, and which of twins is meant."""

import re

import numpy as np

from ctxmode.context.rank.question.pool import Pool
from ctxmode_index.search import Floats

AT_HAND = 1.5  # a file that is open, or has uncommitted changes
SIDELINED = 0.25
# Folders of code that is kept beside the main line, and the words that ask for them.
_SIDELINES = {
    re.compile(r"(?:^|/)_?(?:legacy|deprecated|obsolete|old|compat)/"): re.compile(
        r"(?i)legacy|deprecat|obsolete|\bold\b|compat"
    ),
    re.compile(r"(?:^|/)win(?:32|dows)?/|_win(?:32|dows)\.\w+$"): re.compile(
        r"(?i)\bwin(dows|32)?\b|iocp|msvc"
    ),
}
_VERSION = re.compile(r"(.*?)\bv(\d{1,3})/")


def file_priors(pool: Pool) -> Floats:
    """A file in which nothing matches gets none."""
    text, paths = pool.terms.query.text, [key.path for key in pool.file_keys]
    versions = [_VERSION.match(path) for path in paths]
    newest = dict(sorted((each[1], int(each[2])) for each in versions if each))
    sidelines = [(folders, bool(words.search(text))) for folders, words in _SIDELINES.items()]

    def twin_odds(path: str, version: re.Match[str] | None) -> float:
        are_asked = [is_asked for folders, is_asked in sidelines if folders.search(path)]
        if version and int(version[2]) < newest[version[1]]:
            are_asked.append(f"v{version[2]}" in text)
        return 1 if not are_asked else 1 / SIDELINED if all(are_asked) else SIDELINED

    is_match = pool.sum_of_files(pool.matches_words | pool.matches_meaning) > 0
    edited = [each.file for each in pool.scoped.uncommitted_edits]
    at_hand = np.where(np.isin(pool.files, [*pool.scoped.open_files, *edited]), AT_HAND, 1)
    return np.asarray(np.array([*map(twin_odds, paths, versions)]) * at_hand * is_match)
