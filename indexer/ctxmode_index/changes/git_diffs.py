"""Gets each commit's patch from the cache or from git, with whatever objects the clone has."""

import os
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import closing
from itertools import islice

from msgspec import msgpack

from ctxmode_index.changes.patches import FilePatch, Patch, read_patches
from ctxmode_index.git.repository import Repository
from ctxmode_index.store.blob_cache import BlobCache

RECENT_COMMITS = 20
REPLAYED_BYTES = 32 << 20  # of patches, once the recent commits are in
MOST_PATHS = 50  # on one command line

_LINES = ["-p", "-U0", "-M", "-D", "--full-index", "--no-ext-diff", "--no-textconv"]
_NAMES = ["--raw", "-M100%"]  # which reads no blob

Pair = tuple[str, str]  # a commit and its parent


def patches_of(
    repository: Repository, pairs: list[Pair], cache: BlobCache, known: Mapping[Pair, Patch]
) -> list[Patch]:
    """For as far as is affordable, and as the clone has the commits' trees."""
    folder = os.fsencode(repository.folder)
    keys = {pair: " ".join(pair).encode() + folder for pair in pairs if pair not in known}
    cached = cache.get(keys.values())
    missing = [pair for pair, key in keys.items() if key not in cached]
    patches: list[Patch] = []
    fresh, size = {}, 0
    with closing(_from_git(repository, missing, pairs[:RECENT_COMMITS])) as incoming:
        for pair in pairs:
            if pair in known:
                patches.append(known[pair])
            elif keys[pair] in cached:
                patches.append(msgpack.decode(cached[keys[pair]], type=Patch))
            elif patch := next(incoming, None):
                patches.append(patch)
                if patch.is_final:
                    fresh[keys[pair]] = msgpack.encode(patch)
            else:
                break
            size += patches[-1].size
            if size > REPLAYED_BYTES and len(patches) >= RECENT_COMMITS:
                break
    cache.put(fresh)
    return patches


def _from_git(
    repository: Repository, pairs: list[Pair], recent: Collection[Pair]
) -> Generator[Patch, None, None]:
    reached = 0
    for patch in _diff(repository, pairs, _LINES):
        reached += 1
        yield patch
    if reached < len(pairs):  # git gives up at the first blob that a partial clone lacks
        yield from _around_missing_blobs(repository, pairs[reached:], recent)


def _around_missing_blobs(
    repository: Repository, pairs: list[Pair], recent: Collection[Pair]
) -> Iterator[Patch]:
    """Trees tell which files changed. Lines are added where both versions are at hand."""
    listed = dict(zip(pairs, _diff(repository, pairs, _NAMES), strict=False))
    blobs = {blob for patch in listed.values() for file in patch.files for blob in _blobs(file)}
    missing = blobs - repository.present(blobs)

    def is_at_hand(file: FilePatch) -> bool:
        return missing.isdisjoint(_blobs(file))

    whole = dict.fromkeys(p for p, patch in listed.items() if all(map(is_at_hand, patch.files)))
    incoming = _diff(repository, list(whole), _LINES)
    for pair, patch in listed.items():
        if pair in whole and (exact := next(incoming, None)):
            yield exact
            continue
        if any(file.old_blob and not file.blob for file in patch.files):
            for file in patch.files:
                file.is_opaque |= file.is_new  # it may be the file that went, renamed and edited
        edited = [f for f in patch.files if f.old_blob and f.blob and is_at_hand(f)][:MOST_PATHS]
        if edited and pair in recent:
            paths = [f":(literal){os.fsdecode(file.path)}" for file in edited]
            for some in _diff(repository, [pair], [*_LINES, "--", *paths]):
                patch.files = list((patch.by_path | some.by_path).values())
        yield Patch(patch.files, patch.size, is_final=False)


def _blobs(file: FilePatch) -> Iterator[str]:
    return filter(None, (file.old_blob, file.blob))


def _diff(repository: Repository, pairs: list[Pair], options: list[str]) -> Iterator[Patch]:
    if not pairs:
        return
    # A commit that is compared with itself closes a patch, and shows that git got to its end.
    given = "".join(f"{commit} {parent}\n{commit} {commit}\n" for commit, parent in pairs)
    command = ["diff-tree", "--stdin", "-r", "--always", "--relative", *options]
    with repository.stream(command, given) as output:
        yield from islice(read_patches(output), 0, None, 2)
