"""`ctxmode cache`. It never touches the data folder, where conversations are."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click

from ctxmode.cli.output import print_json
from ctxmode.printing import printable
from ctxmode_index.locations import Locations
from ctxmode_index.store import index_version

SECONDS_IN_A_DAY = 24 * 3600


def print_info(*, as_json: bool) -> None:
    locations = Locations.from_environment()
    workspaces, others = locations.workspaces(), locations.other_releases()
    own, of_workspaces, of_others = map(_size, ([locations.cache], workspaces, others))
    if as_json:
        print_json(
            {
                "folder": str(locations.cache_root),
                "version": index_version(),
                "bytes": own + of_others,
                "content": {"bytes": own - of_workspaces},
                "workspaces": {"count": len(workspaces), "bytes": of_workspaces},
                "otherVersions": {"count": len(others), "bytes": of_others},
            }
        )
        return
    click.echo(
        f"folder          {printable(str(locations.cache_root))}\n"
        f"version         {index_version()}\n"
        f"size            {_megabytes(own + of_others)}\n"
        f"content         {_megabytes(own - of_workspaces)}\n"
        f"workspaces      {_megabytes(of_workspaces)} in {len(workspaces):,}\n"
        f"other versions  {_megabytes(of_others)} in {len(others):,}"
    )


def prune_cache(*, days: int, everything: bool, as_json: bool) -> None:
    locations = Locations.from_environment()
    folders = [*locations.other_releases(), locations.cache]
    before = _size(folders)
    try:
        for folder in filter(Path.exists, folders if everything else folders[:-1]):
            shutil.rmtree(folder)
    except OSError as error:
        message = f"Cannot prune the cache: {error}. Close the editors that use it, and try again."
        raise click.ClickException(printable(message)) from None
    locations.remove_unused(days * SECONDS_IN_A_DAY)
    left = _size(folders)
    freed = max(0, before - left)  # a server may be adding to it
    if as_json:
        print_json({"freedBytes": freed, "bytes": left})
    else:
        click.echo(f"Freed {_megabytes(freed)}; {_megabytes(left)} remain.")


def _size(folders: Iterable[Path]) -> int:
    total = 0
    for folder in folders:
        for parent, _, names in os.walk(folder):
            for name in names:
                with suppress(FileNotFoundError):  # a server has just merged it away
                    total += Path(parent, name).lstat().st_size
    return total


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
