"""Columns for the terminal."""

from collections.abc import Sequence

import click

from ctxmode.printing import printable


def print_table(rows: Sequence[Sequence[object]], indent: str = "") -> None:
    """The first row has the headings. Numbers line up on the right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if isinstance(cell, str) else str.rjust for cell in rows[-1]]
    for row in cells:
        padded = (pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        click.echo(indent + "  ".join(padded).rstrip())
