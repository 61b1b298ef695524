"""The judge's scores on recorded cases, in seconds: for trials, ablations and budget curves.

Prints a line of JSON for each system and budget, with the means over the records.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
from msgspec.structs import replace
from tools.judge import baselines
from tools.judge.scores import score
from tools.rankers.record import Moment, load

from ctxmode.context.assemble import assemble
from ctxmode.context.rank import chunks, network
from ctxmode.context.scope import ResolvedScope
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import Budget
from ctxmode_index.search.embedder import DIMENSIONS

OURS = "ctxmode"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="+", type=Path, help="files that record.py wrote")
    parser.add_argument("--system", action="append", help=f"{OURS}, or one of the baselines")
    parser.add_argument("--budget", type=int, action="append", help="default: the judge's")
    parser.add_argument("--task", choices=["cursor", "query"])
    parser.add_argument("--weights", type=Path, help="a folder that train.py wrote to")
    parser.add_argument("--without-vectors", action="store_true", help="FAISS finds nothing")
    args = parser.parse_args()
    network.WEIGHTS = args.weights or network.WEIGHTS
    if args.without_vectors:
        mock.patch.object(chunks, "embed", return_value=np.zeros((1, DIMENSIONS), np.int8)).start()

    tables = defaultdict(list)
    for record in args.records:
        moments = [each for each in load(record) if args.task in (None, _task(each))]
        for system in args.system or [OURS]:
            for budget, scores in scores_of(moments, system, args.budget or [None]).items():
                tables[system, budget].append(scores)
    for (system, budget), rows in tables.items():
        means = {name: round(mean(r[name] for r in rows if name in r), 3) for name in rows[0]}
        print(json.dumps({"system": system, "budget": budget, **means}))


def scores_of(
    moments: Iterable[Moment], system: str, budgets: list[int | None]
) -> dict[int | None, dict[str, float]]:
    found = {budget: defaultdict(list) for budget in budgets}
    for moment in moments:
        rank = baselines.BASELINES[_task(moment)].get(system)
        if system != OURS and not rank:
            continue
        spans = rank(moment.case) if rank else []
        for budget in budgets:
            tokens = budget or moment.request.budget.limit
            if rank:
                context = baselines.pack(moment.case, spans, tokens)
            else:
                context = _by_path(answer_to(moment, tokens))
            for name, value in score(moment.case, context).items():
                found[budget][f"{_task(moment)} {name}"].append(value)
    return {
        b: {name: mean(values) for name, values in sorted(row.items())} for b, row in found.items()
    }


def answer_to(moment: Moment, tokens: int) -> Answer:
    return assemble(
        replace(moment.request, budget=Budget(tokens)), ResolvedScope(), moment.snapshot, 1
    ).answer


def _by_path(answer: Answer) -> dict[str, str]:
    context: dict[str, str] = defaultdict(str)
    for item in sorted(answer.items, key=lambda each: each.range.start.line):
        context[item.path] += f"{item.text}\n"
    return context


def _task(moment: Moment) -> str:
    return "query" if moment.case.query else "cursor"


if __name__ == "__main__":
    main()
