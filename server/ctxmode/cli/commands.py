"""The commands and their options. Each imports what it needs when it runs, so help is instant."""

import io
import logging
import os
import sys
from pathlib import Path
from typing import Any

import click

from ctxmode import __version__

SWITCH_SECONDS = 0.001  # how long a request can be kept waiting by the indexing thread

_folder_option = click.option(
    "-C",
    "--directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="Run as if started in this folder.",
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def run() -> None:
    logging.basicConfig(format="ctxmode: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs whole messages, source and all
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    ctxmode(prog_name="ctxmode")


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="%(prog)s %(version)s")
def ctxmode() -> None:
    """Decide what an AI coding assistant gets to see.

    The workspace is the git repository around the current folder, or else that folder.
    """


@ctxmode.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # VS Code's client adds it
def serve() -> None:
    """Run the language server on standard input and output."""
    # Anything else that is written to stdout, here or in a worker, would break the framing.
    writer = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.setswitchinterval(SWITCH_SECONDS)
    from ctxmode.lsp.server import Server

    sys.exit(Server().run(sys.stdin.buffer, writer))


@ctxmode.command()
@_folder_option
@_json_option
def index(directory: Path, as_json: bool) -> None:
    """Build or update the index.

    Every other command does so by itself; this one only gets it done ahead of time.
    """
    from ctxmode.cli import reports

    reports.index(directory, as_json=as_json)


@ctxmode.command()
@_folder_option
@_json_option
@click.option("--skipped", is_flag=True, help="List the files that are not indexed, and why.")
def status(directory: Path, as_json: bool, skipped: bool) -> None:
    """Show what is indexed."""
    from ctxmode.cli import reports

    reports.status(directory, as_json=as_json, with_skipped=skipped)


@ctxmode.command()
@click.option(
    "--mode",
    required=True,
    type=click.Choice(["full", "scoped", "reset"]),
    help="What may be read: everything, a scope, or only the selection.",
)
@click.option("--at", metavar="FILE[:LINE[:COL]]", help="The cursor, counting from 1.")
@click.option("--select", metavar="FIRST[-LAST]", help="Selected lines of that file.")
@click.option("-q", "--query", help="Words, a symbol or an error; - reads standard input.")
@click.option("--open", "tabs", metavar="FILE", multiple=True, help="Count this file as open.")
@click.option(
    "--review",
    metavar="[BASE]",
    is_flag=False,
    flag_value="HEAD",
    help="Context for the diff against BASE, or else HEAD.",
)
@click.option("--working-set", is_flag=True, help="Scope: the cursor, open files, recent changes.")
@click.option("--definitions", is_flag=True, help="Scope: the working set's definitions too.")
@click.option("--path", "paths", multiple=True, help="Scope: only this file, folder or glob.")
@click.option("--exclude", multiple=True, help="Scope: not this file, folder or glob.")
@click.option("--scope", "scope_name", metavar="NAME", help="Scope: one from .ctxmode.toml.")
@click.option("--budget", type=int, metavar="TOKENS", help="The most to spend.  [default: 4000]")
@click.option("--tokenizer", metavar="NAME", help="o200k_base (the default) or cl100k_base.")
@click.option("--omit", metavar="SOURCE", multiple=True, help="Leave this source out.")
@click.option("--order", metavar="ORDER", help="changeTime (the default) or relevance.")
@click.option("--format", metavar="FORMAT", help="markdown (the default) or xml.")
@click.option("--explain", is_flag=True, help="Show each candidate's signals and fate, on stderr.")
@click.option("--session", metavar="ID", help="The conversation that this request belongs to.")
@_folder_option
@_json_option
def assemble(**options: Any) -> None:
    """Print the context for a cursor, a question, or the work in hand.

    \b
    ctxmode assemble --mode full --query "where are sessions expired?"
    ctxmode assemble --mode scoped --working-set --at shop/cart.py:42
    """
    from ctxmode.cli.assemble import Options, print_context

    print_context(Options(**options))
