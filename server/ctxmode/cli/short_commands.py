"""The short forms of `assemble`, one for each thing that can be asked."""

import shlex
import sys
from collections.abc import Callable
from typing import Any

import click

from ctxmode.cli.options import Command, answer_options

COMMANDS: list[click.Command] = []
QUESTION_BUDGET = 800
_EXIT_CODES = "Exit codes: 0 found, 1 nothing found, 2 a mistake in the command."


def _short_form(name: str) -> Callable[[Command], None]:
    def register(function: Command) -> None:
        COMMANDS.append(click.command(name, epilog=_EXIT_CODES)(answer_options(function)))

    return register


def _answer(**options: Any) -> None:
    from ctxmode.cli.assemble import Options, print_context

    is_scoped = any(options[name] for name in ("paths", "exclude", "scope_name", "working_set"))
    answer = print_context(Options(mode="scoped" if is_scoped else "full", **options))
    sys.exit(1 if answer.get("match") == "none" else 0)


def _look_up(kind: str, words: tuple[str, ...], options: dict[str, Any]) -> None:
    if not any(words) and not options["editor"] and kind != "map":
        raise click.UsageError("Give a symbol or a path, or --editor for the one at your cursor.")
    _answer(lookup=f"{kind}:{shlex.join(filter(None, words))}", **options)


@_short_form("find")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
def find(words: tuple[str, ...], **options: Any) -> None:
    """Find the code that answers a question.

    It may also be an error message or a traceback; - reads it from standard input. For a
    question of one line the budget is 800, as `show` can fetch whatever that leaves out.

    \b
    ctxmode find where are sessions expired
    """
    if not (question := " ".join(words).strip()):
        raise click.UsageError("Give a question.")
    if options["budget"] is None and question != "-" and "\n" not in question:
        options["budget"] = QUESTION_BUDGET
    _answer(query=question, **options)


@_short_form("show")
@click.argument("words", metavar="TARGET...", nargs=-1)
def show(words: tuple[str, ...], **options: Any) -> None:
    """Print definitions, files or lines, each in one piece.

    \b
    ctxmode show Cart.total rate_for    symbols
    ctxmode show cart.py:Cart           a symbol of one file; a path's ending will do
    ctxmode show cart.py:42             the function around a line
    ctxmode show cart.py:40-90          these lines
    """
    _look_up("definition", words, options)


@_short_form("refs")
@click.argument("words", metavar="SYMBOL [in PATH...]", nargs=-1)
def refs(words: tuple[str, ...], **options: Any) -> None:
    """List a symbol's uses, each under its function.

    Comments and strings are left out. For a file, it lists what imports it.

    \b
    ctxmode refs Cart.total
    ctxmode refs rate_for in tests/
    """
    _look_up("references", words, options)


@_short_form("impls")
@click.argument("words", metavar="SYMBOL [in PATH...]", nargs=-1)
def impls(words: tuple[str, ...], **options: Any) -> None:
    """List subclasses, implementers or a method's overrides."""
    _look_up("implementations", words, options)


@_short_form("outline")
@click.argument("words", metavar="TARGET...", nargs=-1)
def outline(words: tuple[str, ...], **options: Any) -> None:
    """List what a file, a type or a folder defines."""
    _look_up("outline", words, options)


@_short_form("map")
@click.argument("folder", default="", metavar="[FOLDER]")
def map_(folder: str, **options: Any) -> None:
    """Give an overview of the workspace, or of a folder.

    It has the README's gist, the folders, the entry points and the most depended-on symbols.
    """
    _look_up("map", (folder,), options)


@_short_form("review")
@click.argument("base", default="HEAD", metavar="[BASE]")
def review(base: str, **options: Any) -> None:
    """Print the diff against BASE or HEAD, and what it affects."""
    _answer(review=base, **options)
