"""Reads member accesses, open calls and declarations as text, since the code is half typed."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

LONGEST_EXPRESSION = 1000  # characters
LONGEST_CHAIN = 300
MOST_NAMES = 5000
DEEPEST_BRACKETS = 20

Chain = tuple[str, ...]  # `cart.lines[0].total()` is cart, lines, total

_NOISE = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?://|# ).*(?=\n)""")
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?:::)?(?<=[\w:])<[\w\s,.:&*?']*>")
_OPEN_TAG = re.compile(r"(?<![\w:.<])<([A-Z][\w.]*+)(?=\s(?:[^<>;]|=>)*\Z)")
_ACCESS = r"[?!]*\s*(?:\.|::|->)\s*\$?"
_REVERSED_CHAIN = re.compile(r"\w*(?:\$?\s*(?:\.|::|>-)\s*[?!]*\w+)*")
_LEADING_CHAIN = re.compile(rf"(?:[\s&*!$]|\b(?:new|await|try|mut)\b)*(\w+(?:{_ACCESS}\w+)*)")
_NAME = re.compile(r"[^\W\d]\w+")
_TYPE_NAME = re.compile(r"\b[A-Z]\w*")


def chain_at_end(text: str) -> Chain:
    """Its last step is what is being typed, which may be empty."""
    return _chain_at_end(_flattened(text[-LONGEST_EXPRESSION:]))


def open_calls(text: str) -> Iterator[Chain]:
    """What is called by each bracket or component's tag left open, the innermost first."""
    *callers, _ = _OPEN_TAG.sub(r" \1(", _flattened(text[-LONGEST_EXPRESSION:])).split("(")
    for before in reversed(callers):
        if (chain := _chain_at_end(before.rstrip("!")))[-1]:
            yield chain


def chains_in(text: str) -> Iterator[Chain]:
    """The names in some code, each with what qualifies it."""
    lines = (_NOISE.sub("", f"{line[:LONGEST_EXPRESSION]}\n") for line in text.split("\n"))
    for name in islice((name for line in lines for name in _NAME.finditer(line)), MOST_NAMES):
        line, end = name.string, name.end()
        is_qualified = line.endswith((".", "::", "->"), 0, name.start())
        yield chain_at_end(line[max(0, end - LONGEST_CHAIN) : end]) if is_qualified else (name[0],)


def declaration_in(line: str, name: str, language: str) -> list[str] | Chain | None:
    """The types that the line declares a variable to have, or the chain that it assigns to it."""
    line = line[:LONGEST_EXPRESSION]
    annotated, typed, assigned = _declarations(name, is_go=language == "go")
    if (found := annotated.search(line) or typed.search(line)) and language == "go":
        return [found[1]]
    if found and (types := _TYPE_NAME.findall(found[1])):
        return types[::-1]  # a wrapper such as Option comes before the type that matters
    if (found := assigned.search(line)) and (value := _LEADING_CHAIN.match(_flattened(found[1]))):
        return tuple(re.split(_ACCESS, value[1]))
    return None


def _chain_at_end(text: str) -> Chain:
    # Matched backwards, since a pattern that is anchored at the end is tried from every start.
    found = _REVERSED_CHAIN.match(text[::-1])
    assert found
    return tuple(re.split(_ACCESS, found[0][::-1]))


def _flattened(text: str) -> str:
    """Without strings, comments, or any bracket that is closed."""
    text = _NOISE.sub("", text)
    for _ in range(DEEPEST_BRACKETS):
        text, removed = _BRACKETS.subn("", text)
        if not removed:
            break
    return text


@lru_cache(maxsize=64)
def _declarations(name: str, *, is_go: bool) -> tuple[re.Pattern[str], ...]:
    word = rf"\b{re.escape(name)}\b"
    if is_go:
        annotated = typed = rf"{word}(?:, \w+)* +[*\[\]]*(?:\w+\.)?(\w+) *(?:[,)=`\[]|$)"
    else:
        annotated = rf"{word}\??\s*:(?![:=])([^=,;)]{{1,100}})"
        typed = rf"\b([A-Z]\w*(?:<[^;=()]{{0,100}}>)?)(?:\[\])?[\s*&$?]+{word}\s*[=,;:)]"
    assigned = rf"{word}(?:, \w+)*\)?\s*:?=(?![=>])(.*)"
    return tuple(map(re.compile, (annotated, typed, assigned)))
