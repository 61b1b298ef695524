"""Draws score against budget from the lines that evaluate.py prints. Needs matplotlib."""

import argparse
import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from tools.rankers.evaluate import OURS

SCORES = ["cursor needs", "cursor phrases", "query needs"]
MORE_TOKENS, LEAST_GAIN = 1.15, 0.01
COLOURS = {OURS: "#0b62d6", "mixed": "#c76a00", "bm25": "#6b7280"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    rows = sorted(map(json.loads, sys.stdin), key=lambda row: row["budget"])
    figure, panels = plt.subplots(1, len(SCORES), figsize=(11, 3.7), layout="constrained")
    for score, panel in zip(SCORES, panels, strict=True):
        for system, colour in COLOURS.items():
            if points := [
                (r["budget"], r[score]) for r in rows if r["system"] == system and score in r
            ]:
                budgets, values = zip(*points, strict=True)
                panel.plot(budgets, values, "o-", color=colour, label=system, markersize=4)
                if system == OURS and (knee := _knee(budgets, values)):
                    panel.axvline(
                        knee,
                        color=colour,
                        linestyle=":",
                        label="from here, 15% more gains under 0.01",
                    )
                    print(f"{score}: from {knee:,} tokens")
        panel.set(title=score, xscale="log", xlabel="budget, in tokens", ylim=(0, None))
        panel.set_xticks(budgets, [f"{budget:,}" for budget in budgets])
        panel.minorticks_off()
        panel.spines[["top", "right"]].set_visible(False)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, frameon=False, loc="outside lower center", ncols=len(labels))
    figure.savefig(args.picture, dpi=100, metadata={"Software": None})


def _knee(budgets: tuple[int, ...], values: tuple[float, ...]) -> int | None:
    """The first budget from which, on every later stretch, 15% more gains under a point."""
    gains = np.diff(values) / np.diff(np.log(budgets)) * np.log(MORE_TOKENS)
    return next((b for n, b in enumerate(budgets[:-1]) if (gains[n:] < LEAST_GAIN).all()), None)


if __name__ == "__main__":
    main()
