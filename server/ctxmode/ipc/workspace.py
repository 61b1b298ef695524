"""A workspace as the shell and MCP use it: through a running host if there is one, else alone."""

import threading
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ctxmode.ipc.remote import HostLostError, connect

if TYPE_CHECKING:
    from ctxmode.ipc.listener import HostListener
    from ctxmode.service.local import LocalClient

NO_EDITOR = (
    "No editor with this version of ctxmode answers on this workspace, so this is from the disk."
)

T = TypeVar("T")


class Caller(Protocol):
    """Calls a method of the table, and gives its result as plain JSON."""

    def __call__(
        self, method: str, params: object = None, on_progress: Callable[[Any], None] = ..., /
    ) -> Any: ...


class Workspace:
    """Finds someone to do the work. A host that fails costs only the time until that is seen."""

    def __init__(self, root: Path, *, is_long_lived: bool = False) -> None:
        self.root = root
        self._is_long_lived = is_long_lived
        self._lock = threading.Lock()
        self._local: LocalClient | None = None
        self._listener: HostListener | None = None

    def run(
        self,
        work: Callable[[Caller], T],
        *,
        editor: bool = False,
        on_no_editor: Callable[[str], object] = print,
        before_alone: Callable[[], object] = lambda: None,
    ) -> T:
        """The work is begun again here if the host is lost, so it should only make calls."""
        is_repeat = False
        for wants_editor in [True] * editor + [False] * (not self._local):
            if host := connect(self.root, wants_editor=wants_editor):
                try:
                    with closing(host):
                        return work(partial(host.call, editor=wants_editor, is_repeat=is_repeat))
                except HostLostError:
                    is_repeat = True
            if wants_editor:
                on_no_editor(NO_EDITOR)
        before_alone()
        return work(partial(self.alone().call, is_repeat=is_repeat))

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        if self._local:
            self._local.service.close()

    def alone(self) -> "LocalClient":
        """A client of this process's own host, which is made on first use."""
        from ctxmode.host.host import Host
        from ctxmode.service.local import LocalClient
        from ctxmode.service.service import Service

        with self._lock:
            if not self._local:
                service = Service(Host(is_long_lived=self._is_long_lived))
                self._local = LocalClient(service, self.root)
                if self._is_long_lived:
                    from ctxmode.ipc.listener import HostListener

                    self._listener = HostListener(service)
                    self._listener.serves([str(self.root)])
            return self._local
