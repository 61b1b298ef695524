"""`ctxmode assemble`: options to a request, and its answer to the terminal."""

import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

import click

from ctxmode.cli.indexed import wait_for_index, workspace_of
from ctxmode.cli.output import Refusal, print_json, print_note, print_text
from ctxmode.ipc.workspace import Caller
from ctxmode.printing import printable
from ctxmode.protocol.words import words_of

_AT = re.compile(r"(?P<file>.+?)(?::(?P<line>\d+)(?::(?P<column>\d+))?)?:?", re.DOTALL)
_SELECT = re.compile(r"(?P<first>\d+)(?:-(?P<last>\d+))?")


class Options(NamedTuple):
    """The options of `assemble`, of its short forms and of `ask`."""

    mode: str
    directory: Path
    as_json: bool
    editor: bool
    working_set: bool
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    scope_name: str | None
    budget: int | None
    session: str | None
    skip_seen: bool
    at: str | None = None
    select: str | None = None
    query: str | None = None
    tabs: tuple[str, ...] = ()
    review: str | None = None
    lookup: str | None = None
    definitions: bool = False
    tokenizer: str | None = None
    omit: tuple[str, ...] = ()
    order: str | None = None
    format: str | None = None
    explain: bool = False


def print_context(options: Options) -> dict[str, Any]:
    def check() -> None:
        """Tells of a mistake before the index is built, and not after it."""
        from ctxmode.protocol.request import parse_request

        parse_request(params)

    def assemble(call: Caller) -> Any:
        wait_for_index(call, will_assemble=True)
        return call("context/assemble", params)

    with workspace_of(options.directory) as workspace:
        params = request_params(options, workspace.root)
        answer: dict[str, Any] = workspace.run(
            assemble, editor=options.editor, on_no_editor=print_note, before_alone=check
        )
    if options.as_json:
        print_json(answer)
    else:
        _print_answer(answer)
    return answer


def request_params(options: Options, root: Path) -> dict[str, object]:
    here = options.directory.resolve()
    return {
        "mode": options.mode,
        "scope": _scope(options, here.relative_to(root)),
        "tabs": [{"uri": _uri(here / tab, "--open")} for tab in options.tabs],
        "query": _standard_input() if options.query == "-" else options.query,
        "review": None if options.review is None else {"base": options.review},
        "lookup": _lookup(options.lookup, here, root),
        "skipSeen": options.skip_seen or None,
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


def _lookup(option: str | None, here: Path, root: Path) -> dict[str, str] | None:
    if option is None:
        return None
    kind, _, target = option.partition(":")
    words = words_of(target)
    # A plain word is a symbol rather than a folder, but where only a path makes sense.
    paths_from = 0 if kind == "map" else words.index("in") if "in" in words[1:] else len(words)

    def from_here(number: int, word: str) -> str:
        path, colon, rest = word.partition(":")
        if os.path.isabs(word):
            return word
        is_path = number >= paths_from or re.search(r"[./\\]", path) or kind == "outline"
        if path and is_path and (path.startswith("..") or os.path.lexists(here / path)):
            return f"./{Path(os.path.relpath(here / path, root)).as_posix()}{colon}{rest}"
        return word

    moved = [from_here(*each) for each in enumerate(words)] if here != root else words
    return {"kind": kind, "target": target if moved == words else shlex.join(moved)}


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
