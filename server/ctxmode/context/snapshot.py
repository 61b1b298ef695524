"""All that assembly is told about the workspace, frozen at the moment of a request."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import quote

from ctxmode.context.caches import ContextCaches
from ctxmode.protocol.answer import Omission
from ctxmode_index.changes.log import ChangeLog
from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document
from ctxmode_index.search.searcher import FileKey, SegmentReader
from ctxmode_index.search.terms import LONGEST_WORD

SHOWN_ABOVE, SHOWN_BELOW = 40, 20  # lines around the cursor that a client may show by itself

_WORD = re.compile(r"\w*")


class Folder(NamedTuple):
    root: str  # resolved
    uri: str  # as the client spells it
    name: str


@dataclass(frozen=True)
class Cursor:
    file_key: FileKey
    document: Document
    row: int
    column: int  # in code points
    selected_rows: range = range(0)
    selected_text: str = ""

    @property
    def typed_word(self) -> str:
        """The word that ends at the cursor."""
        before = self.document.lines[self.row][max(0, self.column - LONGEST_WORD) : self.column]
        found = _WORD.match(before[::-1])
        return found[0][::-1] if found else ""

    @property
    def in_sight(self) -> range:
        stop = min(len(self.document.lines), self.row + SHOWN_BELOW + 1)
        return range(max(0, self.row - SHOWN_ABOVE), stop)


class Reviewed(NamedTuple):
    """A file that may differ from the base of a review. It may have been added or deleted."""

    file_key: FileKey
    old: Document | None


class Settled(NamedTuple):
    """What differs once the word that is being typed is taken out of the cursor's buffer.

    No file but the cursor's has another number in these parts.
    """

    readers: Sequence[SegmentReader]
    unsaved: Mapping[FileKey, Timeline]
    document: Document
    column: int


@dataclass(frozen=True)
class WorkspaceSnapshot:
    folders: Sequence[Folder]
    readers: Sequence[SegmentReader]  # buffers have taken the place of their files
    changes: Mapping[str, ChangeLog]  # by folder
    unsaved: Mapping[FileKey, Timeline]
    open_files: Mapping[FileKey, str]  # each with its URI, the last used first
    cursor: Cursor | None
    ignored: Sequence[Omission]  # what the request named and may not have
    is_complete: bool
    caches: ContextCaches
    reviewed: Sequence[Reviewed] = ()
    settled: Settled | None = None

    def without_the_typed_word(self) -> "WorkspaceSnapshot":
        if not self.cursor or not self.settled:
            return self
        readers, unsaved, document, column = self.settled
        cursor = replace(self.cursor, document=document, column=column)
        return replace(self, readers=readers, unsaved=unsaved, cursor=cursor, settled=None)

    def uri_of(self, file_key: FileKey) -> str:
        if uri := self.open_files.get(file_key):
            return uri
        folder = next(folder for folder in self.folders if folder.root == file_key.folder)
        return f"{folder.uri}/{quote(file_key.path, errors='surrogateescape')}"

    def label_of(self, file_key: FileKey) -> str:
        """The path, under its folder's name if there are several folders."""
        names = [
            f.name for f in self.folders if f.root == file_key.folder and len(self.folders) > 1
        ]
        return "/".join([*names, file_key.path])
