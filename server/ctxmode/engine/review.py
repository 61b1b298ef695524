"""Fetches the old side of a review from git."""

from collections.abc import Collection, Mapping
from pathlib import Path

from ctxmode.context.snapshot import Reviewed
from ctxmode_index.document import Document
from ctxmode_index.errors import UsageError
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.ingest import content_cache
from ctxmode_index.indexing.versions import differences, read_versions
from ctxmode_index.policy.listing import Blob
from ctxmode_index.search.searcher import FileKey
from ctxmode_index.store.locations import Locations


def reviewed_files(
    base: str, indexes: Mapping[str, FolderIndex], unsaved: Collection[FileKey]
) -> list[Reviewed]:
    """A repository that does not know the base, such as a submodule, is compared with its HEAD."""
    found, is_known = [], base == "HEAD" or not all(index.is_listed for index in indexes.values())
    cache = content_cache(Locations.from_environment())
    for root, index in indexes.items():
        bases = {}
        for prefix, repository, head in index.listing.checkouts:
            commit = repository.commit_named(base)
            is_known |= commit is not None
            if commit := commit or head:
                bases[prefix] = commit
        paths = [file_key.path for file_key in unsaved if file_key.folder == root]
        blobs = differences(Path(root), index, bases, paths) if index.is_listed else {}
        wanted = {(path, blob) for path, blob in blobs.items() if blob}
        old = _at_hand(index)
        old |= read_versions(index.listing, wanted - old.keys(), cache)
        found += [
            Reviewed(FileKey(root, path), old.get((path, blob or "")))
            for path, blob in sorted(blobs.items())
            if path not in index.waiting
        ]
    if not is_known:
        raise UsageError(
            f"`review.base` is `{base}`, which is no commit here. Give a revision such as main, "
            "or main... for the point where this branch left it."
        )
    return found


def _at_hand(index: FolderIndex) -> dict[Blob, Document]:
    """HEAD's versions of the changed files, which the indexer has read already."""
    return {
        (path, blob): file.committed
        for path, file in index.changes.uncommitted.items()
        if file.committed and (blob := index.listing.files[path].committed)
    }
