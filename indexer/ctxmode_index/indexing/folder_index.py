"""What the indexer publishes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from ctxmode_index.changes.log import ChangeLog
from ctxmode_index.changes.timeline import Timeline
from ctxmode_index.document import Document
from ctxmode_index.policy.listing import Listing, list_files
from ctxmode_index.search.searcher import SegmentReader, locate


@dataclass(frozen=True, eq=False)
class FolderIndex:
    """All that a request may know of one folder's saved files. It never changes."""

    readers: tuple[SegmentReader, ...] = ()
    changes: ChangeLog = field(default_factory=ChangeLog)
    listing: Listing = field(default_factory=Listing)
    skipped: Mapping[str, str] = field(default_factory=dict)  # each with its reason
    waiting: Collection[str] = ()  # known to be there, but not yet indexed
    is_listed: bool = False
    parsed: int = 0  # files that no cache had, since this process began
    problems: tuple[str, ...] = ()  # what the user should know of, though the index is right

    @property
    def is_complete(self) -> bool:
        return self.is_listed and not self.waiting

    @property
    def file_count(self) -> int:
        return sum(int(reader.live.sum()) for reader in self.readers)

    @property
    def chunk_count(self) -> int:
        return sum(int(reader.live_chunks.sum()) for reader in self.readers)

    def by_present_rules(self) -> "FolderIndex":
        """Less the files that have been excluded since the listing. Raises OSError."""
        now = list_files(self.listing.root, self.listing.apart)
        gone = (self.listing.files.keys() - now.files.keys()) | now.excluded.keys()
        return replace(
            self,
            readers=tuple(reader.without(gone) for reader in self.readers),
            listing=replace(self.listing, rules=now.rules),
            skipped={**self.skipped, **now.excluded},
            waiting=frozenset(self.waiting) - gone,
        )

    def holds(self, path: str) -> bool:
        return locate(self.readers, path) is not None

    def digest(self, path: str) -> bytes | None:
        found = locate(self.readers, path)
        return found[0].digest(found[1]) if found else None

    def document(self, path: str) -> Document:
        found = locate(self.readers, path)
        assert found
        return found[0].document(found[1])

    def timeline(self, path: str) -> Timeline | None:
        digest = self.digest(path)
        return self.changes.timeline(path, digest, partial(self.document, path)) if digest else None
