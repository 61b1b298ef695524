"""Compares a cold index with an import, on a copy of a git work tree. Not for Windows."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

CTXMODE = shutil.which("ctxmode", path=Path(sys.executable).parent) or "ctxmode"


def index(root: Path, *options: str | Path) -> tuple[float, float, dict[str, int]]:
    """With an empty cache: seconds of CPU, workers included, and on the clock; and the counts."""
    with tempfile.TemporaryDirectory() as home:
        before = os.times()
        command = [CTXMODE, "index", "--json", *options]
        printed = subprocess.check_output(
            command, cwd=root, env=os.environ | {"CTXMODE_HOME": home}
        )
        after = os.times()
    return sum(after[2:4]) - sum(before[2:4]), after.elapsed - before.elapsed, json.loads(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(args.tree, Path(scratch, "tree"), symlinks=True)
        archive = Path(scratch, "index.ctxmode")
        index(root, "--export", archive)
        print(f"archive: {archive.stat().st_size / 1e6:.1f} MB")
        for name, options in {"cold": [], "import": ["--import", archive]}.items():
            cpu, clock, counts = zip(
                *(index(root, *options) for _ in range(args.runs)), strict=True
            )
            print(f"{name}: {median(cpu):.1f} s of CPU, {median(clock):.1f} s; {counts[-1]}")


if __name__ == "__main__":
    main()
