"""Reads which lines each commit touched from the output of `git diff-tree --stdin -p -U0`."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

_COMMIT = re.compile(rb"[0-9a-f]{40,64}\n")
_HUNK = re.compile(rb"@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
ONLY_BLANKS = -1


class Hunk(Struct, array_like=True, gc=False):
    row: int  # where it stands in the new version
    removed: int
    added: int
    removed_indent: int = ONLY_BLANKS  # the least indentation among the removed lines


class FilePatch(Struct, array_like=True):
    path: bytes
    old_path: bytes
    hunks: list[Hunk] = []
    is_whole: bool = False  # the file is new, or git cannot compare its lines


class Patch(Struct, array_like=True, dict=True):
    files: list[FilePatch] = []
    size: int = 0  # of git's output, in bytes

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
        if hunk and line[0] in b"+-\\":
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
        elif file and line.startswith((b"new file mode ", b"Binary files ")):
            file.is_whole = True


def _unquote(name: bytes) -> bytes:
    if not name.startswith(b'"'):
        return name
    return codecs.decode(name[1:-1], "unicode_escape", "replace").encode("latin-1", "replace")
