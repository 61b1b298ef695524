"""Named one-dimensional arrays in one buffer, read back without copying."""

from typing import Any

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

ALIGNMENT = 64
_SIZE_BYTES = 8

Columns = dict[str, NDArray[Any]]


def pack_columns(columns: Columns) -> bytes:
    header = msgpack.encode([(name, c.dtype.str, len(c)) for name, c in columns.items()])
    pieces: list[bytes | memoryview] = []
    for piece in (
        memoryview(len(header).to_bytes(_SIZE_BYTES, "little") + header),
        *(column.data for column in columns.values()),
    ):
        pieces += [piece, bytes(-piece.nbytes % ALIGNMENT)]
    return b"".join(pieces)


def unpack_columns(buffer: bytes | memoryview) -> Columns:
    at = _SIZE_BYTES + int.from_bytes(buffer[:_SIZE_BYTES], "little")
    columns = {}
    for name, dtype, length in msgpack.decode(buffer[_SIZE_BYTES:at]):
        at += -at % ALIGNMENT
        columns[name] = np.frombuffer(buffer, dtype, length, at)
        at += columns[name].nbytes
    return columns
