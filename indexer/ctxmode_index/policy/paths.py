"""The gate's first half: which files may be read. `admission` judges what they hold."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path

from ctxmode_index.policy import builtin
from ctxmode_index.policy.content import ExcludedError, largest_file
from ctxmode_index.policy.ignore_files import IgnoreFiles, RuleFiles, top_of

IGNORE_FILE = ".ctxmodeignore"
DEEPEST_PATH = 128  # folders

_DETOUR = re.compile(r"/(?:/|\.\.?(?:/|\Z))" + r"|[\\:]" * (os.name == "nt"))
_UNDECODABLE = re.compile("[\ud800-\udfff]")
# Where the file has just been replaced by a link or a pipe, opening it must not follow or wait.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class PathGate:
    """Judges paths by name and by `.ctxmodeignore`, as that stood when it was first read."""

    def __init__(
        self,
        root: Path,
        read_unchecked_out: Callable[[str], bytes | None] = lambda _: None,
        rules: RuleFiles | None = None,
    ) -> None:
        """An ignore file that a sparse checkout has left out still counts."""
        on_disk = rules or RuleFiles()

        def read(file: str) -> bytes | None:
            content = on_disk.read(file)
            return read_unchecked_out(file.removeprefix(f"{root}/")) if content is None else content

        self.ignore_files = IgnoreFiles(IGNORE_FILE, top_of(root), root, read)

    def reason_against(self, path: str) -> str | None:
        """Raises RulesError."""
        if not is_plain(path):
            return "outside the workspace"
        if reason := builtin.reason_by_name(path):
            return reason
        if path.count("/") > DEEPEST_PATH:
            return f"over {DEEPEST_PATH} folders deep"
        if not path.isascii() and _UNDECODABLE.search(path):
            return "its name is not UTF-8"  # and no editor could be told it
        return IGNORE_FILE if self.ignore_files.rule_against(path) else None


def is_plain(path: str) -> bool:
    """Git lists whatever its index says, and one that was downloaded may say `../secrets`."""
    return not _DETOUR.search(f"/{path}")


def read_file(root: Path, path: str) -> bytes:
    """The bytes of a regular file below a root that has itself been resolved."""
    file = os.path.normpath(f"{root}/{path}")
    try:
        status = os.lstat(file)
        # A link's target is either indexed under its own name or must not be read at all.
        if stat.S_ISLNK(status.st_mode) or is_through_a_link(os.path.dirname(file)):
            raise ExcludedError("link")
        if not stat.S_ISREG(status.st_mode):
            raise ExcludedError("not a regular file")
        if status.st_size > largest_file(path):
            raise ExcludedError("too large")
        with open(
            file, "rb", 0, opener=lambda name, how: os.open(name, how | _CAREFULLY)
        ) as stream:
            return stream.read() or b""
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(path) from None
    except OSError as error:
        raise ExcludedError(f"unreadable: {error.strerror}") from None


def is_through_a_link(folder: str) -> bool:
    return os.path.normcase(os.path.realpath(folder)) != os.path.normcase(folder)
