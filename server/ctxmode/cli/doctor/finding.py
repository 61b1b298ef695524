"""What one check has to say."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "warning", "error"]
    message: str
