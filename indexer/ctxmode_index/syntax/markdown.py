"""Finds the sections of a Markdown text."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ctxmode_index.syntax.outline import MAX_NAME_LENGTH, NONE, Symbol

_ATX_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}+(?!.*`)|~{3,})")
# A list item, quotation, table, tag or indented code: dashes under these are only a rule.
_NOT_A_PARAGRAPH = re.compile(r" {4}|\t| *(?:[-*+] |\d+[.)] |[>|<])")
_FRONT_MATTER_MARKS = ("---", "+++")


def sections_of(lines: list[str]) -> list[Symbol]:
    """A symbol for each heading, which reaches to the next heading of its level or above."""
    end = len(lines) if lines[-1] else len(lines) - 1
    sections: list[Symbol] = []
    enclosing: list[tuple[int, int]] = []  # each one's level and index
    for level, title, head, body in _headings(lines):
        while enclosing and enclosing[-1][0] >= level:
            _, index = enclosing.pop()
            sections[index] = replace(sections[index], stop=head)
        name = title[:MAX_NAME_LENGTH]
        parent = enclosing[-1][1] if enclosing else NONE
        path = f"{sections[parent].qualified_name}.{name}" if enclosing else name
        enclosing.append((level, len(sections)))
        sections.append(Symbol(name, path, "heading", parent, head, head, body, end, NONE))
    return sections


def _headings(lines: list[str]) -> Iterator[tuple[int, str, int, int]]:
    """Each heading's level, title, first row and stop."""
    fence = ""
    paragraph = first = _front_matter_stop(lines)
    for row, line in enumerate(lines[first:], first):
        if fence:
            if line.lstrip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif heading := _ATX_HEADING.match(line):
            title = heading[2].rstrip()
            words, _, closing = title.rpartition(" ")
            is_closed = words and not closing.strip("#")
            yield len(heading[1]), words.rstrip() if is_closed else title, row, row + 1
        elif underline := _UNDERLINE.match(line):
            above = lines[paragraph:row]
            if above and not any(map(_NOT_A_PARAGRAPH.match, above)):
                level = 1 if underline[1][0] == "=" else 2
                yield level, " ".join(map(str.strip, above)), paragraph, row + 1
        elif line.strip():
            continue
        paragraph = row + 1


def _front_matter_stop(lines: list[str]) -> int:
    mark = lines[0].rstrip()
    if mark not in _FRONT_MATTER_MARKS:
        return 0
    return next((row + 1 for row in range(1, len(lines)) if lines[row].rstrip() == mark), 0)
