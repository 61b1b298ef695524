"""The process that runs the grammars. It ends when its input does, or by a limit of its own."""

import errno
import gc
import os
import signal
import sys
from typing import IO, NamedTuple

from msgspec import msgpack

from ctxmode_index.languages import language_named

MOST_MEMORY = 1 << 30  # bytes, where the system holds a process to it
READY = b"ready to parse\n"

_SIZE_BYTES = 4
_GC_ALLOCATIONS = 200_000  # between collections; parsing makes many objects and few cycles


class ParseJob(NamedTuple):
    """A text to parse, its language's name, and the processor time that it may take."""

    source: bytes
    language: str
    seconds: float


def send(stream: IO[bytes], message: bytes) -> None:
    stream.write(len(message).to_bytes(_SIZE_BYTES) + message)
    stream.flush()


def receive(stream: IO[bytes]) -> bytes | None:
    """The next message, or None once the other side has gone."""
    size = int.from_bytes(stream.read(_SIZE_BYTES))
    message = stream.read(size)
    return message if size and len(message) == size else None


# A grammar holds the interpreter's lock, so neither alarm relies on any Python code being run.
if sys.platform == "win32":
    import faulthandler

    TIMED_OUT = 1

    def _confine() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers for Ctrl-C

    def _end_after(seconds: float) -> None:
        faulthandler.cancel_dump_traceback_later()
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True)

else:
    import resource

    TIMED_OUT = -signal.SIGPROF

    def _confine() -> None:
        # Signals that the editor ignored or blocked are so here too.
        for number in (signal.SIGPROF, signal.SIGPIPE):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        allowed, _ = resource.getrlimit(resource.RLIMIT_DATA)
        if sys.platform == "linux" and not 0 <= allowed <= MOST_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))

    def _end_after(seconds: float) -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _serve() -> None:
    _confine()
    gc.set_threshold(_GC_ALLOCATIONS)
    # Only this process needs tree-sitter.
    from ctxmode_index.syntax.grammar import Grammar
    from ctxmode_index.syntax.structure import read_structure

    jobs, answers = sys.stdin.buffer, sys.stdout.buffer
    answers.write(READY)
    answers.flush()
    while message := receive(jobs):
        source, name, seconds = msgpack.decode(message, type=ParseJob)
        language = language_named(name)
        if language.embedded_code:
            _end_after(seconds)
            source, language = language.embedded_code(source)
            _end_after(0)
        grammar = Grammar(language)  # loading it is no fault of this text
        _end_after(seconds)
        structure = read_structure(source, language, grammar)
        _end_after(0)
        send(answers, msgpack.encode(structure))


if __name__ == "__main__":
    try:
        _serve()
    except MemoryError:
        os._exit(errno.ENOMEM)
    except BrokenPipeError:  # the parent was ended while it waited
        pass
    os._exit(0)  # freeing the grammars would only keep the parent waiting
