"""Makes a notebook's cell part of a script: prose and magics become comments, line for line."""

import re
from collections.abc import Iterator

from ctxmode_index.document import indent_of
from ctxmode_index.languages import Language

_PASTED_DATA = re.compile(r"(?<=;base64,)[\w+/=]{100,}")
# After any other cell magic, the cell is in some other language.
_FOREIGN_CELL = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug|px|python\d?|pyspark)\b)\w")
_MAGIC = re.compile(r"\s*+(?:%%?[A-Za-z]|[\w, ]++=\s*+[%!]|!(?!=)|\?|[\w.*]++\?\??\s*$)")
# Elsewhere `!` and `?` begin expressions.
_PERCENT_MAGIC = re.compile(r"\s*+%%?[A-Za-z]")
_PYTHON_QUOTES = re.compile(r"""\"\"\"|'''|"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|\#.*""")


def script_lines(lines: list[str], language: Language, *, is_code: bool) -> list[str]:
    if not is_code:
        lines = [_PASTED_DATA.sub("…", line) for line in lines]
    if not language.is_code:
        return lines
    mark = language.notation.line_comment
    if not is_code or _FOREIGN_CELL.match("\n".join(lines)):
        return [line and f"{mark} {line}" for line in lines]
    return [
        f"{line[: indent_of(line)]}{mark} {line.lstrip()}" if is_magic else line
        for line, is_magic in zip(lines, _magics(lines, language), strict=True)
    ]


def _magics(lines: list[str], language: Language) -> Iterator[bool]:
    pattern = _MAGIC if language.notation.has_magics else _PERCENT_MAGIC
    quote, goes_on = "", False
    for line in lines:
        is_magic = goes_on or bool(not quote and pattern.match(line))
        goes_on = is_magic and line.endswith("\\")
        if not is_magic:
            quote = _quote_left_open(line, quote)
        yield is_magic


def _quote_left_open(line: str, quote: str) -> str:
    """The triple quote that is open at the line's end, given the one that was at its start."""
    at = 0
    while True:
        if quote:
            if (at := line.find(quote, at)) < 0:
                return quote
            at += len(quote)
        if not (token := _PYTHON_QUOTES.search(line, at)):
            return ""
        at, quote = token.end(), token[0] if token[0] in ('"""', "'''") else ""
