"""How much of a completion prompt a model's cache can keep when the cursor moves down a line.

    python tools/prefix_share.py REPOSITORY [--cursors 48] [--format fim-qwen] [--budget 4000]

Each cursor is at the start of a line of code in a function, chosen with a fixed seed. The file is
open, and nothing is typed. Shares are of the second prompt's tokens.
"""

import argparse
import random
import re
import subprocess
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, takewhile
from pathlib import Path
from statistics import mean, median
from typing import get_args

from ctxmode.context.tokens import tokenizer_named
from ctxmode.ipc.workspace import Workspace
from ctxmode.protocol.answer import Answer
from ctxmode.protocol.request import CompletionFormat
from ctxmode.service.local import LocalClient
from ctxmode_index.policy.content import ExcludedError, readable_bytes
from ctxmode_index.policy.files import read_file
from ctxmode_index.syntax.parse import outline_of

SEED = 5
PREFIX_MARK = re.compile(r'(<\|?fim_prefix\|?>|,"input_prefix":)')
PARSE_SECONDS = 60
SHORTEST_FUNCTION = 8  # lines
MODES = {
    "working set": {"mode": "scoped", "scope": {"workingSet": True}},
    "with definitions": {"mode": "scoped", "scope": {"workingSet": True, "definitions": True}},
    "full": {"mode": "full"},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("--cursors", type=int, default=48)
    parser.add_argument("--format", choices=get_args(CompletionFormat), default="fim-qwen")
    parser.add_argument("--budget", type=int, default=4000)
    options = parser.parse_args()
    root = options.repository.resolve()
    cursors = list(islice(cursors_in(root), options.cursors))
    if not cursors:
        parser.error(f"{root} has no function of {SHORTEST_FUNCTION} lines")
    common = {"format": options.format, "budget": {"tokens": options.budget}}
    print(f"{len(cursors)} cursors, {options.format}, a budget of {options.budget:,} tokens\n")
    print("| Mode | Tokens | Kept, mean | Kept, median | Same items | Kept if held, mean |")
    print("|---|---|---|---|---|---|")
    with closing(Workspace(root)) as workspace:
        (client := workspace.alone()).call("catchUp")
        for name, mode in MODES.items():
            moves = [move(client, *cursor, mode | common) for cursor in cursors]
            kept = [prefix_share(before.text, after.text) for before, after in moves]
            held = [prefix_share(before.text, holding(before, after)) for before, after in moves]
            print(
                f"| {name} | {mean(after.tokens for _, after in moves):,.0f} | {mean(kept):.0%} "
                f"| {median(kept):.0%} | {mean(item_share(*pair) for pair in moves):.0%} "
                f"| {mean(held):.0%} |"
            )


def cursors_in(root: Path) -> Iterator[tuple[Path, str, int]]:
    """At most one in each file: the file, its text, and a row that has code below it too."""
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True, check=True)
    paths, chance = listing.stdout.decode().split("\0")[:-1], random.Random(SEED)
    for path in chance.sample(paths, len(paths)):
        try:
            text, language, _ = readable_bytes(path, read_file(root, path))
        except (ExcludedError, FileNotFoundError):
            continue
        lines = text.split("\n")
        rows = [
            row
            for symbol in outline_of(text, language, seconds=PARSE_SECONDS).symbols
            if symbol.is_function and symbol.stop - symbol.body >= SHORTEST_FUNCTION
            for row in range(symbol.body, symbol.stop - 1)
            if lines[row].strip() and lines[row + 1].strip()
        ]
        if rows:
            yield root / path, text, chance.choice(rows)


def move(
    client: LocalClient, file: Path, text: str, row: int, params: dict
) -> tuple[Answer, Answer]:
    def at(row: int) -> Answer:
        line = text.split("\n")[row]
        position = {"line": row, "character": len(line) - len(line.lstrip())}
        cursor = {"textDocument": {"uri": file.as_uri()}, "position": position}
        return client.service.submit(client.session, "context/assemble", params | cursor).result()

    client.session.open(file.as_uri(), text, "")
    answers = at(row), at(row + 1)
    client.session.close(file.as_uri())
    return answers


def prefix_share(before: str, after: str) -> float:
    pairs = zip(before, after, strict=False)
    same = "".join(old for old, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    count = tokenizer_named("o200k_base").count
    return count(same) / count(after)


def holding(before: Answer, after: Answer) -> str:
    """The prompt of a client that keeps the earlier context, and renews only the cursor's text."""
    old, new = (PREFIX_MARK.split(answer.text, maxsplit=1) for answer in (before, after))
    return "".join([old[0], *new[1:]])


def item_share(before: Answer, after: Answer) -> float:
    """Of the context, without the cursor's own text: the most that a better order could keep."""
    known = {item.text for item in before.items}
    context = [item for item in after.items if item.source != "cursor"]
    total = sum(item.tokens for item in context)
    return sum(item.tokens for item in context if item.text in known) / total if total else 1


if __name__ == "__main__":
    main()
