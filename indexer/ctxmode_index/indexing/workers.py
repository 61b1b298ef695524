"""Low-priority processes for bulk work, so that it neither slows a request nor ends the server."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

MOST_WORKERS = 8
GC_ALLOCATIONS = 200_000  # between collections; a batch makes many objects and few cycles
JOB_SECONDS = 120  # a batch takes under one, so its worker is stuck
_BELOW_NORMAL_PRIORITY = 0x4000

Job = TypeVar("Job")
Result = TypeVar("Result")


class StoppedError(Exception):
    pass


class Workers:
    """Processes start with the first job, and end at `release`, so an idle server has none."""

    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        self._size = min(MOST_WORKERS, cores or 1)
        self._pool: ProcessPoolExecutor | None = None
        self._stopped: Future[None] = Future()

    def run(
        self, work: Callable[[Job], Result], jobs: Iterable[Job]
    ) -> Iterator[tuple[Job, Result | None]]:
        """Each job with its result as they finish, or with None if it ends a process by itself.

        The first jobs are under way when this returns.
        """
        remaining = iter(jobs)
        first = list(islice(remaining, 2 * self._size))
        running = {self._submit(work, job, len(first)): job for job in first}
        return self._results(work, remaining, running)

    def run_alone(self, work: Callable[[Job], Result], job: Job) -> Result | None:
        try:
            return self._first_finished([self._submit(work, job)]).result()
        except BrokenProcessPool:
            self.release()
        # Were it no fault of the job, every file in turn would be blamed.
        if self._first_finished([self._submit(bool, None)]).exception():
            self.release()
            raise OSError("no worker process can start. Run `ctxmode doctor`")
        return None

    def release(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
            self._pool = None

    def stop(self) -> None:
        """From any thread: whoever waits for a job gets StoppedError."""
        if not self._stopped.done():
            self._stopped.set_result(None)

    def _results(
        self,
        work: Callable[[Job], Result],
        remaining: Iterator[Job],
        running: dict[Future[Result], Job],
    ) -> Iterator[tuple[Job, Result | None]]:
        while True:
            for job in islice(remaining, 2 * self._size - len(running)):
                running[self._submit(work, job, self._size)] = job
            if not running:
                return
            finished = self._first_finished(running)
            if isinstance(finished.exception(), BrokenProcessPool):
                # One crash fails every job under way. Running each alone shows whose it was.
                self.release()
                suspects, running = list(running.values()), {}
                yield from ((suspect, self.run_alone(work, suspect)) for suspect in suspects)
                self.release()
            else:
                yield running.pop(finished), finished.result()

    def _submit(self, work: Callable[[Job], Result], job: Job, size: int = 1) -> Future[Result]:
        """If there are no processes yet, up to `size` are started."""
        if self._stopped.done():
            raise StoppedError
        if not self._pool:
            # A spawned Python would otherwise import from its working folder: the user's code.
            os.environ["PYTHONSAFEPATH"] = "1"
            spawn = multiprocessing.get_context("spawn")  # FAISS's threads do not survive a fork
            self._pool = ProcessPoolExecutor(min(size, self._size), spawn, _become_worker)
            # A process that starts while another's death breaks the pool is waited for for ever.
            self._pool._safe_to_dynamically_spawn_children = False  # type: ignore[attr-defined]
        try:
            return self._pool.submit(_in_time, work, job)
        except BrokenProcessPool as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            return failed

    def _first_finished(self, futures: Iterable[Future[Result]]) -> Future[Result]:
        futures = list(futures)
        awaited: list[Future[Any]] = [*futures, self._stopped]
        wait(awaited, return_when=FIRST_COMPLETED)
        if self._stopped.done():
            raise StoppedError
        return next(future for future in futures if future.done())


def _in_time(work: Callable[[Job], Result], job: Job) -> Result:
    """This timer ends the process even where C code never lets Python run again."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(JOB_SECONDS, file=nowhere, exit=True)
        try:
            return work(job)
        finally:
            faulthandler.cancel_dump_traceback_later()


def _become_worker() -> None:
    gc.set_threshold(GC_ALLOCATIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers for Ctrl-C
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL_PRIORITY)  # -1 is this process
    else:
        os.nice(10)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
