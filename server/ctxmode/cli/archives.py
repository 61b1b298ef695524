"""The parts of `ctxmode index` that move an index between machines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from ctxmode.printing import printable
from ctxmode_index.git.process import GitError
from ctxmode_index.indexing.archives import WHOLE, Shard, export_archive, import_archives
from ctxmode_index.locations import Locations
from ctxmode_index.store.archive import RefusedArchiveError


class RefusedArchive(click.ClickException):
    """An archive that is damaged, or of another version or repository."""

    exit_code = 3


def shard_from(written: str | None) -> Shard:
    if written is None:
        return WHOLE
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", written)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("Give I/N with I from 1 to N, such as 2/4.", param_hint="--shard")
    return Shard(int(found[1]), int(found[2]))


def check_destination(file: Path) -> None:
    """Before the work, not after it."""
    if not file.parent.is_dir() or (file.exists() and not file.is_file()):
        raise click.BadParameter(
            "Give a regular file in a folder that exists.", param_hint="--export"
        )


def bring_in(root: Path, files: Sequence[Path], shard: Shard) -> dict[str, int]:
    with _explaining("import"):
        return vars(import_archives(root, Locations.from_environment(), files, shard))


def send_out(root: Path, file: Path | None, shard: Shard) -> dict[str, int]:
    with _explaining(f"export to {file}" if file else "index"):
        destination = file.resolve() if file else None
        return vars(export_archive(root, Locations.from_environment(), destination, shard))


@contextmanager
def _explaining(action: str) -> Iterator[None]:
    try:
        yield
    except RefusedArchiveError as error:
        raise RefusedArchive(printable(str(error))) from None
    except (OSError, GitError) as error:
        raise click.ClickException(printable(f"Cannot {action}: {error}")) from None
