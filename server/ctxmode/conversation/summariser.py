"""Writes summaries on a thread of its own, so that no request waits for one."""

import logging
import threading
from collections.abc import Callable, Hashable

from ctxmode_index.errors import OperationError

log = logging.getLogger(__name__)


class Summariser:
    """A queue of summaries to write, with its thread."""

    def __init__(self) -> None:
        self.is_running = True
        self._jobs: dict[Hashable, Callable[[], None]] = {}
        self._changed = threading.Condition()
        self._is_busy = False

    def ask_for(self, name: Hashable, job: Callable[[], None]) -> None:
        """It takes the place of a waiting job of the same name."""
        with self._changed:
            self._jobs[name] = job
            if not self._is_busy:
                self._is_busy = True
                threading.Thread(target=self._work, name="summaries", daemon=True).start()

    def wait(self, seconds: float | None = None) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._is_busy, seconds)

    def stop(self) -> None:
        """Whatever is left undone is asked for again by the next request that needs it."""
        self.is_running = False
        self.wait(0.5)

    def _work(self) -> None:
        while True:
            with self._changed:
                if not (self._jobs and self.is_running):
                    self._is_busy = False
                    self._changed.notify_all()
                    return
                job = self._jobs.pop(next(iter(self._jobs)))
            try:
                job()
            except OperationError as error:
                log.warning("A summary was not written. %s", error)
            except Exception:
                log.exception("a summary failed")
