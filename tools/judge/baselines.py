"""The published ways of gathering context, each written from its description."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cache, lru_cache
from itertools import zip_longest

from tools.judge.cases import Case
from tools.judge.syntax import outline

from ctxmode.context.tokens import tokenizer_named

Span = tuple[str, int, int]  # path, first line, line after the last


def count_tokens(text: str) -> int:
    return tokenizer_named("o200k_base").count(text)


@cache
def _parts(word: str) -> list[str]:
    parts = [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", word)]
    return [word.lower(), *parts] if len(parts) > 1 else [word.lower()]


def terms(text: str) -> list[str]:
    return [part for word in re.findall(r"[A-Za-z_]\w+", text) for part in _parts(word)]


@cache
def _windows(path: str, text: str, size: int) -> list[tuple[Span, Counter[str], int]]:
    lines = text.split("\n")
    starts = range(0, len(lines), size // 2)
    bags = [Counter(terms("\n".join([path, *lines[at : at + size]]))) for at in starts]
    return [
        ((path, at, at + size), bag, bag.total()) for at, bag in zip(starts, bags, strict=False)
    ]


@lru_cache(maxsize=1)
def bm25(case: Case) -> list[Span]:
    """BM25 over sliding windows, as in CrossCodeEval, plus split identifiers."""
    query = set(terms(case.query or case.before_cursor(10)))
    windows = [w for path, text in case.files.items() for w in _windows(path, text, 20)]
    matches = [query & bag.keys() for _, bag, _ in windows]
    frequency = Counter(term for match in matches for term in match)
    idf = {t: math.log(1 + (len(windows) - n + 0.5) / (n + 0.5)) for t, n in frequency.items()}
    mean = sum(size for *_, size in windows) / len(windows)
    scored = [
        (sum(idf[t] * bag[t] / (bag[t] + 1.2 * (0.25 + 0.75 * size / mean)) for t in match), span)
        for (span, bag, size), match in zip(windows, matches, strict=False)
    ]
    return [span for _, span in sorted(scored, reverse=True)[:100]]


def following(case: Case) -> list[Span]:
    """The same hits moved down ten lines, to what came next there, as RepoCoder does."""
    return [(path, start + 10, stop + 10) for path, start, stop in bm25(case)]


def tabs(case: Case) -> list[Span]:
    """The four open tabs' 60-line windows with the best Jaccard overlap, after Copilot."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[A-Za-z0-9]+", text))

    query, best = words(case.before_cursor(60)), []
    for path in case.tabs:
        lines = [words(line) for line in case.files[path].split("\n")]
        windows = ((at, set().union(*lines[at : at + 60])) for at in range(0, len(lines), 5))
        best.append(
            max((len(query & w) / len(query | w), (path, at, at + 60)) for at, w in windows)
        )
    return [span for _, span in sorted(best, reverse=True)[:4]]


def definitions(case: Case, skip: Container[str] = ()) -> list[Span]:
    """The signatures of what this file names, the nearest first, after Zed and Continue."""
    homes = defaultdict(list)
    for path, text in case.files.items():
        for d in outline(path, text).definitions:
            homes[d.name].append((path, d.line, d.signature_end + 1))
    uses = outline(case.path, case.files[case.path]).uses
    names = [
        name for row in sorted(uses, key=lambda r: abs(r - case.line)) for _, name in uses[row]
    ]
    names = [name for name in dict.fromkeys(names) if name not in skip and len(homes[name]) <= 2]
    return [span for name in names for span in homes[name]]


def unseen(case: Case) -> list[Span]:
    """The same without the names in sight: a baseline fitted to the `needs` score alone."""
    return definitions(case, set(re.findall(r"\w+", case.around_cursor())))


def mixed(case: Case) -> list[Span]:
    """Eight signatures to each retrieved window, about half the budget each, after Cody."""
    heads = iter(definitions(case))
    turns = zip_longest(*[heads] * 8, bm25(case))
    return [span for turn in turns for span in turn if span]


def pack(case: Case, spans: Iterable[Span], budget: int) -> dict[str, str]:
    """The best spans that fit, as text by path, with no line twice and none that is in sight."""
    sight = set(case.in_sight())
    taken: dict[str, set[int]] = defaultdict(set)
    for path, start, stop in spans:
        lines = case.files[path].split("\n")
        rows = set(range(start, min(stop, len(lines)))) - taken[path]
        rows -= sight if path == case.path else set()
        label = "..." if taken[path] else f"# {path}"
        cost = count_tokens("\n".join([label, *(lines[row] for row in sorted(rows)), ""]))
        if rows and cost <= budget:
            budget -= cost
            taken[path] |= rows
        if budget < 30:
            break
    split = {path: case.files[path].split("\n") for path in taken}
    return {
        path: "\n".join(split[path][row] for row in sorted(rows)) for path, rows in taken.items()
    }


BASELINES: dict[str, dict[str, Callable[[Case], list[Span]]]] = {
    "cursor": {
        "tabs": tabs,
        "bm25": bm25,
        "following": following,
        "definitions": definitions,
        "unseen": unseen,
        "mixed": mixed,
    },
    "query": {"bm25": bm25},
}
