"""A file that carries records, each under its key, from one machine to another.

It is a line with the version, the records end to end, a table of where each lies, the table's
offset, and a SHA-256 of all that. It names no path, and nothing in it is compressed or run.
"""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, BinaryIO, Self

from msgspec import DecodeError, Meta, msgpack

from ctxmode_index.store.files import BLOCK_BYTES
from ctxmode_index.store.version import index_version

LARGEST_ARCHIVE = 4 << 30  # bytes
LARGEST_TABLE = 32 << 20  # about a million records
OFFSET_BYTES = 8
CHECKSUM_BYTES = 32

_HEADING = re.compile(rb"ctxmode index archive ([0-9a-f]{1,64})\n")
_LONGEST_HEADING = 100
_DAMAGED = "is damaged. Fetch or export it again"
_Bounded = Annotated[int, Meta(ge=0, le=LARGEST_ARCHIVE)]
_Table = dict[bytes, tuple[_Bounded, _Bounded]]  # each record's offset and size


class RefusedArchiveError(Exception):
    """An archive that cannot be imported, with the reason."""

    def __init__(self, file: object, complaint: str) -> None:
        super().__init__(f"{file} {complaint}.")


@dataclass(frozen=True)
class Archive:
    """An archive that is whole and of this version. That says nothing of what its records hold."""

    file: Path
    table_offset: int
    table_size: int
    checksum: bytes  # tells it from an earlier file of the same name, whose table may be cached

    @classmethod
    def open(cls, file: Path) -> Self:
        if not file.is_file():
            raise RefusedArchiveError(file, "is not a regular file. Give one that --export wrote")
        with file.open("rb") as stream:
            archive = cls(file, *_check_and_find_table(file, stream))
        try:
            len(archive)
        except DecodeError:
            raise RefusedArchiveError(file, _DAMAGED) from None
        return archive

    def __len__(self) -> int:
        return len(_record_table(self))

    def read(self, key: bytes, most_bytes: int) -> bytes | None:
        """The record with this key, cut short if it is larger."""
        span = _record_table(self).get(key)
        return _read(self.file, span[0], min(span[1], most_bytes)) if span else None


def write_archive(file: Path, records: Iterable[tuple[bytes, bytes]]) -> None:
    """Writes the records to a file, which appears whole or not at all."""
    draft, checksum = file.with_name(f".{uuid.uuid4().hex}.draft"), sha256()
    try:
        with draft.open("xb") as stream:
            for piece in _pieces(records):
                checksum.update(piece)
                stream.write(piece)
            stream.write(checksum.digest())
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def _pieces(records: Iterable[tuple[bytes, bytes]]) -> Iterator[bytes]:
    yield (heading := f"ctxmode index archive {index_version()}\n".encode())
    spans: _Table = {}
    offset = len(heading)
    for key, record in records:
        if key not in spans:
            spans[key] = offset, len(record)
            offset += len(record)
            yield record
    table = msgpack.encode(spans)
    if (
        len(table) > LARGEST_TABLE
        or offset + len(table) + OFFSET_BYTES + CHECKSUM_BYTES > LARGEST_ARCHIVE
    ):
        raise OSError("it would be too large to import. Split it with --shard")
    yield table + offset.to_bytes(OFFSET_BYTES, "little")


def _check_and_find_table(file: Path, stream: BinaryIO) -> tuple[int, int, bytes]:
    size = os.fstat(stream.fileno()).st_size
    if not (heading := _HEADING.match(stream.read(_LONGEST_HEADING))):
        raise RefusedArchiveError(file, "is no ctxmode archive. Give one that --export wrote")
    if size > LARGEST_ARCHIVE:
        raise RefusedArchiveError(file, f"is over {LARGEST_ARCHIVE >> 30} GiB. Export it in shards")
    if (version := heading[1].decode()) != index_version():
        raise RefusedArchiveError(
            file,
            f"is of index version {version}, and this ctxmode reads {index_version()}. "
            "Export and import with the same release",
        )
    stream.seek(0)
    checksum, end = sha256(), size - CHECKSUM_BYTES
    for at in range(0, end, BLOCK_BYTES):
        checksum.update(stream.read(min(BLOCK_BYTES, end - at)))
    if stream.read() != checksum.digest() or end < heading.end() + OFFSET_BYTES:
        raise RefusedArchiveError(file, _DAMAGED)
    table_end = stream.seek(end - OFFSET_BYTES)
    table_size = table_end - int.from_bytes(stream.read(OFFSET_BYTES), "little")
    if not 0 < table_size <= min(LARGEST_TABLE, table_end):
        raise RefusedArchiveError(file, _DAMAGED)
    return table_end - table_size, table_size, checksum.digest()


@lru_cache(maxsize=1024)
def _record_table(archive: Archive) -> _Table:
    """Where each record lies. It is read once in each process, and not sent with every job."""
    return msgpack.decode(
        _read(archive.file, archive.table_offset, archive.table_size), type=_Table
    )


def _read(file: Path, offset: int, size: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(offset)
        return stream.read(size)
