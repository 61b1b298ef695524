"""The judge's scores on recorded cases, without a server: for trials, ablations and curves.

Prints a line of JSON for each system and budget, with the means over the cases.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import mean

import msgspec
from msgspec.structs import replace
from tools.judge import baselines, questions
from tools.judge.quality import by_path
from tools.judge.scores import score
from tools.rankers.record import Moment, load

from ctxmode.context.assemble import assemble
from ctxmode.context.rank import network
from ctxmode.context.scope import ResolvedScope, resolve_scope
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import Budget, Scope

OURS = "ctxmode"

Scores = dict[tuple[str, int | None], dict[str, list[float]]]  # by system and budget


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="+", type=Path, help="files in the work folder")
    parser.add_argument("--system", action="append", help=f"{OURS}, or one of the baselines")
    parser.add_argument("--budget", type=int, action="append", help="default: the judge's")
    parser.add_argument("--weights", type=Path, default=network.WEIGHTS, help="their folder")
    args = parser.parse_args()
    print_scores(args.records, args.weights, args.system or [OURS], args.budget or [None])


def print_scores(
    records: Sequence[Path],
    weights: Path,
    systems: Sequence[str] = (OURS,),
    budgets: Sequence[int | None] = (None,),
) -> None:
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        tables = list(pool.map(partial(_scores_in, weights, systems, budgets), records))
    for key in dict.fromkeys(key for table in tables for key in table):
        values = defaultdict(list)
        for name, each in (pair for table in tables for pair in table.get(key, {}).items()):
            values[name] += each
        means = {name: round(mean(each), 3) for name, each in values.items()}
        print(json.dumps({"system": key[0], "budget": key[1], **means}))


def answer_to(moment: Moment, tokens: int, folder: str | None = None) -> Answer:
    request, snapshot = replace(moment.request, budget=Budget(tokens)), moment.snapshot
    scope = (
        resolve_scope(Scope(paths=(folder,)), snapshot.folders, {}) if folder else ResolvedScope()
    )
    return assemble(request, scope, snapshot, 1).answer


def _scores_in(
    weights: Path, systems: Sequence[str], budgets: Sequence[int | None], record: Path
) -> Scores:
    network.WEIGHTS = weights
    table: Scores = {(system, b): defaultdict(list) for system in systems for b in budgets}
    for moment in load(record):
        for (system, budget), row in table.items():
            tokens = budget or moment.request.budget.limit
            for name, value in _scores(moment, system, tokens).items():
                row[f"{moment.task} {name}"].append(value)
    return table


def _scores(moment: Moment, system: str, tokens: int) -> dict[str, float]:
    case = moment.case
    if system != OURS:
        rank = baselines.BASELINES.get(moment.task, {}).get(system)
        return score(case, baselines.pack(case, rank(case), tokens)) if rank else {}

    def ask(folder: str | None = None) -> dict:
        return msgspec.to_builtins(answer_to(moment, tokens, folder))

    return (
        questions.scores(moment.question, ask) if moment.question else score(case, by_path(ask()))
    )


if __name__ == "__main__":
    main()
