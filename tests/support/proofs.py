"""What the seeded proofs share: their length, and the clean index that they compare with."""

import os
import sqlite3
from contextlib import closing


def seeds(variable, usual, each=1):
    """A seed for every so many of the steps that a variable asks for, from $CTXMODE_SEED on."""
    first, count = int(os.environ.get("CTXMODE_SEED", 0)), int(os.environ.get(variable, usual))
    return range(first, first - (-count // each))


def copy_change_times(home, fresh_home):
    """They are all that a fresh index is given."""
    (fresh_home / "data").mkdir(parents=True, mode=0o700)
    for file in home.glob("data/change-times-*.sqlite3"):
        copy = fresh_home / "data" / file.name
        with closing(sqlite3.connect(file)) as old, closing(sqlite3.connect(copy)) as new:
            old.backup(new)
