"""Which files a workspace folder holds, by git's own rules, through nested repositories."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ctxmode_index.git.filters import only_filtered
from ctxmode_index.git.process import GitError
from ctxmode_index.git.repository import UNTRACKED, Contents, Repository, Tracked
from ctxmode_index.policy.content import ExcludedError, largest_file
from ctxmode_index.policy.files import is_through_a_link, read_file
from ctxmode_index.policy.ignore_files import RuleFiles, prefix_of, top_of
from ctxmode_index.policy.rules import is_plain
from ctxmode_index.policy.walk import git_rules, is_repository, walk

MOST_FILES = 1_000_000
OTHER_WORK_TREE = "another work tree of this repository"

Blob = tuple[str, str]  # a path, and the id of one version of it


class Checkout(NamedTuple):
    """A repository's work tree in a workspace folder."""

    prefix: str  # its folder within the workspace folder, with a final slash; or empty
    repository: Repository
    head: str | None


@dataclass
class Listing:
    """The files of a workspace folder at one moment, with what git has of each."""

    root: Path = Path()
    apart: tuple[str, ...] = ()  # the prefixes of folders within this one that are not its own
    files: dict[str, Tracked] = field(default_factory=dict)
    checkouts: list[Checkout] = field(default_factory=list)  # each before those nested in it
    excluded: dict[str, str] = field(default_factory=dict)  # each with its reason
    problems: list[str] = field(default_factory=list)
    allowed: frozenset[str] = frozenset()  # by the user's settings, whatever they hold

    def checkout_of(self, path: str) -> Checkout | None:
        return next((c for c in reversed(self.checkouts) if path.startswith(c.prefix)), None)

    def read_blobs(self, wanted: Collection[Blob]) -> dict[str, bytes]:
        """Their contents by id. A clone may lack some."""
        return {
            blob: content
            for repository, blobs in self._by_repository(wanted).items()
            for blob, content in repository.blobs({b: largest_file(p) for p, b in blobs}).items()
        }

    def lacking(self, paths: Collection[str]) -> set[str]:
        """The paths whose staged version is not in the clone."""
        lacking = set(paths)
        wanted = [(path, self.files[path].staged or "") for path in paths]
        for repository, blobs in self._by_repository(wanted).items():
            present = repository.present({blob for _, blob in blobs})
            lacking -= {path for path, blob in blobs if blob in present}
        return lacking

    def only_filtered(self, staged: Collection[Blob]) -> Iterator[str]:
        """The files that differ from these blobs of theirs only through one of git's filters."""
        for repository, blobs in self._by_repository(staged).items():
            prefix = prefix_of(repository.folder, self.root)
            own = {path.removeprefix(prefix): blob for path, blob in blobs}
            read = partial(_read_or_nothing, repository.folder)
            yield from (prefix + path for path in only_filtered(repository, own, read))

    def read_unchecked_out(self, path: str) -> bytes | None:
        tracked = self.files.get(path, UNTRACKED)
        if tracked.is_sparse and tracked.staged:
            return self.read_blobs([(path, tracked.staged)]).get(tracked.staged)
        return None

    def _by_repository(self, blobs: Iterable[Blob]) -> dict[Repository, list[Blob]]:
        found = defaultdict(list)
        for path, blob in blobs:
            if checkout := self.checkout_of(path):
                found[checkout.repository].append((path, blob))
        return found


def list_files(root: Path, apart: tuple[str, ...] = (), named: Sequence[str] = ()) -> Listing:
    """All that git does not ignore, or the tracked files of some names.

    Raises OSError if the folder is gone or too large, or an ignore file cannot be applied.
    """
    os.scandir(root).close()
    listing = Listing(root, apart)
    _add_folder(listing, root, "", named)
    if apart:
        listing.files = {p: each for p, each in listing.files.items() if not p.startswith(apart)}
    return listing


def ignored_among(root: Path, paths: Collection[str]) -> set[str]:
    """The paths that git's ignore rules keep out of a listing. They need not exist."""
    return set(git_rules_against(root, paths))


def git_rules_against(root: Path, paths: Collection[str]) -> dict[str, str]:
    """The same, each with its rule."""
    # A nested repository has the last word on its files, unless its folder is itself ignored.
    nested: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        nested[_outermost_repository(root, path)].append(path)
    rules = _rules_against(root, [*nested.pop("", []), *nested])
    for folder, inside in nested.items():
        relative = [path[len(folder) + 1 :] for path in inside]
        rule = rules.get(folder)
        inner = (
            dict.fromkeys(relative, rule) if rule else git_rules_against(root / folder, relative)
        )
        rules |= {f"{folder}/{path}": each for path, each in inner.items()}
    return {path: rules[path] for path in paths if path in rules}


def _rules_against(root: Path, paths: list[str]) -> dict[str, str]:
    if not paths:
        return {}
    with suppress(GitError):  # such as for a path through a link, or in an empty submodule
        if repository := Repository.around(root):
            return repository.rules_against(paths)
    rules = git_rules(root, RuleFiles().read)
    return {
        path: rule
        for path in paths
        if (rule := rules.rule_against(path, is_folder=os.path.isdir(root / path)))
    }


def _add_folder(listing: Listing, folder: Path, prefix: str, named: Sequence[str]) -> None:
    files, nested = _by_git(listing, folder, prefix, named) or _by_walking(folder, named)
    listing.files |= {prefix + path: tracked for path, tracked in files.items()}
    if len(listing.files) > MOST_FILES:
        raise OSError(f"it has over {MOST_FILES:,} files. Open a part of it, or ignore some")
    for path in nested:
        inner, inner_prefix = folder / path, f"{prefix}{path}/"
        is_inside = is_plain(path) and not is_through_a_link(str(inner))
        if is_inside and is_repository(inner) and not inner_prefix.startswith(listing.apart):
            _add_folder(listing, inner, inner_prefix, named)


def _by_git(listing: Listing, folder: Path, prefix: str, named: Sequence[str]) -> Contents | None:
    try:
        if not (repository := Repository.around(folder)):
            return None
        outer = (each.repository for each in listing.checkouts if prefix.startswith(each.prefix))
        if same := next((r for r in outer if r.common_dir == repository.common_dir), None):
            if same.git_dir == repository.git_dir:
                return None  # its own `.git` is none, so git has looked further up
            # It would answer each question a second time, from another branch.
            listing.excluded[prefix] = OTHER_WORK_TREE
            return Contents({}, [])
        head = repository.head()
        contents = repository.contents(head, named)
    except GitError as error:
        if os.path.exists(top_of(folder) / ".git"):
            listing.problems.append(f"{folder} is indexed without git: {error}")
        return None
    listing.checkouts.append(Checkout(prefix, repository, head))
    return contents


def _by_walking(folder: Path, named: Sequence[str]) -> Contents:
    if named:
        return Contents({}, [])
    found = list(islice(walk(folder, git_rules(folder, RuleFiles().read)), MOST_FILES + 1))
    files = dict.fromkeys((path for path in found if not path.endswith("/")), UNTRACKED)
    return Contents(files, [path[:-1] for path in found if path.endswith("/")])


def _read_or_nothing(folder: Path, path: str) -> bytes:
    with suppress(OSError, ExcludedError):
        return read_file(folder, path)
    return b""


def _outermost_repository(root: Path, path: str) -> str:
    folders = (folder.as_posix() for folder in reversed(Path(path).parents[:-1]))
    return next((folder for folder in folders if is_repository(root / folder)), "")
