"""`ctxmode assemble`: options to a request, and its answer to the terminal."""

import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import click

from ctxmode.cli.indexed import wait_for_index, workspace_of
from ctxmode.cli.output import Refusal, print_json, print_note, print_text
from ctxmode.ipc.workspace import Caller
from ctxmode.printing import printable

_AT = re.compile(r"(?P<file>.+?)(?::(?P<line>\d+)(?::(?P<column>\d+))?)?:?", re.DOTALL)
_SELECT = re.compile(r"(?P<first>\d+)(?:-(?P<last>\d+))?")


class Options(NamedTuple):
    """The options of `assemble` and `ask`."""

    mode: str
    at: str | None
    select: str | None
    query: str | None
    editor: bool
    tabs: tuple[str, ...]
    review: str | None
    working_set: bool
    definitions: bool
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    scope_name: str | None
    budget: int | None
    tokenizer: str | None
    omit: tuple[str, ...]
    order: str | None
    session: str | None
    directory: Path
    as_json: bool
    format: str | None = None
    explain: bool = False


def print_context(options: Options) -> None:
    def check() -> None:
        """Tells of a mistake before the index is built, and not after it."""
        from ctxmode.protocol.request import parse_request

        parse_request(params)

    def assemble(call: Caller) -> Any:
        wait_for_index(call, will_assemble=True)
        return call("context/assemble", params)

    with workspace_of(options.directory) as workspace:
        params = request_params(options, workspace.root)
        answer = workspace.run(
            assemble, editor=options.editor, on_no_editor=print_note, before_alone=check
        )
    if options.as_json:
        print_json(answer)
    else:
        _print_answer(answer)


def request_params(options: Options, root: Path) -> dict[str, object]:
    here = options.directory.resolve()
    return {
        "mode": options.mode,
        "scope": _scope(options, here.relative_to(root)),
        "tabs": [{"uri": _uri(here / tab, "--open")} for tab in options.tabs],
        "query": _standard_input() if options.query == "-" else options.query,
        "review": None if options.review is None else {"base": options.review},
        "explain": options.explain,
        "budget": None if options.budget is None else {"tokens": options.budget},
        "tokenizer": options.tokenizer,
        "omit": options.omit,
        "order": options.order,
        "format": options.format,
        "sessionId": options.session,
        **_cursor(options, here),
    }


def _standard_input() -> str | None:
    from ctxmode_index.text.decoding import decode

    return decode(sys.stdin.buffer.read())


def _scope(options: Options, here: Path) -> dict[str, object] | None:
    def from_here(patterns: tuple[str, ...]) -> list[str]:
        # A bare glob such as *.py counts at any depth, so it is not tied to this folder.
        is_top = here == Path()
        return [p if is_top or ("/" not in p and "*" in p) else str(here / p) for p in patterns]

    given = {
        "workingSet": options.working_set,
        "definitions": options.definitions,
        "paths": from_here(options.paths),
        "exclude": from_here(options.exclude),
        "name": options.scope_name,
    }
    scope: dict[str, object] = {key: value for key, value in given.items() if value}
    if options.mode == "scoped" and not scope:
        raise Refusal("--mode scoped needs --working-set, --path, --exclude or --scope.")
    if options.mode != "scoped" and scope:
        raise Refusal("--working-set, --path, --exclude and --scope need --mode scoped.")
    return scope or None


def _cursor(options: Options, here: Path) -> dict[str, object]:
    at = _AT.fullmatch(options.at or "")
    if not at:
        if options.select:
            raise Refusal("--select needs --at, to say which file.")
        return {}
    line, column = int(at["line"] or 1), int(at["column"] or 1)
    if not line or not column:
        raise Refusal("--at counts lines and columns from 1.")
    file = here / at["file"]
    params: dict[str, object] = {"textDocument": {"uri": _uri(file, "--at")}}
    if at["line"] or not options.select:
        params["position"] = {"line": line - 1, "character": column - 1}
    if options.select:
        select = _SELECT.fullmatch(options.select)
        if not select or not 1 <= int(select["first"]) <= int(select["last"] or select["first"]):
            raise Refusal("--select takes lines such as 10-25, counting from 1.")
        params["selection"] = {
            "start": {"line": int(select["first"]) - 1, "character": 0},
            "end": {"line": int(select["last"] or select["first"]), "character": 0},
        }
    return params


def _uri(file: Path, option: str) -> str:
    if not os.path.isfile(file):
        raise Refusal(printable(f"{option} names {file}, which is not a file."))
    return Path(os.path.abspath(file)).as_uri()


def _print_answer(answer: dict[str, Any]) -> None:
    print_text(answer["text"])
    if "explanation" in answer:
        from ctxmode.cli.explain import explanation_table

        click.echo(explanation_table(answer["explanation"]), err=True)
    for omission in (omitted := answer["omitted"]):
        if omission["reason"] != "budget":
            click.echo(printable(f"{omission['path']} is {omission['reason']}"), err=True)
    if sys.stderr.isatty():
        left_out = f"; {len(omitted)} more left out" if omitted else ""
        click.echo(f"{len(answer['items'])} items, {answer['tokens']:,} tokens{left_out}", err=True)
