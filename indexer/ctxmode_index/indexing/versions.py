"""Earlier versions of files, read from git under the same policy as the disk."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from msgspec import msgpack

from ctxmode_index.cancellation import checkpoint
from ctxmode_index.document import Document
from ctxmode_index.git.repository import UNTRACKED
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.ingest import PARSE_SECONDS, analyse_texts
from ctxmode_index.policy.content import ExcludedError
from ctxmode_index.policy.listing import Blob
from ctxmode_index.policy.policy import ExclusionPolicy
from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.syntax.outline import Outline


def read_versions(
    policy: ExclusionPolicy, wanted: Collection[Blob], cache: BlobCache
) -> dict[Blob, Document]:
    """Those that the clone has, and whose content may be shown."""
    contents = policy.listing.read_blobs(wanted)
    texts = {}
    for path, blob in wanted:
        checkpoint()
        with suppress(KeyError, ExcludedError):
            texts[path, blob] = path, policy.from_bytes(path, contents[blob])
    entries, _ = analyse_texts(list(texts.values()), cache, PARSE_SECONDS)
    documents = {}
    for key, (path, text, _, analysis) in zip(texts, entries, strict=True):
        checkpoint()
        documents[key] = text.document(path, msgpack.decode(analysis.outline, type=Outline))
    return documents


def versions_at(
    index: FolderIndex, bases: Mapping[str, str], unsaved: Collection[str], cache: BlobCache
) -> dict[str, Document | None]:
    """The readable files that may differ from a commit, each with its version there.

    `bases` has that commit for each checkout that has any, by its prefix. A file that was not
    there has None, and so has one whose version there may not be read.
    """
    policy, origins = index.policy, _origins(index, bases, unsaved)
    old_paths = {old_path for old_path, blob in origins.values() if blob}
    withheld = policy.excluded_versions(bases, old_paths)
    heads = {prefix: head for prefix, _, head in index.listing.checkouts if head}
    if heads != bases:  # the rule for a file that is gone may have gone with it
        withheld |= policy.excluded_versions(heads, [p for p in old_paths if not index.holds(p)])
    refused = {*policy.exclusions(origins), *index.skipped, *index.waiting}
    blobs = {
        path: None if old_path in withheld else blob
        for path, (old_path, blob) in sorted(origins.items())
        if path not in refused
    }
    # The indexer has read HEAD's versions of the changed files already.
    known = {
        (path, blob): file.committed
        for path, file in index.changes.uncommitted.items()
        if file.committed and (blob := index.listing.files[path].committed)
    }
    known |= read_versions(policy, {(p, b) for p, b in blobs.items() if b} - known.keys(), cache)
    return {path: known.get((path, blob or "")) for path, blob in blobs.items()}


def _origins(
    index: FolderIndex, bases: Mapping[str, str], unsaved: Collection[str]
) -> dict[str, tuple[str, str | None]]:
    """The files that may differ from the bases, each with its path and blob there."""
    listing, held = index.listing, index.paths
    gone = (path for path in listing.files if path not in held)
    origins = {
        path: (path, listing.files.get(path, UNTRACKED).staged)
        for path in (*index.changes.uncommitted, *unsaved, *gone)
    }
    for prefix, repository, _ in listing.checkouts:
        if prefix not in bases:
            origins |= {path: (path, None) for path in origins if path.startswith(prefix)}
            continue
        for path, old_path, blob in repository.staged_against(bases[prefix], follow_renames=True):
            origins[prefix + path] = prefix + old_path, blob
    return origins
