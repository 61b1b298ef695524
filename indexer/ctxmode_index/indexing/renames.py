"""Tells which new file is a deleted one under another name, where git has not been told."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

LEAST_LIKENESS = 0.5  # as in git


def alike(gone: Mapping[str, Sequence[str]], added: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """New paths, each with the old one whose lines it has most of. Takes the lines by path."""
    old, new = ({p: _said(lines) for p, lines in side.items()} for side in (gone, added))
    holders = defaultdict(list)
    for path, said in old.items():
        for line in said:
            holders[line].append(path)
    pairs = sorted(
        (-shared / max(len(said), len(old[old_path])), path, old_path)
        for path, said in new.items()
        for old_path, shared in Counter(p for line in said for p in holders[line]).items()
    )
    found: dict[str, str] = {}
    for unlikeness, path, old_path in pairs:
        if -unlikeness >= LEAST_LIKENESS and path not in found and old_path not in found.values():
            found[path] = old_path
    return found


def _said(lines: Sequence[str]) -> set[str]:
    """Blank lines and lone brackets are in every file."""
    return {line.strip() for line in lines if any(map(str.isalnum, line))}
