"""Checksummed files that appear whole or not at all, and are read by mapping them."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from ctxmode_index.locations import make_private_folder

CHECKSUM_BYTES = 4
BLOCK_BYTES = 1 << 20


class DamagedFileError(OSError):
    """A file that does not match its checksum."""


def write_whole(file: Path, pieces: Iterable[bytes | memoryview]) -> None:
    make_private_folder(file.parent)
    descriptor, draft = tempfile.mkstemp(dir=file.parent, suffix=".draft")
    try:
        with open(descriptor, "wb", BLOCK_BYTES) as stream:
            checksum = 0
            for piece in pieces:
                stream.write(piece)
                checksum = crc32(piece, checksum)
            stream.write(checksum.to_bytes(CHECKSUM_BYTES, "little"))
        os.replace(draft, file)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


class MappedFile:
    """A checksummed file, mapped into memory. Raises OSError unless the file is whole."""

    def __init__(self, file: Path) -> None:
        self._stream = stream = file.open("rb")
        weakref.finalize(self, stream.close)
        self._stamp = self._present_stamp()
        # Reading, unlike touching the map, does not make every page resident.
        size, checksum = self._stamp[0] - CHECKSUM_BYTES, 0
        for at in range(0, size, BLOCK_BYTES):
            checksum = crc32(stream.read(min(BLOCK_BYTES, size - at)), checksum)
        if size <= 0 or stream.read() != checksum.to_bytes(CHECKSUM_BYTES, "little"):
            raise DamagedFileError(f"{file} is damaged")
        self.content = memoryview(mmap.mmap(stream.fileno(), size, access=mmap.ACCESS_READ))

    def is_intact(self) -> bool:
        """Whether the file is as it was. Touching the map of one cut short ends the process."""
        return self._present_stamp() == self._stamp

    def _present_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._stream.fileno())
        return status.st_size, status.st_mtime_ns
