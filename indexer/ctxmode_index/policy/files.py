"""Reads a file without following a link, or waiting on a pipe."""

import os
import stat
from pathlib import Path

from ctxmode_index.policy.content import ExcludedError, largest_file

# Where the file has just been replaced by a link or a pipe, opening it must not follow or wait.
_CAREFULLY = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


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
