"""The files of a folder that git cannot list, by the rules that git would have applied."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from ctxmode_index.git.repository import users_file
from ctxmode_index.policy import builtin
from ctxmode_index.policy.ignore_files import IgnoreFiles, prefix_of, top_of
from ctxmode_index.policy.rules import DEEPEST_PATH

GITIGNORE = ".gitignore"


def walk(root: Path, rules: IgnoreFiles) -> Iterator[str]:
    """Each file, and each repository below the folder, which has a final slash."""
    for folder, folders, names in os.walk(root):
        prefix = prefix_of(Path(folder), root)
        is_git_folder = "HEAD" in names and {"objects", "refs"} <= set(folders)
        if prefix and is_repository(Path(folder)):
            yield prefix
        elif not is_git_folder:
            yield from (prefix + name for name in names if not rules.rule_against(prefix + name))
            folders[:] = [
                name
                for name in folders
                if not is_closed_folder(name) and prefix.count("/") <= DEEPEST_PATH
                if not rules.rule_against(prefix + name, is_folder=True)
            ]
            continue
        folders.clear()


def git_rules(root: Path, read: Callable[[str], bytes | None]) -> IgnoreFiles:
    top, users = top_of(root), users_file("core.excludesFile", "ignore")
    rules = IgnoreFiles(GITIGNORE, top, root, read, [f"{top}/.git/info/exclude", users])
    # Whoever opens an ignored folder as a workspace wants it read.
    is_ignored = rules.rule_against("", is_folder=True)
    return IgnoreFiles(GITIGNORE, root, root, read, [users]) if is_ignored else rules


def is_closed_folder(path: str) -> bool:
    """Whether the built-in rules refuse everything below this folder, whatever it is called."""
    return builtin.reason_by_name(f"{path}/") is not None


def is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git") and not os.path.islink(folder)
