"""`ctxmode index` and `ctxmode status`."""

import time
from collections import Counter
from pathlib import Path

import click
import msgspec

from ctxmode.cli.session import indexed_engine, print_json
from ctxmode.context.render import printable
from ctxmode.engine.settings import workspace_around
from ctxmode_index.store.locations import Locations


def index(directory: Path, *, as_json: bool) -> None:
    began = time.monotonic()
    with indexed_engine(workspace_around(directory)) as engine:
        found = engine.status()
    if as_json:
        print_json({key: getattr(found, key) for key in ("files", "chunks", "parsed", "skipped")})
    else:
        click.echo(
            f"{found.files:,} files in {found.chunks:,} chunks; {found.parsed:,} parsed, "
            f"{found.skipped:,} skipped; {time.monotonic() - began:.1f} s"
        )


def status(directory: Path, *, as_json: bool, with_skipped: bool) -> None:
    root = workspace_around(directory)
    with indexed_engine(root) as engine:
        found, skipped = engine.status(), engine.skipped()
    stored = Locations.from_environment().workspace(root)
    if as_json:
        details = {"workspace": str(root), "index": str(stored)}
        listed = {"skippedFiles": skipped} if with_skipped else {}
        print_json(msgspec.to_builtins(found) | details | listed)
        return
    reasons = ", ".join(f"{n:,} {reason}" for reason, n in Counter(skipped.values()).most_common())
    lines = [
        f"workspace  {root}",
        f"index      {stored}",
        f"state      {found.state}",
        f"files      {found.files:,}",
        f"chunks     {found.chunks:,}",
        f"skipped    {found.skipped:,}" + (f" ({reasons})" if reasons else ""),
        *(f"  {path}: {reason}" for path, reason in skipped.items() if with_skipped),
    ]
    click.echo("\n".join(map(printable, lines)))
