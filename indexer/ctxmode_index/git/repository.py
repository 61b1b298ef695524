"""What git knows of a work tree, through the plumbing commands that are safe in any repository."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from ctxmode_index.git.process import GitError, run, stream

_SUBMODULE_MODE = "160000"
_LINK_MODE = "120000"
_EXECUTABLE_MODE = "100755"
_BLOCK_BYTES = 1 << 20
# What people do link in a git folder, or what other repositories and programs keep there.
_NO_HISTORY = {
    "hooks",
    "info",
    "config",
    "description",
    "modules",
    "worktrees",
    "lfs",
    "annex",
    "svn",
    "rr-cache",
}


class Tracked(NamedTuple):
    """What git has of a file, as blob ids."""

    staged: str | None = None
    committed: str | None = None
    is_sparse: bool = False  # left out of the work tree on purpose
    is_executable: bool = False  # as it is staged


UNTRACKED = Tracked()


class Origin(NamedTuple):
    """What a commit has of a file."""

    path: str
    blob: str | None  # None if it has no such file
    is_executable: bool = False


class Contents(NamedTuple):
    """What git lists in a work tree."""

    files: dict[str, Tracked]  # tracked, or untracked and not ignored
    nested: list[str]  # folders that are repositories of their own


@dataclass(frozen=True)
class Repository:
    """A repository as seen from one folder of its work tree. Paths are relative to that folder."""

    folder: Path
    git_dir: Path
    common_dir: Path  # differs from git_dir in a linked work tree
    hash_name: str

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        """None if git counts the folder as no part of a work tree. Raises GitError."""
        asked = ["--is-inside-work-tree", "--git-dir", "--git-common-dir", "--show-object-format"]
        output = run(folder, ["rev-parse", *asked, "--show-cdup"]).split("\n")
        if output[0] != "true":
            return None
        if len(output) != 6:
            raise GitError("the name of its git folder holds a line end")
        _, git_dir, common_dir, hash_name, way_up, _ = output
        found = cls(
            folder, (folder / git_dir).resolve(), (folder / common_dir).resolve(), hash_name
        )
        found._check_that_it_belongs_to((folder / way_up).resolve())
        found._check_for_links()
        return None if way_up and found.rules_against(["."]) else found

    def head(self) -> str | None:
        """None before the first commit."""
        arguments = ["rev-parse", "--quiet", "--verify", "HEAD"]
        return run(self.folder, arguments, may_find_nothing=True).strip() or None

    def commit_named(self, revision: str) -> str | None:
        """`main...` is where HEAD left main, as in `git diff`."""
        name = revision.removesuffix("HEAD") if revision.endswith("...HEAD") else revision
        verify = ["rev-parse", "--quiet", "--verify", "--end-of-options"]
        try:
            commit = self.run([*verify, f"{name.removesuffix('...')}^{{commit}}"]).strip()
            return (
                self.run(["merge-base", commit, "HEAD"]).strip() if name.endswith("...") else commit
            )
        except (GitError, ValueError):
            return None

    def contents(self, head: str | None, named: Sequence[str] = ()) -> Contents:
        """Every file, or only the staged versions of those with certain names."""
        files, nested = {}, []
        listing = ["ls-files", "-z", "-t", "--stage"]
        listing += [f":(glob)**/{name}" for name in named] or ["--others", "--exclude-standard"]
        for record in run(self.folder, listing).split("\0")[:-1]:
            if record.startswith("?"):
                if record.endswith("/"):
                    nested.append(record[2:-1])
                else:
                    files[record[2:]] = UNTRACKED
                continue
            details, path = record.split("\t", 1)
            tag, mode, blob, stage = details.split(" ")
            if mode == _SUBMODULE_MODE:
                nested.append(path)
            elif stage != "3" or path not in files:  # in a conflict, "ours" stands for the index
                is_sparse = tag == "S" and mode != _LINK_MODE
                files[path] = Tracked(
                    blob, blob if head else None, is_sparse, mode == _EXECUTABLE_MODE
                )
        for path, origin in self.staged_against(head) if head and not named else ():
            if path in files:
                files[path] = files[path]._replace(committed=origin.blob)
        return Contents(files, nested)

    def files_named(self, commit: str, names: Sequence[str]) -> dict[str, bytes | None]:
        """A commit's files of these names, by their paths from the top. None if it has no text."""
        nothing = hashlib.new(self.hash_name, b"tree 0\0").hexdigest()
        wanted = [f":(top,glob)**/{name}" for name in names]
        records = self.run(["diff-tree", "-z", "-r", nothing, commit, "--", *wanted]).split("\0")
        files = {
            path: each.split(" ") for each, path in zip(records[::2], records[1::2], strict=False)
        }
        blobs = (
            self.blobs(
                {blob: _BLOCK_BYTES for _, mode, _, blob, _ in files.values() if mode != _LINK_MODE}
            )
            if files
            else {}
        )
        return {path: blobs.get(details[3]) for path, details in files.items()}

    def ignored_paths(self) -> list[str]:
        """What git ignores and does not track. A folder stands for all in it, and ends in "/"."""
        options = ["--others", "--ignored", "--exclude-standard", "--directory"]
        return self.run(["ls-files", "-z", *options]).split("\0")[:-1]

    def rules_against(self, paths: Iterable[str]) -> dict[str, str]:
        """The ignored ones among the paths, each with its rule as `file:line: pattern`."""
        # The leading dot keeps a name that starts with a colon from being read as an option.
        given = "".join(f"./{path}\0" for path in paths)
        arguments = ["check-ignore", "-z", "--verbose", "--stdin"]
        fields = iter(run(self.folder, arguments, given, may_find_nothing=True).split("\0"))
        return {
            path[2:]: f"{file}:{line}: {pattern}"
            for file, line, pattern, path in zip(fields, fields, fields, fields, strict=False)
            if not pattern.startswith("!")
        }

    def present(self, ids: Collection[str]) -> set[str]:
        """A partial clone lacks some, and `cat-file` would give up at the first."""
        listing = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any"]
        given = "".join(f"{id_}\n" for id_ in ids)
        with self.stream([*listing, "--ignore-missing", "--stdin"], given) as output:
            return set(output.read().decode().split()).intersection(ids)

    def blobs(self, most_bytes: Mapping[str, int]) -> dict[str, bytes]:
        """Those of the ids that this clone has, each cut one byte beyond its limit."""
        given = "".join(f"{id_}\n" for id_ in self.present(most_bytes))
        found = {}
        with self.stream(["cat-file", "--batch"], given) as output:
            while len(header := output.readline().decode().split()) == 3:
                id_, size = header[0], int(header[2])
                content = output.read(min(size, most_bytes[id_] + 1))
                left = size - len(content) + 1
                while left and (skipped := output.read(min(left, _BLOCK_BYTES))):
                    left -= len(skipped)
                if not left:
                    found[id_] = content
        return found

    def run(self, arguments: list[str]) -> str:
        return run(self.folder, arguments)

    def stream(self, arguments: list[str], given: str) -> AbstractContextManager[IO[bytes]]:
        return stream(self.folder, arguments, given)

    def staged_against(
        self, commit: str, *, follow_renames: bool = False
    ) -> Iterator[tuple[str, Origin]]:
        """Each path at which the index differs from a commit, with what the commit has."""
        renames = "--find-renames" if follow_renames else "--no-renames"
        arguments = ["diff-index", "-z", "--cached", "--relative", renames, commit, "--"]
        fields = iter(run(self.folder, arguments).split("\0")[:-1])
        for details in fields:
            mode, _, blob, _, status = details.split(" ")
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            is_file = mode.startswith(":100")
            yield path, Origin(old_path, blob if is_file else None, mode[1:] == _EXECUTABLE_MODE)

    def trusts_modes(self) -> bool:
        """Whether the disk can tell that a file is executable, which on Windows it cannot."""
        asked = ["config", "--type=bool", "--default=true", "--get", "core.fileMode"]
        return self.run(asked).strip() == "true"

    def _check_that_it_belongs_to(self, top: Path) -> None:
        """A download's `.git` could point at another project, whose files would count as its."""
        owner = self.git_dir.parent if self.git_dir.name == ".git" else top
        if self.common_dir != self.git_dir:
            owner = self.common_dir
            if self.git_dir.parent == self.common_dir / "worktrees":
                with suppress(OSError):
                    link = os.fsdecode((self.git_dir / "gitdir").read_bytes()).rstrip("\r\n")
                    owner = (self.git_dir / link).resolve().parent
        if os.path.exists(owner) and not owner.samefile(top):  # one that is gone has been moved
            raise GitError(f"its .git is that of {owner}")

    def _check_for_links(self) -> None:
        """Or it could borrow another project's branches and objects. `git clone` makes no link."""
        pending = [str(folder) for folder in {self.git_dir, self.common_dir}]
        for folder in pending:
            with suppress(OSError), os.scandir(folder) as entries:
                is_top = Path(folder) in (self.git_dir, self.common_dir)
                for entry in (e for e in entries if not (is_top and e.name in _NO_HISTORY)):
                    if entry.is_symlink():
                        if not Path(os.path.realpath(entry)).is_relative_to(self.common_dir):
                            raise GitError(f"{entry.path} is a link that leads out of .git")
                    # A loose object is of use only to one who knows its id, and they are many.
                    elif entry.is_dir() and not (
                        folder.endswith("objects") and len(entry.name) == 2
                    ):
                        pending.append(entry.path)


def users_file(setting: str, usual_name: str) -> str:
    """The user's own ignore or attributes file, which holds in every repository."""
    with suppress(GitError):
        asked = ["config", "--path", "--get", setting]
        return run(Path(os.path.abspath(os.sep)), asked).removesuffix("\n")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return f"{settings}/git/{usual_name}"
