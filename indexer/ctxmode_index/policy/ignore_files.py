"""Ignore files with git's syntax and nesting, read without git."""

import codecs
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from ctxmode_index.globs import glob_spec
from ctxmode_index.text.decoding import decode

LARGEST_RULES = 1 << 20  # bytes
# There a file can be opened under another spelling than the one that a rule has.
_IGNORE_CASE = sys.platform in ("darwin", "win32")
_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


class RulesError(OSError):
    """An ignore file cannot be applied, so nothing that it might cover may be read."""


class RuleFiles:
    """Ignore files by their full names, each as it stood when it was first read."""

    def __init__(self) -> None:
        self._contents: dict[str, bytes | None] = {}

    def read(self, file: str) -> bytes | None:
        if file not in self._contents:
            self._contents[file] = _read(file)
        return self._contents[file]

    def have_changed(self, files: Iterable[str]) -> bool:
        return any(self.read(file) != _read(file) for file in files)


class _Rules(NamedTuple):
    file: str
    prefix: str  # of the paths that they are about
    lines: list[tuple[int, str]]  # each with its number
    spec: GitIgnoreSpec


class IgnoreFiles:
    """Those of one name from `top` down, for paths that are relative to `root`."""

    def __init__(
        self,
        name: str,
        top: Path,
        root: Path,
        read: Callable[[str], bytes | None],
        general: Sequence[str] = (),
    ) -> None:
        """`general` are files whose rules hold everywhere, unless a nearer rule has spoken."""
        self._name = name
        self._top = top
        self._prefix = prefix_of(root, top)
        self._read = read
        self._general = [rules for file in general for rules in self._rules_of(file, "")]
        self._rules_in = cache(self._find_rules)
        self._against_folder = cache(lambda folder: self._against(folder, is_folder=True))

    def rule_against(self, path: str, *, is_folder: bool = False) -> str | None:
        """The rule that ignores the path, as `file:line: pattern`. The root's own path is ""."""
        return self._against((self._prefix + path).rstrip("/"), is_folder=is_folder)

    def _against(self, path: str, *, is_folder: bool) -> str | None:
        folder = dirname(path)
        if not path or not (in_force := self._rules_in(folder)):
            return None
        if rule := self._against_folder(folder):
            return rule  # as in git, nothing can be let back in below an ignored folder
        for file, prefix, lines, spec in in_force:
            try:
                verdict = spec.check_file(normalize("NFC", path[len(prefix) :]) + "/" * is_folder)
            except TimeoutError:
                raise RulesError(f"{file} has a pattern with too many wildcards") from None
            if verdict.index is not None:
                number, pattern = lines[verdict.index]
                return f"{file}:{number}: {pattern}" if verdict.include else None
        return None

    def _find_rules(self, folder: str) -> list[_Rules]:
        """The rules that apply in the folder, the nearest first."""
        inherited = self._rules_in(dirname(folder)) if folder else self._general
        prefix = f"{folder}/" if folder else ""
        return self._rules_of(f"{self._top}/{prefix}{self._name}", prefix) + inherited

    def _rules_of(self, file: str, prefix: str) -> list[_Rules]:
        content = self._read(file)
        return [_Rules(file, prefix, *_parse(file, content))] if content else []


def top_of(root: Path) -> Path:
    """An ignore file above a workspace that is part of a repository still counts."""
    return next((f for f in (root, *root.parents) if os.path.exists(f / ".git")), root)


def prefix_of(folder: Path, top: Path) -> str:
    return "".join(f"{name}/" for name in folder.relative_to(top).parts)


def _read(file: str) -> bytes | None:
    """It may be a link, since its rules can only exclude."""
    if not (os.access(file, os.F_OK) and os.path.isfile(file)):  # the first is the quicker
        return None
    try:
        with open(file, "rb") as stream:
            return stream.read(min(LARGEST_RULES, os.fstat(stream.fileno()).st_size) + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RulesError(f"{file} cannot be read: {error.strerror}") from None


@lru_cache(maxsize=64)
def _parse(file: str, content: bytes) -> tuple[list[tuple[int, str]], GitIgnoreSpec]:
    if len(content) > LARGEST_RULES:
        raise RulesError(f"{file} is over {LARGEST_RULES >> 20} MB")
    # PowerShell's `>>` appends UTF-16 to any file, and no one encoding then gives all its rules.
    is_mixed = b"\0" in content and not content.startswith(_WIDE_MARKS)
    if is_mixed or (text := decode(content)) is None:
        raise RulesError(f"{file} is not text in one encoding. Save it as UTF-8")
    numbered = enumerate(normalize("NFC", text).splitlines(), 1)
    lines = [(number, line) for number, line in numbered if line and _is_valid(line)]
    return lines, glob_spec((line for _, line in lines), ignore_case=_IGNORE_CASE)


def _is_valid(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec would refuse the whole file."""
    try:
        glob_spec([line])
    except ValueError:
        return False
    return True
