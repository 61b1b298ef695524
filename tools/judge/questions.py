"""Short questions about a repository, each with the files that answer it."""

import json
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from tools.judge.repo import Clone

RANKS = 10


class Question(NamedTuple):
    base: str
    text: str
    needed: dict[str, list[int]]  # each file, with the rows of the definitions where they are known
    welcome: list[str]  # more files that a reader would be glad of
    folder: str | None = None  # the part of the repository that is ranked


def semble(data: Clone, name: str, clone: Clone) -> Iterator[Question]:
    """The questions of semble's benchmark, which its authors had a model label."""
    listed = json.loads(data.read("benchmarks/repos.json"))
    entry = next(each for each in listed if each["url"].endswith(f"/{name}.git"))
    base, folder = entry["revision"], entry.get("benchmark_root")
    paths = clone.git("ls-tree", "-rz", "--name-only", base).split("\0")

    def whole(target: str | dict[str, Any]) -> str:
        ending = target if isinstance(target, str) else target["path"]
        fitting = [path for path in paths if f"/{path}".endswith(f"/{ending}")]
        return min(fitting, key=lambda p: (not p.startswith(folder or ""), len(p)), default=ending)

    for row in json.loads(data.read(f"benchmarks/annotations/{entry['name']}.json")):
        needed = {whole(target): [] for target in row["relevant"]}
        yield Question(base, row["query"], needed, [*map(whole, row.get("secondary", []))], folder)


def from_table(file: Path, base: str) -> Iterator[Question]:
    """Each line has a question, its `path:line`s and the welcome paths, parted by tabs."""
    for line in file.read_text("utf-8").splitlines():
        text, places, welcome = [*line.split("\t"), ""][:3]
        needed: dict[str, list[int]] = {}
        for path, _, number in (place.rpartition(":") for place in places.split()):
            needed.setdefault(path, []).append(int(number) - 1)
        yield Question(base, text, needed, welcome.split())


def scores(question: Question, ask: Callable[[str | None], dict[str, Any]]) -> dict[str, float]:
    """`ask` gives the answer from one folder, or from the whole repository."""
    answer, marked = ask(None), [*question.needed, *question.welcome]
    ranked = [i.get("path") for i in (ask(question.folder) if question.folder else answer)["items"]]
    ranks = {ranked.index(path) for path in marked if path in ranked[:RANKS]}
    paths, items = {item.get("path") for item in answer["items"]}, answer["items"]
    useful = sum(item["tokens"] for item in items if item.get("path") in marked)
    return {
        "ndcg": _gain(ranks) / _gain(range(min(RANKS, len(marked)))),
        "found": mean(path in paths for path in question.needed),
        "focus": useful / max(1, sum(item["tokens"] for item in items)),
        "tokens": answer["tokens"],
    }


def _gain(ranks: set[int] | range) -> float:
    return sum(1 / math.log2(rank + 2) for rank in ranks)
