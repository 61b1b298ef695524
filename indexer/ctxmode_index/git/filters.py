"""Tells a file that git's filters rewrote from one that was edited, without running any filter."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from ctxmode_index.git.process import run
from ctxmode_index.git.repository import Repository

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\n"

_ATTRIBUTES = ["filter", "ident", "working-tree-encoding"]
_IDENT = re.compile(rb"\$Id:[^$\n]*\$")
_STAMP = re.compile(r"([^\0]+)\0  ctime: .*\n  mtime: (\d+):(\d+)\n.*\n.*\n  size: (\d+)\t.*\n")
_MOST_PATHS = 50  # on one command line


def blob_ids(content: bytes, hash_name: str) -> tuple[str, ...]:
    """The ids that git could have for a file: as it is, or with its line ends converted."""
    forms = [content, content.replace(b"\r\n", b"\n")] if b"\r\n" in content else [content]
    return tuple(hashlib.new(hash_name, b"blob %d\0%b" % (len(f), f)).hexdigest() for f in forms)


def only_filtered(
    repository: Repository, staged: Mapping[str, str], read: Callable[[str], bytes]
) -> set[str]:
    """Of files that differ from their staged blobs, those that do so only through a filter."""
    given = "".join(f"./{path}\0" for path in staged)
    arguments = ["check-attr", "-z", "--stdin", *_ATTRIBUTES]
    fields = run(repository.folder, arguments, given).split("\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    filtered = {path[2:] for path, value in pairs if value not in ("unspecified", "unset")}
    unchanged = set(_untouched(repository, sorted(filtered)))
    # A file that was touched or copied has other times, but these two filters are easy to undo.
    for path in filtered - unchanged:
        content = read(path)
        digest = hashlib.sha256(content).hexdigest().encode()
        pointer = LFS_POINTER + b"oid sha256:%b\nsize %d\n" % (digest, len(content))
        forms = pointer, _IDENT.sub(b"$Id$", content)
        if any(staged[path] in blob_ids(form, repository.hash_name) for form in forms):
            unchanged.add(path)
    return unchanged


def _untouched(repository: Repository, paths: list[str]) -> Iterator[str]:
    """The files whose time and size are those that git noted when it last filtered them."""
    options = ["ls-files", "-z", "--debug"]
    if len(paths) <= _MOST_PATHS:
        options += ["--", *(f":(literal){path}" for path in paths)]
    wanted = set(paths)
    for path, *noted in _STAMP.findall(repository.run(options) if paths else ""):
        with suppress(OSError):
            if path in wanted:
                status = os.lstat(repository.folder / path)
                if [*divmod(status.st_mtime_ns, 10**9), status.st_size] == list(map(int, noted)):
                    yield path
