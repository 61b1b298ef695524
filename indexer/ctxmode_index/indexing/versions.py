"""Earlier versions of files, read from git under the same policy as the disk."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec import msgpack

from ctxmode_index.caching import cached_property
from ctxmode_index.cancellation import checkpoint
from ctxmode_index.document import Document, Text, split_lines
from ctxmode_index.git.repository import UNTRACKED, Origin
from ctxmode_index.indexing.folder_index import FolderIndex
from ctxmode_index.indexing.ingest import PARSE_SECONDS, analyse_texts
from ctxmode_index.indexing.renames import alike
from ctxmode_index.policy.content import ExcludedError
from ctxmode_index.policy.listing import Blob
from ctxmode_index.policy.policy import ExclusionPolicy
from ctxmode_index.search.analysis import digest_of
from ctxmode_index.store.blob_cache import BlobCache
from ctxmode_index.syntax.outline import Outline

MOST_COMPARED = 200  # deleted files, and added ones, in the search for edited renames


class ChangedFile(NamedTuple):
    """A file that differs from its version in a commit, or may do so through unsaved text."""

    path: str
    old_path: str | None  # None if it is new
    blob: str | None  # None too if that version is withheld
    is_rewritten: bool  # its saved bytes are others
    is_executable: bool | None  # None if that has not changed


class _Unparsed(Document):
    """A version that is parsed once its outline is wanted. To count changes takes only lines."""

    def __init__(self, path: str, text: Text, cache: BlobCache) -> None:
        lines = split_lines(text.content)
        vars(self).update(path=path, language=text.language, lines=lines)
        vars(self).update(provenance=text.provenance, _text=text, _cache=cache)

    @cached_property
    def outline(self) -> Outline:
        text, cache = vars(self)["_text"], vars(self)["_cache"]
        (entry,), _ = analyse_texts([(self.path, text)], cache, PARSE_SECONDS)
        return msgpack.decode(entry.analysis.outline, type=Outline)


def read_versions(
    policy: ExclusionPolicy, wanted: Collection[Blob], cache: BlobCache, *, lazily: bool = False
) -> dict[Blob, Document]:
    """Those that the clone has, and whose content may be shown."""
    texts, documents = _texts(policy, wanted), dict[Blob, Document]()
    if lazily:
        digests = {key: digest_of(text.content, text.language) for key, text in texts.items()}
        known = cache.get(digests.values())
        for key in (key for key, digest in digests.items() if digest not in known):
            documents[key] = _Unparsed(key[0], texts.pop(key), cache)
    entries, _ = analyse_texts([(path, t) for (path, _), t in texts.items()], cache, PARSE_SECONDS)
    for key, (path, text, _, analysis) in zip(texts, entries, strict=True):
        checkpoint()
        documents[key] = text.document(path, msgpack.decode(analysis.outline, type=Outline))
    return documents


def changed_since(
    index: FolderIndex, bases: Mapping[str, str], unsaved: Collection[str]
) -> list[ChangedFile]:
    """The readable files that differ from a commit, by path.

    `bases` has that commit for each checkout that has any, by its prefix.
    """
    policy, present = index.policy, index.paths.union(unsaved)
    other_modes = _other_modes(index)
    origins = _origins(
        index, bases, {*unsaved, *other_modes, *(index.listing.files.keys() - present)}
    )
    for path in origins.keys() & {*policy.exclusions(origins), *index.skipped, *index.waiting}:
        del origins[path]
    # What was renamed and then deleted is missed under its old name.
    for path in origins.keys() - present:
        if (origin := origins.pop(path)).blob:
            origins[origin.path] = origin
    old_paths = {origin.path for origin in origins.values() if origin.blob}
    withheld = policy.excluded_versions(bases, old_paths)
    heads = {prefix: head for prefix, _, head in index.listing.checkouts if head}
    if heads != bases:  # the rule for a file that is gone may have gone with it
        withheld |= policy.excluded_versions(heads, old_paths - present)
    gone = {path: origins[path] for path in sorted(origins.keys() - present - withheld)}
    added = sorted(
        path for path, origin in origins.items() if not origin.blob and index.holds(path)
    )
    for path, old_path in _renames(index, gone, added).items():
        origins[path] = origins.pop(old_path)

    found = []
    for path, (old_path, blob, was_executable) in sorted(origins.items()):
        is_rewritten = path not in present or blob not in _blobs_of(index, path)
        is_executable = index.listing.files.get(path, UNTRACKED).is_executable
        is_executable ^= path in other_modes
        is_staged = path in present and index.listing.files.get(path, UNTRACKED).staged
        mode = is_executable if blob and is_staged and is_executable != was_executable else None
        if not (is_rewritten or mode is not None or path != old_path or path in unsaved):
            continue
        if blob and old_path not in withheld:
            found.append(ChangedFile(path, old_path, blob, is_rewritten, mode))
        elif path in present:
            is_known = blob and path == old_path
            found.append(ChangedFile(path, path if is_known else None, None, is_rewritten, mode))
    return found


def _origins(index: FolderIndex, bases: Mapping[str, str], more: set[str]) -> dict[str, Origin]:
    """The files that may differ from the bases, each with what those have of it."""
    origins = {}
    for path in more.union(index.changes.uncommitted):
        tracked = index.listing.files.get(path, UNTRACKED)
        origins[path] = Origin(path, tracked.staged, tracked.is_executable)
    for prefix, repository, _ in index.listing.checkouts:
        if prefix not in bases:
            origins |= {path: Origin(path, None) for path in origins if path.startswith(prefix)}
            continue
        for path, origin in repository.staged_against(bases[prefix], follow_renames=True):
            origins[prefix + path] = origin._replace(path=prefix + origin.path)
    return origins


def _other_modes(index: FolderIndex) -> set[str]:
    by_checkout = defaultdict(list)
    for path in index.changes.other_modes:
        by_checkout[index.listing.checkout_of(path)].append(path)
    trusted = (paths for c, paths in by_checkout.items() if c and c.repository.trusts_modes())
    return set().union(*trusted)


def _renames(index: FolderIndex, gone: Mapping[str, Origin], added: list[str]) -> dict[str, str]:
    """New paths with their old ones: of equal files, and then of files that are much alike."""
    by_blob, found = defaultdict(list), {}
    for path, origin in gone.items():
        by_blob[origin.blob].append(path)
    for path in added:
        if same := next(filter(None, map(by_blob.get, _blobs_of(index, path))), None):
            found[path] = same.pop(0)
    wanted = [(path, blob) for blob, paths in by_blob.items() for path in paths if blob]
    added = [path for path in added if path not in found]
    if wanted and added and max(len(wanted), len(added)) <= MOST_COMPARED:
        old = {
            path: split_lines(t.content) for (path, _), t in _texts(index.policy, wanted).items()
        }
        found |= alike(old, {path: index.document(path).lines for path in added})
    return found


def _blobs_of(index: FolderIndex, path: str) -> Collection[str | None]:
    """The ids that git has, or could have, for a file as it is saved."""
    if file := index.changes.uncommitted.get(path):
        return file.blobs
    return [staged] if (staged := index.listing.files.get(path, UNTRACKED).staged) else []


def _texts(policy: ExclusionPolicy, wanted: Collection[Blob]) -> dict[Blob, Text]:
    contents = policy.listing.read_blobs(wanted)
    texts = {}
    for path, blob in wanted:
        checkpoint()
        with suppress(KeyError, ExcludedError):
            texts[path, blob] = policy.from_bytes(path, contents[blob])
    return texts
