"""The wording that all notes share: counts, lists of names, and the request for the rest."""

import shlex
from collections.abc import Iterable
from itertools import islice

from ctxmode.context.candidate import Candidate, Taken, Variant


def request(command: str, *words: str) -> str:
    """A follow-up request, worded so that it works in a shell and as a query."""
    return f"`{shlex.join([command, *words])}`"


def counted(number: int, thing: str) -> str:
    plural = thing + ("es" if thing.endswith("s") else "s")
    return f"{number:,} {thing if number == 1 else plural}"


def first_few(names: Iterable[str], most: int, count: int) -> str:
    """The first of `count` names, and how many more there are. The others are not read."""
    return ", ".join(islice(names, most)) + f" and {count - most:,} more" * (count > most)


def rows_taken(taken: Taken, candidates: Iterable[Candidate | None]) -> set[tuple[int, int]]:
    """The file and the row of each line of the candidates that got in."""
    variants = ((each.file, taken.get(each)) for each in candidates if each)
    return {(file, row) for file, v in variants if isinstance(v, Variant) for row in v.rows}
