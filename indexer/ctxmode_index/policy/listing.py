"""Which files a workspace folder holds, by git's own rules, through nested repositories."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ctxmode_index.caching import cached_property
from ctxmode_index.git.process import GitError
from ctxmode_index.git.repository import UNTRACKED, Contents, Repository, Tracked, users_ignore_file
from ctxmode_index.policy.content import largest_file
from ctxmode_index.policy.ignore_files import RuleFiles, prefix_of, top_of
from ctxmode_index.policy.paths import IGNORE_FILE, PathGate, is_plain, is_through_a_link
from ctxmode_index.policy.walk import GITIGNORE, git_rules, is_repository, walk

MOST_FILES = 1_000_000
OTHER_WORK_TREE = "another work tree of this repository"

Blob = tuple[str, str]  # a path, and the id of one version of it


class Checkout(NamedTuple):
    prefix: str  # its folder within the workspace folder, with a final slash; or empty
    repository: Repository
    head: str | None


@dataclass
class Listing:
    root: Path = Path()
    apart: tuple[str, ...] = ()  # the prefixes of folders within this one that are not its own
    files: dict[str, Tracked] = field(default_factory=dict)
    checkouts: list[Checkout] = field(default_factory=list)  # each before those nested in it
    excluded: dict[str, str] = field(default_factory=dict)  # each with its reason
    problems: list[str] = field(default_factory=list)
    rules: RuleFiles = field(default_factory=RuleFiles)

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

    def read_unchecked_out(self, path: str) -> bytes | None:
        tracked = self.files.get(path, UNTRACKED)
        if tracked.is_sparse and tracked.staged:
            return self.read_blobs([(path, tracked.staged)]).get(tracked.staged)
        return None

    def rule_files(self, paths: Collection[str]) -> list[str]:
        """The ignore files that could keep any of the paths out, whether or not they exist."""
        files = self._on_the_way(paths, IGNORE_FILE)
        if untracked := [path for path in paths if not self.files.get(path, UNTRACKED).staged]:
            files += self._on_the_way(untracked, GITIGNORE) + self._general_rule_files
        return files

    def is_outdated_for(self, paths: Collection[str]) -> bool:
        return self.rules.have_changed(self.rule_files(paths))

    def _by_repository(self, blobs: Iterable[Blob]) -> dict[Repository, list[Blob]]:
        found = defaultdict(list)
        for path, blob in blobs:
            if checkout := self.checkout_of(path):
                found[checkout.repository].append((path, blob))
        return found

    def _on_the_way(self, paths: Iterable[str], name: str) -> list[str]:
        top, prefix = self._top
        ends = {(prefix + path).rpartition("/")[0] for path in paths}
        return [f"{top}/{each}{name}" for each in set[str]().union(*map(_prefixes, ends))]

    @cached_property
    def _top(self) -> tuple[str, str]:
        return str(top := top_of(self.root)), prefix_of(self.root, top)

    @cached_property
    def _general_rule_files(self) -> list[str]:
        folders = [each.repository.common_dir for each in self.checkouts]
        own = [f"{folder}/info/exclude" for folder in folders or [Path(self._top[0], ".git")]]
        return [*own, users_ignore_file()]


def list_files(root: Path, apart: tuple[str, ...] = ()) -> Listing:
    """Raises OSError if the folder is gone or too large, or an ignore file cannot be applied."""
    os.scandir(root).close()
    listing = Listing(root, apart)
    _add_folder(listing, root, "")
    if apart:
        listing.files = {p: each for p, each in listing.files.items() if not p.startswith(apart)}
    gate = PathGate(root, listing.read_unchecked_out, listing.rules)
    refused = {path: reason for path in listing.files if (reason := gate.reason_against(path))}
    for path in refused:
        del listing.files[path]
    listing.excluded |= refused
    for file in listing.rule_files([p for p, each in listing.files.items() if not each.staged]):
        listing.rules.read(file)  # git has applied these, and a request can tell if they change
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


def _add_folder(listing: Listing, folder: Path, prefix: str) -> None:
    files, nested = _by_git(listing, folder, prefix) or _by_walking(listing, folder)
    listing.files |= {prefix + path: tracked for path, tracked in files.items()}
    if len(listing.files) > MOST_FILES:
        raise OSError(f"it has over {MOST_FILES:,} files. Open a part of it, or ignore some")
    for path in nested:
        inner, inner_prefix = folder / path, f"{prefix}{path}/"
        is_inside = is_plain(path) and not is_through_a_link(str(inner))
        if is_inside and is_repository(inner) and not inner_prefix.startswith(listing.apart):
            _add_folder(listing, inner, inner_prefix)


def _by_git(listing: Listing, folder: Path, prefix: str) -> Contents | None:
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
        contents = repository.contents(head)
    except GitError as error:
        if os.path.exists(top_of(folder) / ".git"):
            listing.problems.append(f"{folder} is indexed without git: {error}")
        return None
    listing.checkouts.append(Checkout(prefix, repository, head))
    return contents


def _by_walking(listing: Listing, folder: Path) -> Contents:
    found = list(islice(walk(folder, git_rules(folder, listing.rules.read)), MOST_FILES + 1))
    files = dict.fromkeys((path for path in found if not path.endswith("/")), UNTRACKED)
    return Contents(files, [path[:-1] for path in found if path.endswith("/")])


def _outermost_repository(root: Path, path: str) -> str:
    folders = (folder.as_posix() for folder in reversed(Path(path).parents[:-1]))
    return next((folder for folder in folders if is_repository(root / folder)), "")


@lru_cache(maxsize=1024)
def _prefixes(folder: str) -> list[str]:
    """`a/b` gives the empty one, `a/` and `a/b/`."""
    names = folder.split("/") if folder else []
    return ["".join(f"{name}/" for name in names[:depth]) for depth in range(len(names) + 1)]
