"""Ignore files with git's syntax and nesting, read without git."""

import codecs
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from pathspec import GitIgnoreSpec

from ctxmode_index.globs import glob_spec
from ctxmode_index.text.decoding import decode_file

LARGEST_RULES = 1 << 20  # bytes of patterns
LARGEST_FILE = 100 << 20  # as for git; few lines of a `.gitattributes` are rules
# There a file can be opened under another spelling than the one that a rule has.
_IGNORE_CASE = sys.platform in ("darwin", "win32")
_WIDE_MARKS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE

Translate = Callable[[list[str]], Iterable[str]]  # a file's lines into as many patterns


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

    def agree_with(self, earlier: "RuleFiles") -> bool:
        """Whether each file that was read then reads the same now."""
        return all(self.read(file) == was for file, was in earlier._contents.copy().items())


class _Rules(NamedTuple):
    file: str
    prefix: str  # of the paths that they are about
    lines: list[tuple[int, str]]  # each with its number
    spec: GitIgnoreSpec


class IgnoreFiles:
    """The rule files of one name from `top` down, for paths that are relative to `root`."""

    def __init__(
        self,
        name: str,
        top: Path,
        root: Path,
        read: Callable[[str], bytes | None],
        general: Sequence[str] = (),
        translate: Translate = iter,
    ) -> None:
        """`general` are files whose rules hold everywhere, unless a nearer rule has spoken."""
        self._name = name
        self._top = top
        self._prefix = prefix_of(root, top)
        self._read = read
        self._translate = translate
        self._general = [rules for file in general for rules in self._rules_of(file, "")]
        self._rules_in = cache(self._find_rules)
        self._against_folder = cache(lambda folder: self._against(folder, is_folder=True))

    def rule_against(self, path: str, *, is_folder: bool = False) -> str | None:
        """The rule that ignores the path, as `file:line: pattern`. The root's own path is ""."""
        is_folder |= path.endswith("/")
        return self._against((self._prefix + path).rstrip("/"), is_folder=is_folder)

    def last_match(self, path: str) -> str | None:
        """The same, but as with git's attributes, a rule for its folder can be overruled."""
        return self._match(self._prefix + path, self._rules_in(_folder_of(self._prefix + path)))

    def _against(self, path: str, *, is_folder: bool) -> str | None:
        folder = _folder_of(path)
        if not path or not (in_force := self._rules_in(folder)):
            return None
        # As in git, nothing can be let back in below an ignored folder.
        return self._against_folder(folder) or self._match(path + "/" * is_folder, in_force)

    def _match(self, path: str, in_force: list[_Rules]) -> str | None:
        for file, prefix, lines, spec in in_force:
            try:
                verdict = spec.check_file(normalize("NFC", path[len(prefix) :]))
            except TimeoutError:
                raise RulesError(f"{file} has a pattern with too many wildcards") from None
            if verdict.index is not None:
                number, pattern = lines[verdict.index]
                return f"{file}:{number}: {pattern}" if verdict.include else None
        return None

    def _find_rules(self, folder: str) -> list[_Rules]:
        """The rules that apply in the folder, the nearest first."""
        inherited = self._rules_in(_folder_of(folder)) if folder else self._general
        prefix = f"{folder}/" if folder else ""
        return self._rules_of(f"{self._top}/{prefix}{self._name}", prefix) + inherited

    def _rules_of(self, file: str, prefix: str) -> list[_Rules]:
        content = self._read(file)
        if not content:
            return []
        lines, spec, is_guessed = _parse(file, content, self._translate)
        if is_guessed and not names_exist(f"{self._top}/{prefix}", (line for _, line in lines)):
            raise RulesError(f"{file} is in a code page that cannot be told. Save it as UTF-8")
        return [_Rules(file, prefix, lines, spec)] if lines else []


def names_exist(folder: str, patterns: Iterable[str]) -> bool:
    """Whether a guessed code page was right. If not, a pattern would miss what it is to hide."""
    doubtful = (pattern.strip("!/ ") for pattern in patterns if not pattern.isascii())
    return all(os.path.lexists(os.path.join(folder, name)) for name in doubtful)


def top_of(root: Path) -> Path:
    """An ignore file above a workspace that is part of a repository still counts."""
    return next((f for f in (root, *root.parents) if os.path.exists(f / ".git")), root)


def prefix_of(folder: Path, top: Path) -> str:
    return "".join(f"{name}/" for name in folder.relative_to(top).parts)


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]  # several times quicker than `dirname`


def _read(file: str) -> bytes | None:
    """A rule file may be a link, since a repository's rules can only exclude."""
    if not (os.access(file, os.F_OK) and os.path.isfile(file)):  # the first is the quicker
        return None
    try:
        with open(file, "rb") as stream:
            return stream.read(min(LARGEST_FILE, os.fstat(stream.fileno()).st_size) + 1)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise RulesError(f"{file} cannot be read: {error.strerror}") from None


@lru_cache(maxsize=64)
def _parse(
    file: str, content: bytes, translate: Translate
) -> tuple[list[tuple[int, str]], GitIgnoreSpec, bool]:
    """The numbered patterns, compiled too, and whether the code page was guessed."""
    # PowerShell's `>>` appends UTF-16 to any file, and no one encoding then gives all its rules.
    is_mixed = b"\0" in content and not content.startswith(_WIDE_MARKS)
    if is_mixed or (decoded := decode_file(content)) is None:
        raise RulesError(f"{file} is not text in one encoding. Save it as UTF-8")
    patterns = list(translate(normalize("NFC", decoded.text).splitlines()))
    if len(content) > LARGEST_FILE or len("\n".join(filter(None, patterns))) > LARGEST_RULES:
        raise RulesError(f"{file} is over {LARGEST_RULES >> 20} MB")
    numbered = enumerate(patterns, 1)
    lines = [(number, line) for number, line in numbered if line[:1] not in "#" and _is_valid(line)]
    spec = glob_spec((line for _, line in lines), ignore_case=_IGNORE_CASE)
    return lines, spec, bool(decoded.guessed_encoding)


def _is_valid(line: str) -> bool:
    """Git passes over a malformed pattern, where pathspec would refuse the whole file."""
    try:
        glob_spec([line])
    except ValueError:
        return False
    return True
