"""Which folder is the workspace, and which folders are none."""

import os
from pathlib import Path

from ctxmode_index.errors import UsageError

SETTINGS_FILE = ".ctxmode.toml"


def workspace_around(directory: Path) -> Path:
    """A repository of dotfiles does not make a project of all that its home folder holds."""
    start = directory.resolve()
    above = (folder for folder in start.parents if not is_too_wide(folder))
    marks = (".git", SETTINGS_FILE)
    return next((f for f in (start, *above) if any(os.path.exists(f / m) for m in marks)), start)


def check_root(root: Path) -> None:
    from ctxmode_index.policy import CREDENTIALS, reason_by_name  # a host's work alone

    if is_too_wide(root):
        raise UsageError(
            f"{root} is not indexed: a home folder, or one above it, is no project. Open a "
            f"project's folder, or put a {SETTINGS_FILE} in this one if it is a project."
        )
    if any(reason_by_name(f"{name}/") == CREDENTIALS for name in root.parts):
        raise UsageError(f"{root} is not indexed: it is where credentials are kept.")


def is_too_wide(folder: Path) -> bool:
    home = Path(os.path.realpath(os.path.expanduser("~")))
    is_wide = folder == folder.parent or home.is_relative_to(folder)
    return is_wide and not os.path.exists(folder / SETTINGS_FILE)
