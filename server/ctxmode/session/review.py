"""Fetches the old side of a review from git."""

from collections.abc import Collection, Mapping

from ctxmode.context.snapshot import Reviewed
from ctxmode_index.errors import UsageError
from ctxmode_index.indexing import FolderIndex, content_cache, versions_at
from ctxmode_index.locations import Locations
from ctxmode_index.search import FileKey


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
        paths = [key.path for key in unsaved if key.folder == root]
        versions = versions_at(index, bases, paths, cache) if index.is_listed else {}
        found += [Reviewed(FileKey(root, path), old) for path, old in versions.items()]
    if not is_known:
        raise UsageError(
            f"`review.base` is `{base}`, which is no commit here. Give a revision such as main, "
            "or main... for the point where this branch left it."
        )
    return found
