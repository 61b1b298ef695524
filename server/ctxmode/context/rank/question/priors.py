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
        r"(?i)legacy|deprecat|obsolete|\bold|compat"
    ),
    re.compile(r"(?:^|/)win(?:32|dows)?/|_win(?:32|dows)\.\w+$"): re.compile(
        r"(?i)\bwin|iocp|msvc"
    ),
}
_VERSION = re.compile(r"(.*?)\bv(\d{1,3})/")


def file_priors(pool: Pool) -> Floats:
    """A file in which nothing matches gets none."""
    text, paths = pool.terms.query.text, [key.path for key in pool.file_keys]
    unasked = [folders for folders, words in _SIDELINES.items() if not words.search(text)]
    versions = [_VERSION.match(path) for path in paths]
    newest = dict(sorted((each[1], int(each[2])) for each in versions if each))
    is_sidelined = [
        any(folders.search(path) for folders in unasked)
        or bool(version and int(version[2]) < newest[version[1]] and f"v{version[2]}" not in text)
        for path, version in zip(paths, versions, strict=True)
    ]
    is_match = pool.sum_of_files(pool.matches_words | pool.matches_meaning) > 0
    edited = [each.file for each in pool.scoped.uncommitted_edits]
    is_at_hand = np.isin(pool.files, [*pool.scoped.open_files, *edited])
    odds = np.where(is_sidelined, SIDELINED, 1) * np.where(is_at_hand, AT_HAND, 1)
    return np.asarray(odds * is_match)
