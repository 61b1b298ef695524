"""Ignore files with git's syntax and nesting, read without git."""

from collections.abc import Callable
from functools import cache
from posixpath import dirname

from pathspec import GitIgnoreSpec

from ctxmode_index.workspace.decoding import decode


class IgnoreFiles:
    """Each file is read at most once, so an instance describes one moment."""

    def __init__(self, name: str, read: Callable[[str], bytes | None]) -> None:
        self._name = name
        self._read = read
        self._rules_in = cache(self._find_rules)
        self._ignores_folder = cache(lambda folder: self.ignores(folder, is_folder=True))

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        folder = dirname(path)
        rules = self._rules_in(folder)
        if rules and folder and self._ignores_folder(folder):
            return True  # as in git, nothing can be let back in below an ignored folder
        for prefix, spec in rules:
            verdict = spec.check_file(path[len(prefix) :] + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False

    def _find_rules(self, folder: str) -> list[tuple[str, GitIgnoreSpec]]:
        """The rules that apply in the folder, the nearest first."""
        inherited = self._rules_in(dirname(folder)) if folder else []
        prefix = f"{folder}/" if folder else ""
        content = self._read(prefix + self._name)
        if not content:
            return inherited
        lines = (decode(content) or "").splitlines()
        return [(prefix, GitIgnoreSpec.from_lines(filter(_is_valid, lines))), *inherited]


def _is_valid(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec would refuse the whole file."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False
    return True
