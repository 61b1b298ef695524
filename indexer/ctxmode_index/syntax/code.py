"""Blanks a text's comments and strings without a parser. What is left keeps its place."""

import re
from functools import cache

from ctxmode_index.languages import Language
from ctxmode_index.languages.quoting import Quoted

DEEPEST_STRING = 3  # in the code in a string in the code in a string


def code_of(text: str, language: Language, depth: int = DEEPEST_STRING) -> str:
    """A string leaves a `0` at its end, so that what follows it still has an operand."""
    tokens, inner_code = _patterns(language)

    def blanked(token: re.Match[str]) -> str:
        whole, kind = token[0], token.lastgroup or ""
        blank = _blank(whole)
        if kind == "comment":
            return blank
        pieces, reached = list[str](), 0
        for found in inner_code[kind].finditer(whole) if depth and kind in inner_code else ():
            if code := (found["code"] or "").lstrip("$#\\"):
                pieces += (
                    blank[reached : found.end() - len(code)],
                    code_of(code, language, depth - 1),
                )
                reached = found.end()
        return "".join(pieces) + blank[reached:-1] + blank[reached:][-1:].replace(" ", "0")

    return tokens.sub(blanked, text)


def _blank(text: str) -> str:
    return "\n".join([" " * len(line) for line in text.split("\n")])


@cache
def _patterns(language: Language) -> tuple[re.Pattern[str], dict[str, re.Pattern[str]]]:
    """One that matches any comment or string, and those for the code in each kind of string."""
    notation = language.notation
    comments = [rf"(?<![$\\]){re.escape(notation.line_comment)}[^\n]*+"]
    if notation.block_comment:
        comments.insert(0, r"{}.*?(?:{}|\Z)".format(*map(re.escape, notation.block_comment)))
    strings = [
        *language.quoted,
        *(Quoted(rf"{q}(?:[^\\{q[0]}]++|\\.|(?!{q}).)*+{q}") for q in notation.long_quotes),
        *(Quoted(rf"{q}(?:[^{q}\\\n]++|\\.)*+{q}") for q in "\"'"),
    ]
    kinds = {f"string{number}": each for number, each in enumerate(strings)}
    choices = [f"(?P<{kind}>{each.pattern})" for kind, each in kinds.items()]
    choices.insert(len(language.quoted), f"(?P<comment>{'|'.join(comments)})")
    return re.compile(rf"(?s)(?=[^\w\s(),.;])(?:{'|'.join(choices)})"), {
        kind: re.compile(rf"(?s)(?P<code>{each.code})|\\.")
        for kind, each in kinds.items()
        if each.code
    }
