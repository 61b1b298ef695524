"""Compares versions line by line where git's lines are not an editor's.

Git ends a line at LF alone, and takes UTF-16 for binary data, as it does text that an attribute
marks so. The versions of such files are decoded, and compared here. Only row numbers are kept.
"""

from collections.abc import Callable, Collection, Iterable
from itertools import islice

from msgspec import msgpack
from msgspec.structs import replace

from ctxmode_index.changes.diff import differences
from ctxmode_index.changes.patches import LONE_CR, ONLY_BLANKS, FilePatch, Hunk
from ctxmode_index.document import indent_of
from ctxmode_index.git.repository import Repository
from ctxmode_index.policy.builtin import reason_by_name
from ctxmode_index.policy.content import LARGEST_CODE
from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.text.decoding import decode

MOST_COMPARISONS = 500  # the latest; of older commits it is only known that they touched the file
FILES_AT_ONCE = 32

FilePatches = dict[str, list[tuple[int, FilePatch]]]  # by today's name; with ages, the latest first

_Blobs = tuple[str, ...]  # versions of one file
_PLAIN, _OTHER_LINES, _NO_TEXT = b"plain", b"other lines", b"no text"


def recounted(
    repository: Repository, patches: FilePatches, recent: Collection[int], cache: BlobCache
) -> FilePatches:
    """The patches of the files whose lines git miscounts, in an editor's lines."""
    paths = _miscounted(repository, patches, recent, cache)
    edits = sorted(
        (age, (patch.old_blob, patch.blob))
        for path in paths
        for age, patch in patches[path]
        if patch.old_blob and patch.blob
    )
    compared = _derived(repository, [blobs for _, blobs in edits[:MOST_COMPARISONS]], _hunks, cache)
    hunks = {
        blobs: msgpack.decode(each, type=list[Hunk] | None) for blobs, each in compared.items()
    }

    def again(patch: FilePatch) -> FilePatch:
        if not patch.old_blob:  # it is new, or only renamed
            return replace(patch, is_opaque=False)
        found = hunks.get((patch.old_blob, patch.blob))
        return replace(patch, hunks=found or [], is_opaque=found is None)

    return {path: [(age, again(patch)) for age, patch in patches[path]] for path in paths}


def _miscounted(
    repository: Repository, patches: FilePatches, recent: Collection[int], cache: BlobCache
) -> list[str]:
    """A lone CR can lie outside every hunk, so recently changed files are looked at too."""
    suspects = {
        path: latest
        for path, each in patches.items()
        if any(age in recent or p.has_lone_cr or p.is_binary for age, p in each)
        if (latest := next((p for _, p in each if p.old_blob or p.blob), None))
        if latest.blob and (latest.is_binary or not latest.is_opaque) and not reason_by_name(path)
    }
    kinds = _derived(repository, [(patch.blob,) for patch in suspects.values()], _kind, cache)
    return [
        path
        for path, latest in suspects.items()
        if (kind := kinds.get((latest.blob,))) == _OTHER_LINES
        or (kind == _PLAIN and any(p.is_binary for _, p in patches[path]))
    ]


def _derived(
    repository: Repository, wanted: Iterable[_Blobs], derive: Callable[..., bytes], cache: BlobCache
) -> dict[_Blobs, bytes]:
    """What the function makes of each group that the clone has, through the cache."""
    keys = {blobs: " ".join(["recount", *blobs]).encode() for blobs in wanted}
    known, fresh = cache.get(keys.values()), {}
    unknown = (blobs for blobs, key in keys.items() if key not in known)
    while some := list(islice(unknown, FILES_AT_ONCE)):
        found = repository.blobs({blob: LARGEST_CODE for blobs in some for blob in blobs})
        for blobs in some:
            if all(blob in found for blob in blobs):
                fresh[keys[blobs]] = derive(*(found[blob] for blob in blobs))
    cache.put(fresh)
    known |= fresh
    return {blobs: known[key] for blobs, key in keys.items() if key in known}


def _kind(content: bytes) -> bytes:
    if b"\0" not in content and not LONE_CR.search(content):
        return _PLAIN
    return _NO_TEXT if _lines(content) is None else _OTHER_LINES


def _hunks(old: bytes, new: bytes) -> bytes:
    return msgpack.encode(_compared(_lines(old), _lines(new)))


def _lines(content: bytes) -> list[str] | None:
    text = decode(content) if len(content) <= LARGEST_CODE else None
    return None if text is None else text.split("\n")


def _compared(old: list[str] | None, new: list[str] | None) -> list[Hunk] | None:
    if old is None or new is None:
        return None
    hunks = []
    for gone, come in differences(old, new):
        indents = (indent_of(old[row]) for row in gone if old[row].strip() and not come)
        hunks.append(Hunk(come.start, len(gone), len(come), min(indents, default=ONLY_BLANKS)))
    return hunks
