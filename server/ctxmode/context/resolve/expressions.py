"""Reads member accesses, open calls and declarations as text, since the code is half typed."""

import re
from collections.abc import Iterator
from itertools import islice

from ctxmode_index.languages import Language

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
    """The chain that a text ends with. Its last step is being typed, and may be empty."""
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


def declaration_in(line: str, name: str, language: Language) -> list[str] | Chain | None:
    """The types that the line declares a variable to have, or the chain that it assigns to it."""
    line = line[:LONGEST_EXPRESSION]
    if types := (language.declared_types or _declared_types)(line, name):
        return types
    found = re.search(rf"\b{re.escape(name)}\b(?:, \w+)*\)?\s*:?=(?![=>])(.*)", line)
    if found and (value := _LEADING_CHAIN.match(_flattened(found[1]))):
        return tuple(re.split(_ACCESS, value[1]))
    return None


def _declared_types(line: str, name: str) -> list[str]:
    """Reads `name: Type` and `Type name`, where types have capitals."""
    word = rf"\b{re.escape(name)}\b"
    annotated = rf"{word}\??\s*:(?![:=])([^=,;)]{{1,100}})"
    typed = rf"\b([A-Z]\w*(?:<[^;=()]{{0,100}}>)?)(?:\[\])?[\s*&$?]+{word}\s*[=,;:)]"
    found = re.search(annotated, line) or re.search(typed, line)
    # A wrapper such as Option comes before the type that matters.
    return _TYPE_NAME.findall(found[1])[::-1] if found else []


def _chain_at_end(text: str) -> Chain:
    # Matched backwards, since a pattern that is anchored at the end is tried from every start.
    found = _REVERSED_CHAIN.match(text[::-1])
    assert found
    return tuple(re.split(_ACCESS, found[0][::-1]))


def _flattened(text: str) -> str:
    """The text without strings, comments, or any bracket that is closed."""
    text = _NOISE.sub("", text)
    for _ in range(DEEPEST_BRACKETS):
        text, removed = _BRACKETS.subn("", text)
        if not removed:
            break
    return text
