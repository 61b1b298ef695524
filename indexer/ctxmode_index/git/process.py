"""Runs git so that it takes no lock, runs nothing that a repository names, and fetches nothing.

That holds only for the plumbing commands that `git` uses: `status` and `diff` run filters.
"""

import atexit
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

# Git waits for ever on a pipe that is named as one of its files.
RUN_SECONDS = 30
STREAM_SECONDS = 120

_SETTINGS = [
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.bigFileThreshold=4m",
    "safe.bareRepository=explicit",  # one can be committed as plain files, settings and all
]
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
}
# A hook or an alias sets these for one repository, and they would apply to all of them.
_INHERITED = """GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
    GIT_DIFF_OPTS GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS
    GIT_ICASE_PATHSPECS"""

_running: set[subprocess.Popen[bytes]] = set()


class GitError(Exception):
    """Git failed, or is not to be trusted in this folder."""


def run(
    folder: Path, arguments: list[str], given: str = "", *, may_find_nothing: bool = False
) -> str:
    with _started(folder, arguments) as process:
        try:
            output, errors = process.communicate(os.fsencode(given), RUN_SECONDS)
        except subprocess.TimeoutExpired:
            raise GitError(f"git {arguments[0]} did not finish in {RUN_SECONDS} s") from None
    if process.returncode != 0 and not (may_find_nothing and process.returncode == 1):
        raise GitError(f"git {arguments[0]}: {' '.join(errors.decode(errors='replace').split())}")
    return os.fsdecode(output)


@contextmanager
def stream(folder: Path, arguments: list[str], given: str) -> Iterator[IO[bytes]]:
    """Output that may be long. It just ends where git fails, and may be left unread."""
    with _started(folder, arguments) as process:
        assert process.stdin
        assert process.stdout
        # Writing to one pipe while git writes to another would block both.
        feeder = threading.Thread(target=_feed, args=[process.stdin, given], daemon=True)
        deadline = threading.Timer(STREAM_SECONDS, process.kill)
        deadline.daemon = True
        feeder.start()
        deadline.start()
        try:
            yield process.stdout
        finally:
            deadline.cancel()
            process.kill()
            feeder.join()


@contextmanager
def _started(folder: Path, arguments: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    os.environ["GIT_PYTHON_REFRESH"] = "quiet"  # or importing it fails where git is missing
    for name in _INHERITED.split():
        os.environ.pop(name, None)
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", "-C", str(folder), *settings, *arguments]
    try:
        import git  # slow to import, and workers seldom need it

        handle = git.Git(folder.anchor).execute(
            command, env=_ENVIRONMENT, istream=subprocess.PIPE, as_process=True
        )
    except OSError as error:
        raise GitError(f"git is not installed, or cannot be run: {error.strerror}") from None
    except git.GitCommandNotFound:
        raise GitError("git is not installed") from None
    assert handle.proc
    with handle.proc as process:
        _running.add(process)
        try:
            yield process
        finally:
            process.kill()
            _running.remove(process)


def _feed(pipe: IO[bytes], given: str) -> None:
    with suppress(OSError), pipe:
        pipe.write(os.fsencode(given))


@atexit.register
def _end_all() -> None:
    for process in list(_running):
        process.kill()
