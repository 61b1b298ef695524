"""Keeps users' text from steering a terminal. It needs nothing but Python itself."""

import re

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """For a name that has to stay on one line, and to read from left to right as it is."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)
