"""Prints which rules of Kingfisher's catalogue the redaction covers.

The catalogue is Betterleaks' rules, which succeed gitleaks', and some of Veles'. Synthetic
credentials are drawn from each rule's own pattern. Only the rules are read: nothing is scanned by
Kingfisher, or validated.

Usage: python tools/redaction_recall.py
"""

import random
import re
import string
from collections.abc import Iterable, Iterator
from re import _parser
from typing import Any, NamedTuple

from kingfisher_sdk import Rules

from ctxmode_index.policy.redaction.scan import redact

SAMPLES = 20
SHOWN_LENGTH = 12  # a credential leaks if so many of its characters in a row are left
MOST_EXTRA_REPEATS = 30

# Most rules without a prefix are a vendor's name, this link, and the credential.
_LINK = re.compile(r"\(\?:\[ \\t\\w.-\]\{0,\d+\}\)(.*?)\{0,5\}")
_LINKS = [' = "', '_api_key: "', "_TOKEN="]
_GAP = re.compile(r"(?:\(\?:\.\|\[\\n\\r\]\)|\[\\s\\S\]|\.)\{0,\d+\}\??")
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " "
_CLASSES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_SPACE": " "}
_CLASSES["CATEGORY_WORD"] = string.ascii_letters + string.digits + "_"
_CLASSES["CATEGORY_NOT_SPACE"] = _ALPHABET.strip()


class Score(NamedTuple):
    samples: int
    leaks: list[str]


def main() -> None:
    found = scores()
    for rule, score in found.items():
        if score.leaks:
            print(f"{rule}: {len(score.leaks)} of {score.samples} leak: {score.leaks[0][:100]!r}")
    tried = [score for score in found.values() if score.samples]
    samples = sum(score.samples for score in tried)
    print(
        f"{len(found)} rules, {len(tried)} with samples,",
        f"{sum(not score.leaks for score in tried)} with no leak;",
        f"{samples - sum(len(score.leaks) for score in tried):,} of {samples:,} samples redacted",
    )


def scores() -> dict[str, Score]:
    """By rule. Those that only find a host or a user's name for another rule are left out."""
    rules = Rules(confidence="low", cache=False)
    found = {}
    for name in (each["id"] for each in rules.metadata() if each["visible"]):
        samples = list(samples_of(rules.detail(name)["detection_regex"]))
        leaks = [text for text, secret in samples if _is_left(secret, redact(text))]
        found[name.removeprefix("betterleaks.")] = Score(len(samples), leaks)
    return found


def samples_of(pattern: str) -> Iterator[tuple[str, str]]:
    """Texts that match a pattern in Go's syntax, each with its credential."""
    chance = random.Random(pattern)
    pattern = pattern.replace(r"[\w.-]{0,50}?", "").replace("[:alnum:]", "A-Za-z0-9")
    pattern = re.sub(r"(?<!^)\(\?i\)", "", pattern).replace(r"\z", "$").replace("(?<", "(?P<")
    for number in range(SAMPLES):
        link = _LINKS[number % len(_LINKS)]
        linked = _LINK.sub(lambda old, new=link: new + ")" * old[1].count("})"), pattern)
        *names, last = _GAP.split(linked)
        linked = "_".join(names) + ' = "' * bool(names) + last
        text = _draw(_parser.parse(linked), chance)
        if match := re.search(linked, text):
            named = match.groupdict()
            longest = max(filter(None, match.groups()), key=len, default=match[0])
            yield text, named.get("password") or named.get("TOKEN") or longest


def _draw(nodes: Iterable[tuple[Any, Any]], chance: random.Random) -> str:
    text = ""
    for kind, value in nodes:
        match str(kind):
            case "LITERAL":
                text += chr(value)
            case "ANY":
                text += "."
            case "NOT_LITERAL":
                text += chance.choice(string.ascii_letters + string.digits)
            case "IN":
                text += chance.choice(_members(value))
            case "BRANCH":
                text += _draw(chance.choice(value[1]), chance)
            case "SUBPATTERN":
                text += _draw(value[-1], chance)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = value
                count = chance.randint(least, min(most, least + MOST_EXTRA_REPEATS))
                drawn = "".join(_draw(body, chance) for _ in range(count))
                text += drawn if drawn.strip(" ._-") else drawn[:least]  # no run of separators
    return text


def _members(items: list[tuple[Any, Any]]) -> list[str]:
    members: set[str] = set()
    for kind, value in items:
        match str(kind):
            case "LITERAL":
                members.add(chr(value))
            case "RANGE":
                members.update(map(chr, range(value[0], value[1] + 1)))
            case "CATEGORY":
                members.update(_CLASSES[str(value)])
    is_negated = str(items[0][0]) == "NEGATE"
    return [each for each in _ALPHABET if (each in members) != is_negated] or sorted(members)


def _is_left(secret: str, redacted: str) -> bool:
    """A URL or a cookie is reported whole, and only its password or its last part is secret."""
    if whole := re.search(r"://[^:@]*:([^@]+)@|(?:://|^_|^hooks).*[/=]([^/=]{12,})", secret):
        secret = whole[1] or whole[2]
    length = min(SHOWN_LENGTH, len(secret))
    return any(secret[at : at + length] in redacted for at in range(len(secret) - length + 1))


if __name__ == "__main__":
    main()
