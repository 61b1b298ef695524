"""Results and errors for the terminal."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from ctxmode.printing import printable
from ctxmode_index.errors import OperationError, UsageError


class Refusal(click.ClickException):
    """A mistake in the command."""

    exit_code = 2  # as for click's own complaints


@contextmanager
def refusing() -> Iterator[None]:
    """Turns the errors that are meant for users into click's."""
    try:
        yield
    except UsageError as error:
        raise Refusal(printable(str(error))) from None
    except OperationError as error:
        raise click.ClickException(printable(str(error))) from None


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False, default=_plain)
    # JSON lets these through, and a terminal obeys them.
    click.echo(re.sub("[\x7f-\x9f]", lambda match: f"\\u{ord(match[0]):04x}", text))


def print_text(text: str) -> None:
    if sys.stdout.isatty():  # escape sequences must not reach a terminal
        text = re.sub(r"[^\t\n]+", lambda match: printable(match[0]), text)
    sys.stdout.write(text)
    sys.stdout.flush()


def print_note(text: str) -> None:
    click.echo(printable(f"ctxmode: {text}"), err=True)


def _plain(struct: object) -> object:
    import msgspec

    return msgspec.to_builtins(struct)
