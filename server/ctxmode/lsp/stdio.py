"""Takes standard input and output for the protocol alone."""

import os
import sys
from typing import BinaryIO


def claim_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Gives the real streams. All else, children too, then reads nothing and writes to stderr.

    A stray write would break the framing. And on Windows a child hangs at its start if it
    inherits a pipe that its parent is waiting to read.
    """
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    if sys.platform == "win32":  # children are handed the system's handles, not these descriptors
        import ctypes
        import msvcrt

        for slot, descriptor in ((-10, 0), (-11, 1)):
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
            ctypes.windll.kernel32.SetStdHandle(slot, handle)
    return reader, writer
