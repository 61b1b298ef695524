"""How much of what the programmer needed stands in a context, given as text by path."""

import re

from tools.judge.cases import Case, Need


def _squeeze(text: str) -> str:
    return "".join(text.split())


def phrases(text: str) -> set[tuple[str, ...]]:
    tokens = re.findall(r"\w+|[^\w\s]", text)
    return set(zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False))


def _triples(text: str) -> set[tuple[str, ...]]:
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    return set(zip(lines, lines[1:], lines[2:], strict=False))


def _found(needs: list[Need], context: dict[str, str]) -> float | None:
    """The share of the needs that stand whole in the context, under their own path."""
    found = [_squeeze(n.text).rstrip("{:") in _squeeze(context.get(n.path, "")) for n in needs]
    return sum(found) / len(found) if found else None


def score(case: Case, context: dict[str, str]) -> dict[str, float]:
    """Each score that applies to the case."""
    needs = _found(case.needs, context)
    scores = {
        "needs": needs,
        "needs_unedited": None if case.edits or case.query else needs,
        "named": _found(case.named, context),
        "phrases": _phrases_shown(case, context),
    }
    return {name: value for name, value in scores.items() if value is not None}


def _phrases_shown(case: Case, context: dict[str, str]) -> float | None:
    """The share of the hidden four-token phrases, of those not in sight, that the context shows.

    Only runs of three real lines count: a model learns little from confetti.
    """
    wanted = (
        phrases(case.typed + case.hidden) - phrases(case.around_cursor()) if case.hidden else None
    )
    if not wanted:
        return None
    shown: set[tuple[str, ...]] = set()
    for path, text in context.items():
        for run in _triples(text) & _triples(case.files.get(path, "")):
            shown |= phrases("\n".join(run))
    return len(wanted & shown) / len(wanted)
