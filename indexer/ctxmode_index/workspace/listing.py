"""Which files a workspace folder holds, by git's own rules, through nested repositories."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ctxmode_index.workspace import exclusions
from ctxmode_index.workspace.admission import largest_file
from ctxmode_index.workspace.gate import PathGate, read_rules
from ctxmode_index.workspace.git import UNTRACKED, Repository, Tracked
from ctxmode_index.workspace.ignore_files import IgnoreFiles

GITIGNORE = ".gitignore"


class Checkout(NamedTuple):
    prefix: str  # its folder within the workspace folder, with a final slash; or empty
    repository: Repository
    head: str | None


@dataclass
class Listing:
    files: dict[str, Tracked] = field(default_factory=dict)
    checkouts: list[Checkout] = field(default_factory=list)  # each before those nested in it
    excluded: dict[str, str] = field(default_factory=dict)  # by the gate, each with its reason

    def checkout_of(self, path: str) -> Checkout | None:
        return next((c for c in reversed(self.checkouts) if path.startswith(c.prefix)), None)

    def read_blobs(self, wanted: Collection[tuple[str, str]]) -> dict[str, bytes]:
        """Blobs by id, asked for as pairs of a path and an id. A clone may lack some."""
        limits: dict[Repository, dict[str, int]] = defaultdict(dict)
        for path, blob in wanted:
            if checkout := self.checkout_of(path):
                limits[checkout.repository][blob] = largest_file(path)
        return {
            blob: content
            for repository, most_bytes in limits.items()
            for blob, content in repository.blobs(most_bytes).items()
        }

    def read_unchecked_out(self, path: str) -> bytes | None:
        tracked = self.files.get(path, UNTRACKED)
        if tracked.is_sparse and tracked.staged:
            return self.read_blobs([(path, tracked.staged)]).get(tracked.staged)
        return None


def list_files(root: Path) -> Listing:
    listing = Listing()
    _add_folder(listing, root, "")
    gate = PathGate(root, listing.read_unchecked_out)
    listing.excluded = {p: reason for p in listing.files if (reason := gate.reason_against(p))}
    for path in listing.excluded:
        del listing.files[path]
    return listing


def ignored_among(root: Path, paths: Collection[str]) -> set[str]:
    """The paths that git's ignore rules keep out of a listing. They need not exist."""
    # A nested repository has the last word on its files, unless its folder is itself ignored.
    nested: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        nested[_outermost_repository(root, path)].append(path)
    asked = [*nested.pop("", []), *nested]
    if repository := Repository.around(root):
        ignored = repository.ignored(asked)
    else:
        rules = IgnoreFiles(GITIGNORE, partial(read_rules, root))
        ignored = {p for p in asked if rules.ignores(p, is_folder=os.path.isdir(root / p))}
    for folder, inside in nested.items():
        relative = [path[len(folder) + 1 :] for path in inside]
        inner = relative if folder in ignored else ignored_among(root / folder, relative)
        ignored |= {f"{folder}/{path}" for path in inner}
    return ignored.intersection(paths)


def _add_folder(listing: Listing, folder: Path, prefix: str) -> None:
    if repository := Repository.around(folder):
        head = repository.head()
        listing.checkouts.append(Checkout(prefix, repository, head))
        files, nested = repository.contents(head)
        listing.files |= {prefix + path: tracked for path, tracked in files.items()}
    else:
        paths, nested = _walk(folder)
        listing.files |= dict.fromkeys((prefix + path for path in paths), UNTRACKED)
    for path in nested:
        if _is_repository(folder / path):
            _add_folder(listing, folder / path, f"{prefix}{path}/")


def _walk(root: Path) -> tuple[list[str], list[str]]:
    """The files of a folder that git knows nothing about, and the repositories below it."""
    rules = IgnoreFiles(GITIGNORE, partial(read_rules, root))
    files, nested = [], []
    for folder, folders, names in os.walk(root):
        prefix = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
        if prefix and _is_repository(Path(folder)):
            nested.append(prefix[:-1])
            folders.clear()
            continue
        files += [prefix + name for name in names if not rules.ignores(prefix + name)]
        folders[:] = [
            name
            for name in folders
            if not is_closed_folder(name) and not rules.ignores(prefix + name, is_folder=True)
        ]
    return files, nested


def is_closed_folder(path: str) -> bool:
    """Whether the gate refuses everything below this folder, whatever it is called."""
    return exclusions.reason_by_name(f"{path}/") is not None


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git") and not os.path.islink(folder)


def _outermost_repository(root: Path, path: str) -> str:
    folders = (folder.as_posix() for folder in reversed(Path(path).parents[:-1]))
    return next((folder for folder in folders if _is_repository(root / folder)), "")
