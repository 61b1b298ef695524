"""`ctxmode ask` and `ctxmode session`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from ctxmode.cli.assemble import Options, request_params
from ctxmode.cli.session import (
    Refusal,
    indexed_engine,
    print_json,
    print_text,
    refusing,
)
from ctxmode.cli.tables import print_table
from ctxmode.conversation.redaction import echo
from ctxmode.conversation.results import Export
from ctxmode.conversation.store import Address
from ctxmode.engine.conversations import Conversations
from ctxmode.engine.engine import Engine
from ctxmode.engine.roots import workspace_around
from ctxmode.printing import printable


def ask(options: Options, max_tokens: int | None) -> None:
    from ctxmode.engine.ask import Exchange, parse_ask
    from ctxmode.engine.model import Model
    from ctxmode.engine.user_settings import read_user_settings

    root = workspace_around(options.directory)
    with refusing():  # before the index is waited for
        request = parse_ask(request_params(options, root) | {"maxTokens": max_tokens})
        Model(read_user_settings([str(root)]).model)
    with indexed_engine(root, will_assemble=True) as engine:
        exchange = Exchange(engine, request)
        if options.as_json:
            print_json(exchange.run(lambda _: None))
        else:
            try:
                reply = exchange.run(print_text)
            finally:
                click.echo()
            if reply.finish_reason == "length":
                click.echo("The answer was cut at the model's limit of tokens.", err=True)
            if reply.unsupported and sys.stderr.isatty():
                click.echo(f"Not in the context: {', '.join(reply.unsupported)}", err=True)
        engine.conversations.catch_up()


def list_sessions(directory: Path, *, everywhere: bool, as_json: bool) -> None:
    roots = _address("", directory).folders
    with _stored() as conversations:
        found = conversations.sessions(everywhere=True).sessions
    found = [each for each in found if everywhere or each.workspace in roots]
    if as_json:
        print_json(found)
    elif not found:
        click.echo("No conversations." + " --all looks everywhere." * (not everywhere), err=True)
    else:
        rows = [(s.session_id, s.messages, s.facts, s.changed_at or "", s.workspace) for s in found]
        headings = "session", "messages", "facts", "changed", "workspace"
        print_table([row[: 5 if everywhere else 4] for row in (headings, *rows)])


def show(name: str, workspace: Path, *, last: int) -> None:
    export = _export(name, workspace)
    lines = [f"{export.session_id}: {len(export.messages):,} messages"]
    for fact in export.facts:
        notes = [fact.namespace, "pinned" * fact.pinned, "old" * fact.superseded, *fact.paths]
        lines += ["", f"fact {fact.key} ({', '.join(filter(None, notes))})", *_body(fact.value)]
    # The newest of those that cover the most.
    summaries = sorted(export.summaries, key=lambda each: each.messages[1] - each.messages[0])
    for summary in summaries[-1:]:
        lines += ["", "summary of messages {}-{}".format(*summary.messages), *_body(summary.text)]
    for message in export.messages[-last:]:
        notes = [message.recorded_at, message.mode, "broke off" * message.partial, *message.paths]
        heading = f"{message.number}. {message.role} ({', '.join(filter(None, notes))})"
        lines += ["", heading, *_body(message.text)]
    click.echo("\n".join(map(printable, lines)))


def export(name: str, workspace: Path) -> None:
    print_json(_export(name, workspace))


def delete(name: str, workspace: Path) -> None:
    with _stored() as conversations:
        if not conversations.delete(_address(name, workspace)).deleted:
            raise Refusal(printable(f"There is no conversation `{echo(name)}` in this workspace."))
    click.echo(printable(f"Erased {name}."), err=True)


def _export(name: str, workspace: Path) -> Export:
    with _stored() as conversations:
        return conversations.export(_address(name, workspace))


def _address(name: str, workspace: Path) -> Address:
    """An editor's workspace may be a folder within the repository, or may be gone by now."""
    return Address(name, (str(workspace.resolve()), str(workspace_around(workspace))))


@contextmanager
def _stored() -> Iterator[Conversations]:
    engine = Engine(watch=False)  # with no folder, so that nothing is indexed
    try:
        with refusing():
            yield engine.conversations
    finally:
        engine.shut_down()


def _body(text: str) -> list[str]:
    """Indented, so that no line of it can pass for a heading."""
    return [f"    {line.expandtabs(4)}" for line in text.splitlines()]
