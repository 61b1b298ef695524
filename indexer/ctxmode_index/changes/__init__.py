"""What changed in each file and when, function by function."""

from ctxmode_index.changes.compare import Piece
from ctxmode_index.changes.diff import Difference, differences
from ctxmode_index.changes.draft import Draft, Point
from ctxmode_index.changes.history import History
from ctxmode_index.changes.log import ChangeLog, Recency
from ctxmode_index.changes.readable import Commits, ReadableCommit
from ctxmode_index.changes.timeline import UNKNOWN, Change, Edit, State, Timeline, Version

__all__ = [
    "UNKNOWN",
    "Change",
    "ChangeLog",
    "Commits",
    "Difference",
    "Draft",
    "Edit",
    "History",
    "Piece",
    "Point",
    "ReadableCommit",
    "Recency",
    "State",
    "Timeline",
    "Version",
    "differences",
]
