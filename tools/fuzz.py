"""Fuzzes one of the project's own parsers, guided by coverage. Needs `pip install atheris`.

    python tools/fuzz.py diffs -max_total_time=300

The targets are in tests/support/fuzzing.py, and further arguments are libFuzzer's. An input that
fails is written to the current folder; give its file in place of the options to repeat it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "GIT_CONFIG_GLOBAL": os.devnull} | {
    f"GIT_{role}_{field}": "fuzz" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")
}


def main() -> int:
    """libFuzzer ends its process without unwinding, so a parent removes the folder."""
    if folder := os.environ.get("CTXMODE_FUZZ_FOLDER"):
        fuzz(Path(folder), *sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        variables = {"CTXMODE_FUZZ_FOLDER": folder, "CTXMODE_HOME": f"{folder}/home"}
        return subprocess.call(
            [sys.executable, *sys.argv], env=os.environ | ENVIRONMENT | variables
        )


def fuzz(folder: Path, name: str = "", *options: str) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    with atheris.instrument_imports(include=["ctxmode", "ctxmode_index"]):
        from support.fuzzing import TARGETS
    if name not in TARGETS:
        sys.exit(f"Give one of: {', '.join(TARGETS)}.")
    with TARGETS[name](folder) as (check, samples):
        (corpus := folder / "corpus").mkdir()
        for number, sample in enumerate(samples):
            (corpus / str(number)).write_bytes(sample)
        inputs = [str(corpus)] if all(option.startswith("-") for option in options) else []
        atheris.Setup([sys.argv[0], "-timeout=10", *options, *inputs], check)
        atheris.Fuzz()


if __name__ == "__main__":
    sys.exit(main())
