"""A buffer against a reference model: one plain string, walked a character at a time."""

import random
import re

import msgspec
import pytest

from ctxmode.protocol.request import Position, Range
from ctxmode.session.buffer import Buffer
from ctxmode_index.changes.draft import Draft
from support.proofs import seeds

WIDTHS = {
    "utf-8": lambda character: len(character.encode()),
    "utf-16": lambda character: 1 + (ord(character) > 0xFFFF),
    "utf-32": lambda character: 1,
}
PIECES = [*"ab \t\n\r\f\v\x1c\x85\u2028\u2029é\u0301猫😀𝒳", "\r\n"]


def offset_of(text, position, encoding):
    """Past a line's or the text's end is that end, and inside a character is before it."""
    offset = line = units = 0
    while offset < len(text) and line < position.line:
        line += text[offset] in "\r\n"
        offset += 2 if text.startswith("\r\n", offset) else 1
    while offset < len(text) and text[offset] not in "\r\n":
        units += WIDTHS[encoding](text[offset])
        if units > position.character:
            break
        offset += 1
    return offset


def applied(text, where, new, encoding):
    if not where:
        return new
    start, end = sorted(offset_of(text, at, encoding) for at in (where.start, where.end))
    return text[:start] + new + text[end:]


def some_text(rng, longest):
    return "".join(rng.choices(PIECES, k=rng.randint(0, longest)))


def some_change(rng, text):
    def position(line):
        return Position(line, 2**31 - 1 if rng.random() < 0.05 else rng.randint(0, 14))

    line = rng.randint(0, text.count("\n") + text.count("\r") + 1)
    where = Range(position(line), position(max(0, line + rng.choice([0, 0, 0, 1, 2, -1]))))
    return (None, some_text(rng, 40)) if rng.random() < 0.05 else (where, some_text(rng, 6))


@pytest.mark.parametrize("encoding", WIDTHS)
def test_a_buffer_matches_the_model(encoding):
    for seed in seeds("CTXMODE_EDITS", 10_000, each=20):
        rng = random.Random(seed)
        buffer = Buffer.opened("untitled:one", None, text := some_text(rng, 40), "")
        for _ in range(20):
            change = some_change(rng, text)
            buffer = buffer.edited(*change, encoding)
            text = applied(text, *change, encoding)
            assert buffer.draft.text == text, seed
            assert buffer.draft.lines == Draft.opened(text).lines, seed
            assert len(buffer.draft.typed) == len(buffer.draft.lines), seed


@pytest.mark.parametrize("encoding", WIDTHS)
def test_the_server_matches_the_model(repo, start, encoding):
    editor = start(repo.root, capabilities={"general": {"positionEncodings": [encoding]}})
    assert editor.capabilities["positionEncoding"] == encoding
    rng, document = random.Random(0), editor.document("notes.txt")
    editor.open("notes.txt", text := some_text(rng, 40))
    for version in range(2, 100):
        changes = []
        for _ in range(rng.randint(1, 4)):
            where, new = some_change(rng, text)
            changes.append({"text": new} | ({"range": msgspec.to_builtins(where)} if where else {}))
            text = applied(text, where, new, encoding)
        # Blank lines at either end of an item are left out, so the text is shown between marks.
        first, last = (Range(*[Position(line, 0)] * 2) for line in (0, 10_000))
        for where, mark in ((first, "<"), (last, ">")):
            changes.append({"text": mark, "range": msgspec.to_builtins(where)})
            text = applied(text, where, mark, encoding)
        event = {"textDocument": document | {"version": version}, "contentChanges": changes}
        editor.notify("textDocument/didChange", event)
        everything = editor.selecting("notes.txt", (0, 0), (10_000, 0))
        [item] = editor.assemble_now("reset", **everything)["items"]
        lines = re.split(r"\r\n|\r|\n", text)
        assert item["range"]["end"]["line"] == len(lines)
        shown = re.sub("….*", "", item["text"]).split("\n")  # it stands for a run of blank lines
        assert list(filter(str.strip, shown)) == list(filter(str.strip, lines))
