# /// script
# requires-python = ">=3.11"
# dependencies = ["ctxmode", "pip", "scipy"]
#
# [tool.uv.sources]
# ctxmode = { path = "../..", editable = true }
# ///
"""Measures tables on the held-out packages and on any checkouts given. Prints Markdown."""

import argparse
import random
import tomllib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from packages import pinned
from pairs import is_source, mine
from scipy.sparse import csr_array

from ctxmode_index.search.embedder import NOISE_FLOOR, UNIT, EmbeddingTable
from ctxmode_index.search.terms import count_terms

QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
MOST_QUESTIONS = 1000
LINES_IN_A_WINDOW = 30
BM25_SATURATION, BM25_LENGTH_SHARE = 1.2, 0.75
FUSION_OFFSET = 60

Scores = NDArray[np.float32]  # questions by candidates


@dataclass(frozen=True)
class Project:
    name: str
    questions: list[str]
    candidates: list[str]  # each question's answer is the candidate of the same number
    windows: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="as given to the build")
    parser.add_argument("checkouts", type=Path, nargs="*")
    arguments = parser.parse_args()
    seed, shipped = EmbeddingTable.load(arguments.cache / "seed.npy"), EmbeddingTable.load()
    projects = list(read_projects(arguments.cache, arguments.checkouts))
    _report_retrieval(projects, seed, shipped)
    _report_noise(projects, shipped)
    _report_paraphrases(seed, shipped)


def read_projects(cache: Path, checkouts: Sequence[Path]) -> Iterator[Project]:
    for package in pinned("measure"):
        yield _project(package.name, list(package.files(cache, is_source)))
    for root in checkouts:
        paths = sorted(p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file())
        files = [(p, (root / p).read_text("utf-8", "replace")) for p in paths if is_source(p)]
        yield _project(root.name, files)


def cosines(table: EmbeddingTable, questions: Sequence[str], candidates: Sequence[str]) -> Scores:
    asked = table.embed(count_terms(questions, is_code=False), len(questions))
    offered = table.embed(count_terms(candidates, is_code=True), len(candidates))
    return asked.astype(np.float32) @ offered.astype(np.float32).T / UNIT


def bm25(questions: Sequence[str], candidates: Sequence[str]) -> Scores:
    asked, offered = count_terms(questions, is_code=False), count_terms(candidates, is_code=True)
    terms, columns, texts_with = np.unique(offered.terms, return_inverse=True, return_counts=True)
    rarity = np.log1p((len(candidates) - texts_with + 0.5) / (texts_with + 0.5))
    lengths = np.bincount(offered.texts, offered.counts, len(candidates))
    damping = BM25_SATURATION * (1 + BM25_LENGTH_SHARE * (lengths / lengths.mean() - 1))
    weights = rarity[columns] * offered.counts / (offered.counts + damping[offered.texts])
    index = csr_array((weights, (columns, offered.texts)), (len(terms), len(candidates)))
    known = np.isin(asked.terms, terms)
    places = asked.texts[known], terms.searchsorted(asked.terms[known])
    queries = csr_array((np.ones(known.sum()), places), (len(questions), len(terms)))
    return np.asarray((queries @ index).toarray(), np.float32)


def fuse(*rankings: Scores) -> Scores:
    """Reciprocal-rank fusion, in which a candidate that scores nothing is not ranked."""
    shares = [(each > 0) / (FUSION_OFFSET + 1 + (-each).argsort().argsort()) for each in rankings]
    return np.asarray(sum(shares), np.float32)


def ranks(scores: Scores) -> NDArray[np.float64]:
    """The place of each right answer, which is in the middle of those it ties with."""
    right = scores.diagonal()[:, None]
    return np.asarray((scores > right).sum(axis=1) + ((scores == right).sum(axis=1) + 1) / 2)


def _project(name: str, files: list[tuple[str, str]]) -> Project:
    pairs = [pair for pair in mine(files) if pair.is_documentation]
    random.Random(0).shuffle(pairs)
    windows = [
        "\n".join(lines[at : at + LINES_IN_A_WINDOW])
        for lines in (text.split("\n") for _, text in files)
        for at in range(0, len(lines), LINES_IN_A_WINDOW)
    ]
    questions = [pair.description for pair in pairs[:MOST_QUESTIONS]]
    return Project(name, questions, [pair.code for pair in pairs], windows)


def _report_retrieval(
    projects: list[Project], seed: EmbeddingTable, shipped: EmbeddingTable
) -> None:
    def measure(project: Project) -> list[float]:
        texts = project.questions, project.candidates
        words, seeded, trained = bm25(*texts), cosines(seed, *texts), cosines(shipped, *texts)
        rankings = words, seeded, trained, fuse(words, seeded), fuse(words, trained)
        return [(1 / ranks(scores)).mean() for scores in rankings]

    _print_table(["BM25", "Seed", "Shipped", "BM25 + seed", "BM25 + shipped"], projects, measure)


def _report_noise(projects: list[Project], table: EmbeddingTable) -> None:
    def measure(project: Project) -> list[float]:
        noise = cosines(table, QUESTIONS["off_topic"], project.windows).max(axis=1)
        answers = cosines(table, project.questions, project.candidates).diagonal()
        return [(noise < NOISE_FLOOR).mean(), (answers >= NOISE_FLOOR).mean()]

    _print_table(["Off topic, no hit", "Right answer passes"], projects, measure)


def _report_paraphrases(seed: EmbeddingTable, shipped: EmbeddingTable) -> None:
    functions, english, chinese = zip(*QUESTIONS["functions"], strict=True)
    for name, table, questions in [
        ("English, seed", seed, english),
        ("English, shipped", shipped, english),
        ("Chinese, shipped", shipped, chinese),
    ]:
        scores = cosines(table, questions, functions)
        is_first, passes = ranks(scores) == 1, scores.diagonal() >= NOISE_FLOOR
        print(
            f"- {name}: {is_first.sum()} of {len(questions)} first, {passes.sum()} over the floor"
        )


def _print_table(
    headings: list[str], projects: list[Project], measure: Callable[[Project], list[float]]
) -> None:
    figures = np.array([measure(project) for project in projects])
    names = [f"{project.name} ({len(project.candidates):,})" for project in projects]
    print("| Project (candidates) |", " | ".join(headings), "|")
    print("|---" * (1 + len(headings)) + "|")
    for name, row in zip([*names, "Mean"], [*figures, figures.mean(axis=0)], strict=True):
        print(f"| {name} |", " | ".join(f"{figure:.3f}" for figure in row), "|")
    print()


if __name__ == "__main__":
    main()
