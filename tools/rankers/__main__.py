"""Records the manifest's cases, trains every network, and scores them. Needs torch.

A record that is in the work folder already is used again. It holds only for the code that made it.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads; the work is shared by processes

from tools.judge.manifest import MANIFEST, Manifest
from tools.rankers.evaluate import print_scores
from tools.rankers.record import TASKS, record
from tools.rankers.train import stages, train

from ctxmode.context.rank.network import WEIGHTS


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.rankers", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the records")
    parser.add_argument("--clones", type=Path, help="holds OWNER/NAME; default: WORK/clones")
    parser.add_argument("--manifest", type=Path, default=MANIFEST)
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="default: into the package")
    parser.add_argument("--only", action="append", choices=list(stages([])), help="this network")
    args = parser.parse_args()
    manifest = Manifest(args.manifest, args.clones or args.work / "clones")
    chosen = {n: s for n, s in stages(manifest.off_topic).items() if n in (args.only or [n])}
    tasks = [task for task in TASKS if any(task in stage.tasks for stage in chosen.values())]

    records = {
        (use, entry, task): args.work / use / f"{task}-{entry.name.replace('/', '-')}.pkl"
        for task in tasks
        for use, entries in manifest.entries.items()
        for entry in entries
        if entry.has_cases(task)
    }
    missing = {key: file for key, file in records.items() if not file.exists()}
    for name in {entry.name for _, entry, _ in missing}:
        manifest.clone(name)
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        for job in [pool.submit(record, manifest, *key, file) for key, file in missing.items()]:
            job.result()

    args.output.mkdir(parents=True, exist_ok=True)
    for name, stage in chosen.items():
        files = [
            f for (use, _, task), f in records.items() if use == "train" and task in stage.tasks
        ]
        train(name, stage, files, args.output)
    measured = [file for (use, _, _), file in records.items() if use == "measure"]
    print_scores(measured, args.output)


if __name__ == "__main__":
    main()
