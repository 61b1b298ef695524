"""The command line. Results go to stdout, and all else to stderr."""

import gc
import os

GC_ALLOCATIONS = 20_000  # between collections; Python's own 700 slow the imports down


def main() -> None:
    # Every worker process imports this module again, so it imports nothing heavy itself. These
    # are read when numpy loads: its products here are too small to gain from threads.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = "1"
    gc.set_threshold(GC_ALLOCATIONS)
    from ctxmode.cli.commands import run

    run()
