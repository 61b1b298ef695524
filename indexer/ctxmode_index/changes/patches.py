"""Reads what each commit touched from `git diff-tree --stdin`, with `-p -U0` or with `--raw`."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ctxmode_index.caching import cached_property

_COMMIT = re.compile(rb"[0-9a-f]{40,64}\n")
_HUNK = re.compile(rb"@@ -\d+(?:,(\d{1,10}))? \+(\d{1,10})(?:,(\d{1,10}))? @@")
_BLOBS = re.compile(rb"index ([0-9a-f]+)\.\.([0-9a-f]+)")
_RAW = re.compile(rb":(\d+) (\d+) ([0-9a-f]+) ([0-9a-f]+) \w+\t([^\t\n]+)(?:\t([^\t\n]+))?\n")
_ESCAPE = re.compile(rb'\\(?:[0-3][0-7]{2}|[abfnrtv"\\])')
_SUBMODULE_MODE = b"160000"
LONE_CR = re.compile(rb"\r(?!\n)")  # it ends a line for an editor, and not for git
ONLY_BLANKS = -1


class Hunk(Struct, array_like=True, gc=False):
    """One run of changed lines."""

    row: int  # where it stands in the new version
    removed: int
    added: int
    removed_indent: int = ONLY_BLANKS  # the least indentation among the removed lines


class FilePatch(Struct, array_like=True):
    """What a commit did to one file."""

    path: bytes
    old_path: bytes
    hunks: list[Hunk] = []
    old_blob: str = ""  # both are empty if the content is the same
    blob: str = ""
    is_new: bool = False
    is_opaque: bool = False  # there is no telling which of its lines changed
    is_binary: bool = False  # to git
    has_lone_cr: bool = False


class Patch(Struct, array_like=True, dict=True):
    """What one commit did."""

    files: list[FilePatch] = []
    size: int = 0  # of git's output, in bytes
    is_final: bool = True  # if not, it lacks lines that git can tell once it has more blobs

    @cached_property
    def by_path(self) -> dict[str, FilePatch]:
        return {os.fsdecode(file.path): file for file in self.files}


def read_patches(lines: Iterable[bytes]) -> Iterator[Patch]:
    """Each commit's patch, given once the next commit's line proves it complete."""
    has_begun, patch = False, Patch()
    file: FilePatch | None = None
    hunk: Hunk | None = None
    for line in lines:
        patch.size += len(line)
        if file and hunk and line[0] in b"+-\\":
            if b"\r" in line and LONE_CR.search(line):
                file.has_lone_cr = True
            if not hunk.added and line.startswith(b"-") and (code := line[1:].lstrip()):
                indent = len(line) - 1 - len(code)
                if hunk.removed_indent == ONLY_BLANKS or indent < hunk.removed_indent:
                    hunk.removed_indent = indent
        elif file and (numbers := _HUNK.match(line)):
            removed, start, added = map(int, numbers.groups(b"1"))
            hunk = Hunk(start - 1 if added else start, removed, added)
            file.hunks.append(hunk)
        elif line.startswith(b"diff --git "):
            # Both names are the same here, unless lines follow that tell of a rename.
            names = line[len(b"diff --git ") : -1]
            path = _unquote(names[: len(names) // 2]).removeprefix(b"a/")
            file, hunk = FilePatch(path, path), None
            patch.files.append(file)
        elif _COMMIT.fullmatch(line):
            if has_begun:
                yield patch
            has_begun, patch, file, hunk = True, Patch(), None, None
        elif file and line.startswith(b"rename from "):
            file.old_path = _unquote(line[len(b"rename from ") : -1])
        elif file and line.startswith(b"rename to "):
            file.path = _unquote(line[len(b"rename to ") : -1])
        elif file and (blobs := _BLOBS.match(line)):
            file.old_blob, file.blob = map(_blob_id, blobs.groups())
        elif file and line.startswith(b"new file mode "):
            file.is_new = True
        elif file and line.startswith(b"Binary files "):
            file.is_binary = file.is_opaque = True
        elif raw := _RAW.fullmatch(line):
            patch.files.append(_listed(*raw.groups()))


def _listed(
    old_mode: bytes, mode: bytes, old_blob: bytes, blob: bytes, old_path: bytes, path: bytes | None
) -> FilePatch:
    file = FilePatch(_unquote(path or old_path), _unquote(old_path))
    if old_blob != blob and _SUBMODULE_MODE not in (old_mode, mode):
        file.old_blob, file.blob = _blob_id(old_blob), _blob_id(blob)
        file.is_new, file.is_opaque = not file.old_blob, bool(file.old_blob)
    return file


def _blob_id(digits: bytes) -> str:
    """Git writes zeros for a side on which there is no file."""
    return digits.decode() if digits.strip(b"0") else ""


def _unquote(name: bytes) -> bytes:
    if not name.startswith(b'"'):
        return name
    return _ESCAPE.sub(
        lambda m: codecs.decode(m[0], "unicode_escape").encode("latin-1"), name[1:-1]
    )
