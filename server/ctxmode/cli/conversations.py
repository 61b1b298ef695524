"""`ctxmode ask` and `ctxmode session`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click
import msgspec

from ctxmode.cli.assemble import Options, request_params
from ctxmode.cli.indexed import wait_for_index, workspace_of
from ctxmode.cli.output import Refusal, print_json, print_note, print_text, refusing
from ctxmode.cli.tables import print_table
from ctxmode.conversation.manager import Conversations, OpenConversation
from ctxmode.conversation.results import Export
from ctxmode.host.trace import Trace
from ctxmode.ipc.workspace import Caller
from ctxmode.printing import printable
from ctxmode.protocol.conversations import Ask, Ending, Question
from ctxmode.protocol.validation import parse
from ctxmode.redaction import echo
from ctxmode.settings.roots import workspace_around
from ctxmode_index.indexing import FolderIndex
from ctxmode_index.locations import Locations


def ask(options: Options, max_tokens: int | None) -> None:
    """Whoever assembles, the model is asked from here, with this process's settings."""
    from ctxmode.conversation.asking import answer
    from ctxmode.model.client import Model
    from ctxmode.settings.user import read_user_settings

    def begin(call: Caller) -> Question:
        wait_for_index(call, will_assemble=True)
        return Question(*call("beginAsking", params))

    def keep(ending: Ending) -> None:
        workspace.run(lambda call: call("endAsking", msgspec.to_builtins(ending)))

    with workspace_of(options.directory) as workspace:
        params = request_params(options, workspace.root) | {"maxTokens": max_tokens}
        request = parse(params, Ask).checked()  # before the index is waited for
        model = Model(read_user_settings([str(workspace.root)]).model)
        question = workspace.run(begin, editor=options.editor, on_no_editor=print_note)
        if options.as_json:
            print_json(answer(model, request, question, lambda _: None, keep))
        else:
            try:
                reply = answer(model, request, question, print_text, keep)
            finally:
                click.echo()
            if reply.finish_reason == "length":
                click.echo("The answer was cut at the model's limit of tokens.", err=True)
            if reply.unsupported and sys.stderr.isatty():
                click.echo(f"Not in the context: {', '.join(reply.unsupported)}", err=True)


def list_sessions(directory: Path, *, everywhere: bool, as_json: bool) -> None:
    with _stored() as conversations:
        found = conversations.sessions(None if everywhere else _roots(directory)).sessions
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
    with _opened(name, workspace) as conversation:
        with closing(Trace(Locations.from_environment())) as trace:
            trace.erase(conversation.address)
        if not conversation.delete().deleted:
            raise Refusal(printable(f"There is no conversation `{echo(name)}` in this workspace."))
    click.echo(printable(f"Erased {name}."), err=True)


def _export(name: str, workspace: Path) -> Export:
    with _opened(name, workspace) as conversation:
        return conversation.export()


def _roots(workspace: Path) -> list[str]:
    """An editor's workspace may be a folder within the repository, or may be gone by now."""
    return [str(workspace.resolve()), str(workspace_around(workspace))]


@contextmanager
def _opened(name: str, workspace: Path) -> Iterator[OpenConversation]:
    with _stored() as conversations:
        yield conversations.open(
            name, {r: FolderIndex.unlisted(Path(r)) for r in _roots(workspace)}
        )


@contextmanager
def _stored() -> Iterator[Conversations]:
    conversations = Conversations(Locations.from_environment(), waits_for_summaries=True)
    with refusing(), closing(conversations):
        yield conversations


def _body(text: str) -> list[str]:
    """Indented, so that no line of it can pass for a heading."""
    return [f"    {line.expandtabs(4)}" for line in text.splitlines()]
