"""An engine for the length of one command, on the workspace around a folder."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Never

import click
import msgspec

from ctxmode.engine.engine import Engine
from ctxmode.printing import printable
from ctxmode_index.errors import OperationError, UsageError

if TYPE_CHECKING:
    from tqdm import tqdm


class Refusal(click.ClickException):
    exit_code = 2  # as for click's own complaints


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise Refusal(printable(str(error))) from None
    except OperationError as error:
        raise click.ClickException(printable(str(error))) from None


@contextmanager
def indexed_engine(root: Path, *, will_assemble: bool = False) -> Iterator[Engine]:
    bar = _ProgressBar()
    engine = Engine(watch=False, on_update=lambda: bar.show(engine))
    engine.encoding = "utf-32"
    try:
        with refusing():
            engine.add_folder(root.as_uri())
            if will_assemble:
                engine.prepare()
            engine.catch_up()
            bar.close()
            if (status := engine.status()).failed:
                raise click.ClickException(printable(status.problems[0]))
            for problem in status.problems:
                click.echo(printable(f"ctxmode: {problem}"), err=True)
            yield engine
    finally:
        bar.close()
        engine.shut_down()


def print_json(value: object) -> None:
    text = json.dumps(msgspec.to_builtins(value), indent=2, ensure_ascii=False)
    # JSON lets these through, and a terminal obeys them.
    click.echo(re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text))


def print_text(text: str) -> None:
    if sys.stdout.isatty():  # escape sequences must not reach a terminal
        text = re.sub(r"[^\t\n]+", lambda match: printable(match[0]), text)
    sys.stdout.write(text)
    sys.stdout.flush()


class _ProgressBar:
    """Appears only in a terminal, and only when there is bulk work."""

    def __init__(self) -> None:
        self._bar: tqdm[Never] | None = None

    def show(self, engine: Engine) -> None:
        status = engine.status()
        if not self._bar and status.waiting and sys.stderr.isatty():
            from tqdm import tqdm

            total = status.waiting
            self._bar = tqdm(desc="Indexing", total=total, unit=" files", leave=False)
        if self._bar:
            self._bar.update((self._bar.total or 0) - status.waiting - self._bar.n)

    def close(self) -> None:
        if self._bar:
            self._bar.close()
