"""Runs git's plumbing: only commands that take no lock, run no filter and fetch nothing."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

log = logging.getLogger(__name__)

_SETTINGS = ["core.fsmonitor=false", "core.quotePath=false", "core.bigFileThreshold=4m"]
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
}
# A hook or `git commit` sets these for one repository, and they would apply to all of them.
_INHERITED = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_DIFF_OPTS"]
_SUBMODULE_MODE = "160000"


class GitError(Exception):
    pass


class Tracked(NamedTuple):
    """What git has of a file, as blob ids."""

    staged: str | None = None
    committed: str | None = None
    is_sparse: bool = False  # left out of the work tree on purpose


UNTRACKED = Tracked()


class Contents(NamedTuple):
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
        """None where there is no repository, no git, or a repository that ignores the folder."""
        asked = ["--is-inside-work-tree", "--git-dir", "--git-common-dir", "--show-object-format"]
        try:
            output = _run(folder, ["rev-parse", *asked, "--show-prefix"])
        except GitError as error:
            if (folder / ".git").exists():
                log.warning("%s is indexed without git: %s", folder, error)
            return None
        inside, git_dir, common_dir, hash_name, prefix = output.split("\n", 4)
        found = cls(
            folder, (folder / git_dir).resolve(), (folder / common_dir).resolve(), hash_name
        )
        return None if inside != "true" or (prefix.strip() and found.ignored(["."])) else found

    def head(self) -> str | None:
        """None before the first commit."""
        arguments = ["rev-parse", "--quiet", "--verify", "HEAD"]
        return _run(self.folder, arguments, may_find_nothing=True).strip() or None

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

    def contents(self, head: str | None) -> Contents:
        files, nested = {}, []
        listing = ["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"]
        for record in _run(self.folder, listing).split("\0")[:-1]:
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
                files[path] = Tracked(blob, blob if head else None, tag == "S")
        for path, _, committed in self.staged_against(head) if head else ():
            if path in files:
                files[path] = files[path]._replace(committed=committed)
        return Contents(files, nested)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        # The leading dot keeps a name that starts with a colon from being read as an option.
        given = "".join(f"./{path}\0" for path in paths)
        output = _run(self.folder, ["check-ignore", "-z", "--stdin"], given, may_find_nothing=True)
        return {path[2:] for path in output.split("\0")[:-1]}

    def blobs(self, ids: Mapping[str, int]) -> dict[str, bytes]:
        """Those that this clone has. Each comes with a limit, and is cut one byte beyond it."""
        found = {}
        if ids:
            with self.stream(["cat-file", "--batch"], "".join(f"{id_}\n" for id_ in ids)) as output:
                while header := output.readline().split():
                    if header[-1] != b"missing":
                        content = output.read(int(header[2]) + 1)[:-1]
                        found[header[0].decode()] = content[: ids[header[0].decode()] + 1]
        return found

    def run(self, arguments: list[str]) -> str:
        return _run(self.folder, arguments)

    @contextmanager
    def stream(self, arguments: list[str], given: str) -> Iterator[IO[bytes]]:
        """Output that may be long. It just ends where git fails, and may be left unread."""
        with _input(given) as stdin:
            process = _execute(self.folder, arguments, istream=stdin, as_process=True)
        with process.proc as running:
            try:
                yield running.stdout
            finally:
                running.kill()

    def staged_against(
        self, commit: str, *, follow_renames: bool = False
    ) -> Iterator[tuple[str, str, str | None]]:
        """Each path at which the index differs from a commit, with its path and blob there."""
        renames = "--find-renames" if follow_renames else "--no-renames"
        arguments = ["diff-index", "-z", "--cached", "--relative", renames, commit, "--"]
        fields = iter(_run(self.folder, arguments).split("\0")[:-1])
        for details in fields:
            mode, _, blob, _, status = details.split(" ")
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            yield path, old_path, blob if mode.startswith(":100") else None


def _run(
    folder: Path, arguments: list[str], given: str = "", *, may_find_nothing: bool = False
) -> str:
    with _input(given) as stdin:
        status, output, errors = _execute(
            folder,
            arguments,
            istream=stdin,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    if status != 0 and not (may_find_nothing and status == 1):
        raise GitError(f"git {arguments[0]}: {errors.strip()}")
    return os.fsdecode(output)


def _execute(folder: Path, arguments: list[str], **options: Any) -> Any:
    os.environ["GIT_PYTHON_REFRESH"] = "quiet"  # or importing it fails where git is missing
    for name in _INHERITED:
        os.environ.pop(name, None)
    from git import Git, GitCommandNotFound  # slow to import, and workers seldom need it

    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", "-C", str(folder), *settings, *arguments]
    try:
        return Git(folder.anchor).execute(command, env=_ENVIRONMENT, **options)
    except GitCommandNotFound:
        raise GitError("git is not installed") from None


@contextmanager
def _input(given: str) -> Iterator[IO[bytes] | None]:
    """A file, since writing to a pipe while git writes to another can block both."""
    if not given:
        yield None
        return
    with tempfile.TemporaryFile() as file:
        file.write(os.fsencode(given))
        file.seek(0)
        yield file
