"""The workspace of one command, and the wait for its index."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import click

from ctxmode.cli.output import print_note, refusing
from ctxmode.ipc.workspace import Caller, Workspace
from ctxmode.printing import printable
from ctxmode.settings.roots import workspace_around


@contextmanager
def workspace_of(directory: Path) -> Iterator[Workspace]:
    with refusing(), closing(Workspace(workspace_around(directory))) as workspace:
        yield workspace


def wait_for_index(call: Caller, *, will_assemble: bool = False) -> dict[str, Any]:
    """The status once all that is on disk is searchable. A terminal is shown any bulk work."""
    with ExitStack() as stack:
        bar = None

        def show(status: dict[str, Any]) -> None:
            nonlocal bar
            if not bar and status["waiting"] and sys.stderr.isatty():
                from tqdm import tqdm

                made = tqdm(desc="Indexing", total=status["waiting"], unit=" files", leave=False)
                bar = stack.enter_context(made)
            if bar:
                bar.update((bar.total or 0) - status["waiting"] - bar.n)

        status: dict[str, Any] = call("catchUp", {"warmUp": will_assemble}, show)["status"]
    if status.get("failed"):
        raise click.ClickException(printable(status["problems"][0]))
    for problem in status.get("problems", ()):
        print_note(problem)
    return status
