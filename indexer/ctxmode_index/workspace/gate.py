"""The gate's first half: which files may be read. `admission` judges what they hold."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from ctxmode_index.workspace import exclusions
from ctxmode_index.workspace.admission import LARGEST_OTHER_TEXT, ExcludedError, largest_file
from ctxmode_index.workspace.ignore_files import IgnoreFiles

IGNORE_FILE = ".ctxmodeignore"


class PathGate:
    """Judges paths by name and by `.ctxmodeignore`, as that stood when it was first read."""

    def __init__(self, root: Path, read_unchecked_out: Callable[[str], bytes | None]) -> None:
        # An ignore file above a workspace that is part of a repository still counts.
        self._top = next((f for f in (root, *root.parents) if (f / ".git").exists()), root)
        self._prefix = "".join(f"{name}/" for name in root.relative_to(self._top).parts)
        self._read_unchecked_out = read_unchecked_out
        self._ignore_files = IgnoreFiles(IGNORE_FILE, self._read_ignore_file)

    def reason_against(self, path: str) -> str | None:
        if reason := exclusions.reason_by_name(path):
            return reason
        return IGNORE_FILE if self._ignore_files.ignores(self._prefix + path) else None

    def _read_ignore_file(self, path: str) -> bytes | None:
        content = read_rules(self._top, path)
        if content is None and path.startswith(self._prefix):
            return self._read_unchecked_out(path[len(self._prefix) :])
        return content


def read_rules(root: Path, path: str) -> bytes | None:
    """An ignore file, if there is one. It may be a link, since its rules can only exclude."""
    file = f"{root}/{path}"
    if not os.path.isfile(file):
        return None
    with open(file, "rb") as stream:
        return stream.read(LARGEST_OTHER_TEXT)


def read_file(root: Path, path: str) -> bytes:
    """The bytes of a regular file below a root that has itself been resolved."""
    file = os.path.normpath(f"{root}/{path}")
    # A link's target is either indexed under its own name or must not be read at all.
    if os.path.normcase(os.path.realpath(file)) != os.path.normcase(file):
        raise ExcludedError("link")
    try:
        if not stat.S_ISREG(os.lstat(file).st_mode):
            raise ExcludedError("not a regular file")
        with open(file, "rb") as stream:
            size, largest = os.fstat(stream.fileno()).st_size, largest_file(path)
            return stream.read(largest + 1) if size > largest else stream.read()
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(path) from None
    except OSError as error:
        raise ExcludedError(f"unreadable: {error.strerror}") from None
