"""Ends the server when its editor has gone, even if another process keeps the pipe open."""

import os
import time
from contextlib import suppress

LOOK_SECONDS = 1.0


def end_with(process_id: int) -> None:
    """For a thread of its own. Conversations are on disk already, and workers follow."""
    import psutil

    try:
        editor = psutil.Process(process_id)
    except (psutil.Error, ValueError, OverflowError):
        return  # an editor outside the server's container has a number that means nothing here
    with suppress(psutil.NoSuchProcess):
        while editor.is_running() and editor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(LOOK_SECONDS)
    os._exit(1)
