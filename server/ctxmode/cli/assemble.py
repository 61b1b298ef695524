"""`ctxmode assemble`: options to a request, and its answer to the terminal."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import click

from ctxmode.cli.explain import explanation_table
from ctxmode.cli.session import (
    Refusal,
    indexed_engine,
    print_json,
    print_text,
    refusing,
)
from ctxmode.engine.folders import text_on_disk
from ctxmode.engine.roots import workspace_around
from ctxmode.printing import printable
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import parse_request
from ctxmode_index.text.decoding import decode

_AT = re.compile(r"(?P<file>.+?)(?::(?P<line>\d+)(?::(?P<column>\d+))?)?:?", re.DOTALL)
_SELECT = re.compile(r"(?P<first>\d+)(?:-(?P<last>\d+))?")


@dataclass(frozen=True)
class Options:
    mode: str
    at: str | None
    select: str | None
    query: str | None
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
    root = workspace_around(options.directory)
    with refusing():  # before the index is waited for
        request = parse_request(request_params(options, root))
    with indexed_engine(root, will_assemble=True) as engine:
        answer = engine.assemble(request)
    if options.as_json:
        print_json(answer)
    else:
        _print_answer(answer)


def request_params(options: Options, root: Path) -> dict[str, object]:
    here = options.directory.resolve()
    query = decode(sys.stdin.buffer.read()) if options.query == "-" else options.query
    return {
        "mode": options.mode,
        "scope": _scope(options, here.relative_to(root)),
        "tabs": [{"uri": _uri(here / tab, "--open")} for tab in options.tabs],
        "query": query,
        "review": None if options.review is None else {"base": options.review},
        "explain": options.explain,
        "budget": None if options.budget is None else {"tokens": options.budget},
        "tokenizer": options.tokenizer,
        "omit": options.omit,
        "order": options.order,
        "format": options.format,
        "sessionId": options.session,
        **_cursor(options, root, here),
    }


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


def _cursor(options: Options, root: Path, here: Path) -> dict[str, object]:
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
    if (text := text_on_disk(root, file)) is not None:
        length = text.count("\n") + bool(text.rpartition("\n")[2])
        if line > length + 1:
            raise Refusal(printable(f"--at names line {line}, but {file} has only {length} lines."))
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


def _print_answer(answer: Answer) -> None:
    print_text(answer.text)
    if answer.explanation is not None:
        click.echo(explanation_table(answer.explanation), err=True)
    for omission in answer.omitted:
        if omission.reason != "budget":
            click.echo(printable(f"{omission.path} is {omission.reason}"), err=True)
    if sys.stderr.isatty():
        left_out = f"; {len(answer.omitted)} more left out" if answer.omitted else ""
        click.echo(f"{len(answer.items)} items, {answer.tokens:,} tokens{left_out}", err=True)
