"""Keeps the grammars in processes of their own, which may die.

They are C code that half-typed text can crash, send round a loop for ever, or make take gigabytes,
all out of reach of tree-sitter's own deadline. A process serves one text at a time and is then
kept for the next, so there are as many as there were threads parsing at once.
"""

import atexit
import subprocess
import sys
from collections import deque
from contextlib import suppress

from msgspec import msgpack

from ctxmode_index.languages import Language
from ctxmode_index.syntax.outline import Structure
from ctxmode_index.syntax.parser_process import READY, TIMED_OUT, ParseJob, receive, send

ATTEMPTS = 2  # a process that was ended from outside says nothing about the text

_STRUCTURE = msgpack.Decoder(Structure)


class GrammarCrashError(Exception):
    """A text made the parser's process die, twice."""


def isolated_structure(source: bytes, language: Language, seconds: float) -> Structure:
    """Parses a text in a parser's process.

    Raises TimeoutError after so much processor time, GrammarCrashError, or OSError.
    """
    job = msgpack.encode(ParseJob(source, language.name, seconds))
    for attempt in range(ATTEMPTS):
        process = _Process() if attempt else _idle_or_new()
        if answer := process.ask(job):
            _idle.append(process)
            return _STRUCTURE.decode(answer)
        status = process.end()
        if process.has_started and status == TIMED_OUT:
            prepare()
            raise TimeoutError("parsing took too long")
    if not process.has_started:
        raise OSError(f"the parser's process did not start (status {status})")
    raise GrammarCrashError(f"the {language.name} grammar crashed (status {status})")


def prepare() -> None:
    """Starts a process without waiting for it, so that the first parse need not either."""
    if not _idle:
        with suppress(OSError):  # that parse will tell
            _idle.append(_Process())


class _Process:
    """One parser's process, and the pipes to it."""

    def __init__(self) -> None:
        self.has_started = False
        # Without -P, Python would import from its working folder: the user's code.
        command = [sys.executable, "-P", "-m", "ctxmode_index.syntax.parser_process"]
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)

    def ask(self, job: bytes) -> bytes | None:
        """Sends a job and returns the answer, or None if the process has ended."""
        jobs, answers = self._child.stdin, self._child.stdout
        assert jobs
        assert answers
        # A line that a `sitecustomize` printed may come first.
        self.has_started = self.has_started or any(line.endswith(READY) for line in answers)
        try:
            send(jobs, job)
        except OSError:
            return None
        return receive(answers)

    def end(self) -> int:
        with suppress(OSError), self._child:  # closes the pipes, at which it leaves
            pass
        return self._child.wait()


def _idle_or_new() -> _Process:
    try:
        return _idle.pop()
    except IndexError:
        return _Process()


@atexit.register
def _end_idle() -> None:
    while _idle:
        _idle.pop().end()


_idle: deque[_Process] = deque()
