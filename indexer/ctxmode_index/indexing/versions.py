"""Earlier versions of files, read from git through the same gate as the disk."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import msgpack

from ctxmode_index.document import Document, split_lines
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.ingest import PARSE_SECONDS, analyse_texts
from ctxmode_index.policy.content import ExcludedError, readable_bytes
from ctxmode_index.policy.listing import Blob, Listing, ignored_among
from ctxmode_index.policy.paths import PathGate
from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.syntax.outline import Outline


def read_versions(
    listing: Listing, wanted: Collection[Blob], cache: BlobCache
) -> dict[Blob, Document]:
    """Those that the clone has and that the gate lets in."""
    contents = listing.read_blobs(wanted)
    texts = {}
    for path, blob in wanted:
        with suppress(KeyError, ExcludedError):
            texts[path, blob] = (path, *readable_bytes(path, contents[blob]))
    entries, _ = analyse_texts(list(texts.values()), cache, PARSE_SECONDS)
    return {
        key: Document(
            path, language, split_lines(text), msgpack.decode(analysis.outline, type=Outline)
        )
        for key, (path, language, _, text, analysis) in zip(texts, entries, strict=True)
    }


def differences(
    root: Path, index: FolderIndex, bases: Mapping[str, str], unsaved: Collection[str]
) -> dict[str, str | None]:
    """The readable files that may differ from a commit, each with its blob there if it had one.

    `bases` has that commit for each checkout that has any, by its prefix.
    """
    listing = index.listing
    gone = (p for p in listing.files if not index.holds(p) and p not in index.waiting)
    blobs = {
        path: tracked.staged if (tracked := listing.files.get(path)) else None
        for path in (*index.changes.uncommitted, *unsaved, *gone)
    }
    for prefix, repository, _ in listing.checkouts:
        if prefix not in bases:
            blobs |= {path: None for path in blobs if path.startswith(prefix)}
            continue
        for path, old_path, blob in repository.staged_against(bases[prefix], follow_renames=True):
            if old_path == path or not _unreadable(root, [prefix + old_path]):
                blobs[prefix + path] = blob
            else:
                blobs[prefix + path] = None
    refused = _unreadable(root, [path for path in blobs if path not in listing.files])
    return {p: blob for p, blob in blobs.items() if p not in refused and p not in index.skipped}


def _unreadable(root: Path, paths: list[str]) -> set[str]:
    """A file that is excluded today stays so in every earlier version."""
    if not paths:
        return set()
    gate = PathGate(root)
    return {path for path in paths if gate.reason_against(path)} | ignored_among(root, paths)
