"""What one check has to say."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """One line of the report."""

    level: Literal["ok", "note", "warning", "error"]
    message: str
