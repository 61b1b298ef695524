"""Reads an item as a client would."""

import re


def rows_of(item, lines):
    """The rows that its line numbers claim, which must be where the file has those lines."""
    rows, row = [], item["range"]["start"]["line"]
    for line in item["text"].removesuffix("\n…").split("\n"):
        if gap := re.fullmatch(r"… (\d+):", line):
            row = int(gap[1]) - 1
        else:
            assert lines[row] == line
            rows.append(row)
            row += 1
    assert row == item["range"]["end"]["line"]
    return rows
