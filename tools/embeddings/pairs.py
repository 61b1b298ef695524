"""Mines pairs of a description and the code that it describes, from docstrings and comments."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

LONGEST_FILE = 600_000  # characters; longer files are generated
MOST_CODE_LINES = 40
FEWEST_WORDS, MOST_WORDS = 3, 30

_SOURCE = re.compile(r"\.(py|[cm]?js|tsx?|java|kt|go|rs|h|cpp|swift)$")
_BORROWED_OR_TEST = re.compile(r"(^|/)(_?vendor(ed)?|_?extern(al)?|node_modules|static|tests?)/")
_COMMENT = re.compile(
    r"^(?P<indent>[ \t]*)(?P<comment>/\*\*(?s:.*?)\*/[ \t]*\n|(?:[ \t]*(?:# |//).*\n)+)", re.M
)
_COMMENT_MARKS = re.compile(r"^[ \t]*(/\*\*|\*(?!/)|//[/!]?|#)|\*/", re.M)
_COMMENT_LINE = re.compile(r"\s*(# |//|/\*|\*[ /]|\*$)")
_SUMMARY_END = re.compile(r"\.\s|\n\s*\n|\n\s*[@:]")
_MARKUP = re.compile(r"https?://\S+|:\w+:(?=`)|\{?@\w+|</?\w+>")
_NOT_A_DESCRIPTION = re.compile(r"copyright|licen[sc]e|todo|fixme|noqa|lint|type:|[=;{]", re.I)


class Pair(NamedTuple):
    description: str
    code: str
    is_documentation: bool  # of a definition, rather than a remark on some statements


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path)) and not _BORROWED_OR_TEST.search(path)


def mine(files: Iterable[tuple[str, str]]) -> list[Pair]:
    """No description or code is given twice, since a copy would count as a wrong answer."""
    by_description: dict[str, Pair] = {}
    for path, text in files:
        if len(text) > LONGEST_FILE:
            continue
        text = text.replace("\r\n", "\n")
        is_python = path.endswith(".py")
        for pair in (*(_docstrings(text) if is_python else ()), *_comments(text, is_python)):
            summary = _summary(pair.description)
            if summary and pair.code:
                by_description.setdefault(summary.lower(), pair._replace(description=summary))
    return list({pair.code: pair for pair in by_description.values()}.values())


def _docstrings(text: str) -> Iterator[Pair]:
    try:
        with warnings.catch_warnings(action="ignore"):
            pending = list(ast.parse(text).body)
    except (SyntaxError, ValueError):
        return
    lines = text.split("\n")
    for node in pending:
        if isinstance(node, ast.ClassDef):
            pending += node.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            if not (description := ast.get_docstring(node)):
                continue
            signature = lines[node.lineno - 1 : node.body[0].lineno - 1]
            body = lines[node.body[0].end_lineno : node.end_lineno]
            yield Pair(description, _without_comments(signature + body), is_documentation=True)


def _comments(text: str, is_python: bool) -> Iterator[Pair]:
    for match in _COMMENT.finditer(text):
        comment, depth = match["comment"], len(match["indent"])
        following = text[match.end() : match.end() + 100 * MOST_CODE_LINES].split("\n")
        yield Pair(
            _COMMENT_MARKS.sub("", comment),
            _without_comments(_paragraph(following, depth)),
            is_documentation=not is_python and (depth == 0 or comment.startswith(("/**", "///"))),
        )


def _paragraph(lines: list[str], depth: int) -> Iterator[str]:
    """The lines up to a dedent, or to a gap or comment at the depth where they began."""
    after_gap = False
    for line in lines:
        if line.strip():
            indent = len(line) - len(line.lstrip())
            if indent < depth or (indent == depth and (after_gap or _COMMENT_LINE.match(line))):
                return
            yield line
        after_gap = not line.strip()


def _without_comments(lines: Iterable[str]) -> str:
    code = [line.strip() for line in lines if line.strip() and not _COMMENT_LINE.match(line)]
    return "\n".join(code[:MOST_CODE_LINES])


def _summary(description: str) -> str | None:
    sentence = _SUMMARY_END.split(description.strip(), maxsplit=1)[0]
    words = _MARKUP.sub(" ", sentence).split()
    summary = " ".join(words)
    is_prose = FEWEST_WORDS <= len(words) <= MOST_WORDS and not _NOT_A_DESCRIPTION.search(summary)
    return summary if is_prose else None
