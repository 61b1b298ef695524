"""Spots, before parsing, a text that could crash a grammar and the process with it.

Some scanners save a stack of what is open into a buffer of 1,024 bytes, and write past its end.
"""

import re

import numpy as np

MAX_BRACKET_DEPTH = 150
MAX_DEEP_INDENTATIONS = 100

# A tab counts as eight columns, so hundreds of levels cannot all be written in fewer characters.
# Python's scanner counts on through a backslash and a newline.
_DEEP_INDENTATION = re.compile(rb"\n(?=[ \t\f\r\\\n]{24})(?:[ \t\f\r]|\\\n)++")
_BRACKET_STEPS = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"([{)]}")


def is_hazardous(source: bytes) -> bool:
    return (
        _bracket_depth(source) > MAX_BRACKET_DEPTH
        or len(set(_DEEP_INDENTATION.findall(source))) > MAX_DEEP_INDENTATIONS
    )


def _bracket_depth(source: bytes) -> int:
    steps = source.translate(_BRACKET_STEPS, _ALL_BUT_BRACKETS)
    if len(steps) <= MAX_BRACKET_DEPTH:
        return 0
    depths = np.frombuffer(steps, np.int8).cumsum()
    # Measured from the lowest point so far, so that stray closers in comments hide nothing.
    return int((depths - np.minimum.accumulate(depths)).max())
