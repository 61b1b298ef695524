"""Tells whether the calls that suited a function's old signature still suit its new one."""

import re
from typing import NamedTuple

from ctxmode_index.document import Document
from ctxmode_index.syntax.outline import Symbol

_TOKEN = re.compile(r"""\w+|"[^"]*"|'[^']*'|[-=]>|\.\.\.|\S""")
_OPENERS, _CLOSERS = frozenset("([{<"), frozenset(")]}>")
_OPTIONAL = frozenset({"=", "...", "?"})
_REACH = {"public": 2, "pub": 2, "export": 2, "crate": -1, "protected": -1, "private": -2}
_HARMLESS = frozenset({"final", "inline", "override", "virtual", "synchronized", "(", ")"})


class Signature(NamedTuple):
    """A function's signature as tokens, whatever its layout."""

    around: tuple[str, ...]  # its modifiers, name and result
    parameters: tuple[tuple[str, ...], ...]

    @property
    def words(self) -> set[str]:
        tokens = (*self.around, *(token for each in self.parameters for token in each))
        return set(filter(str.isidentifier, tokens))

    def suits_calls_of(self, old: "Signature") -> bool:
        count = len(old.parameters)
        is_optional = (
            each[0] == "*" or not _OPTIONAL.isdisjoint(each) for each in self.parameters[count:]
        )
        return (
            self.parameters[:count] == old.parameters
            and all(is_optional)
            and self._result_and_kind == old._result_and_kind
            and self._reach >= old._reach
        )

    @property
    def _result_and_kind(self) -> list[str]:
        return [each for each in self.around if each not in _REACH and each not in _HARMLESS]

    @property
    def _reach(self) -> int:
        return sum(_REACH.get(token, 0) for token in self.around)


def signature_of(document: Document, function: Symbol) -> Signature:
    comment = document.language.notation.line_comment
    lines = document.lines[function.head : function.body]
    tokens = _TOKEN.findall(" ".join(line.partition(f" {comment} ")[0] for line in lines))
    name = tokens.index(function.name) if function.name in tokens else 0
    if "(" not in tokens[name:]:
        return Signature(tuple(tokens), ())
    start, depth, parameters = tokens.index("(", name), 0, [list[str]()]
    for stop in range(start + 1, len(tokens) + 1):
        token = tokens[stop] if stop < len(tokens) else ")"
        depth += (token in _OPENERS) - (token in _CLOSERS)
        if depth < 0:
            break
        if token == "," and not depth:
            parameters.append([])
        else:
            parameters[-1].append(token)
    # A short function has its body on the same line.
    result = tokens[stop + 1 :]
    result = result[: next((at for at, t in enumerate(result) if t in ("{", "=>", "=")), None)]
    if document.language.name == "python":  # where no annotation can break a call
        result, parameters = [], list(map(_unannotated, parameters))
    return Signature((*tokens[:start], *result), tuple(tuple(p) for p in parameters if p))


def _unannotated(parameter: list[str]) -> list[str]:
    stop = next((at for at, token in enumerate(parameter) if token in (":", "=")), None)
    return parameter[:stop] + ["="] * ("=" in parameter)
