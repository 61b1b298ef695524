"""Replays the examples in the manual. UPDATE_GOLDEN=1 rewrites their answers."""

import json
import os
import re
from pathlib import Path

import pytest

from support.editor import ResponseError

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = re.compile(r"(```jsonc\n// --> (\S+)\n(.*?)// <--\n)(.*?)(?<=\n)```", re.DOTALL)
ROOT = "file:///project"


@pytest.mark.parametrize("page", ["protocol.md", "conversations.md"])
def test_the_examples_are_what_the_server_answers(shop, start, page):
    shop.replace("shop/tax.py", "standard", "usual", modified=1772366400)
    editor = start(shop.root)

    def replay(example):
        try:
            answer = editor.request(
                example[2], json.loads(example[3].replace(ROOT, shop.root.as_uri()))
            )
        except ResponseError as error:
            answer = {"code": error.code, "message": str(error)}
        return f"{example[1]}{compact(answer).replace(shop.root.as_uri(), ROOT)}\n```"

    written = (DOCS / page).read_text("utf-8")
    replayed, examples = EXAMPLE.subn(replay, written)
    if os.environ.get("UPDATE_GOLDEN"):
        (DOCS / page).write_text(written := replayed, "utf-8", newline="\n")
    assert examples >= 3
    assert replayed == written


def compact(value, indent=""):
    """JSON in which whatever fits on a line stays on one."""
    flat = json.dumps(value, ensure_ascii=False)
    if len(indent + flat) <= 90 or not isinstance(value, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + compact(v, inner) for v in value) + f"\n{indent}]"
    fields = (f'{inner}"{key}": {compact(v, inner)}' for key, v in value.items())
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
