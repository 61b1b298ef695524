"""`ctxmode trace`."""

from contextlib import closing
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import click

from ctxmode.cli.output import print_json, refusing
from ctxmode.cli.tables import print_table
from ctxmode.host.trace import Trace, TracedItem, TraceEntry
from ctxmode.printing import printable
from ctxmode.settings.roots import workspace_around
from ctxmode_index.locations import Locations

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))


def print_trace(directory: Path, session_id: str | None, last: int, *, as_json: bool) -> None:
    folders = str(directory.resolve()), str(workspace_around(directory))
    with refusing(), closing(Trace(Locations.from_environment())) as trace:
        entries = trace.recent(folders, session_id, last)
    if as_json:
        print_json(entries)
        return
    if not entries:
        click.echo("No request has been traced in this workspace.", err=True)
    for entry in entries:
        session = f"  session {entry.session_id}" if entry.session_id else ""
        if entry.kind == "answer":
            click.echo(printable(f"{entry.time}  answer{session}"))
            click.echo(f"  not in the context: {', '.join(entry.unsupported or ['nothing'])}")
        else:
            _print_request(entry, session)
        click.echo()


def _print_request(entry: TraceEntry, session: str) -> None:
    spent = f"{entry.tokens:,} of {entry.budget:,} tokens  {entry.milliseconds} ms"
    heading = f"{entry.time}  {entry.mode}{session}  version {entry.context_version}  {spent}"
    click.echo(printable(heading + "  cached" * entry.cached))
    rows = [
        (i.source, Decimal(f"{i.score:.2f}"), _age(i.changed_at, entry.time), i.tokens, _place(i))
        for i in entry.items or ()
    ]
    if rows:
        print_table([("source", "score", "age", "tokens", "item"), *rows], indent="  ")
    if entry.more_items:
        click.echo(f"  and {entry.more_items:,} more")


def _place(item: TracedItem) -> str:
    return f"{item.path}:{item.name}" if item.path else item.name


def _age(changed_at: str | None, asked_at: str) -> str:
    if not changed_at:
        return "-"
    age = (datetime.fromisoformat(asked_at) - datetime.fromisoformat(changed_at)).total_seconds()
    return next((f"{age // size:.0f} {unit}" for size, unit in _UNITS if age >= size), "0 s")
