"""Prints how many files of some trees are excluded, and how many lines are redacted.

Usage: python tools/redaction_rate.py [--excluded] [--redacted] [--kept] TREE...
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

from ctxmode_index.policy.builtin import BINARY, reason_by_content, reason_by_name
from ctxmode_index.policy.redaction.scan import redact
from ctxmode_index.text.decoding import decode

SHOWN_LENGTH = 160
# Where to look for misses: a word for a credential or a login, and soon after it a short literal or
# a setting's last word. It shares nothing with the rules that it checks.
SUSPECT = re.compile(
    r"""(?i) (?: pass(?:w|ph|\b) | pwd?\b | secret | token | api.?key | cred | auth(?!or\b) | login
               | bind | connect | identified )
        (?: .{0,60}? [\s=:,(>] (["']) [^\s"']{3,80} \1 | \w* [\s=:]+ [^\s"'(),;]{3,80} ;? $ )""",
    re.VERBOSE,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", nargs="+", type=Path)
    parser.add_argument("--excluded", action="store_true", help="list excluded text files")
    parser.add_argument(
        "--redacted", action="store_true", help="list redacted lines, credentials included"
    )
    parser.add_argument("--kept", action="store_true", help="list kept lines that could be misses")
    arguments = parser.parse_args()
    for tree in arguments.trees:
        measure(tree, arguments)


def measure(tree: Path, listed: argparse.Namespace) -> None:
    excluded: Counter[str] = Counter()
    files = lines = redacted_lines = size = 0
    seconds = 0.0
    for file in sorted(filter(Path.is_file, tree.rglob("*"))):
        path = file.relative_to(tree).as_posix()
        reason = reason_by_name(path)
        text = "" if reason else decode(file.read_bytes())
        if reason := reason or (BINARY if text is None else reason_by_content(text)):
            excluded[reason] += 1
            if listed.excluded and reason != BINARY:
                print(f"{path}: {reason}")
            continue
        started = time.process_time()
        redacted = redact(text)
        seconds += time.process_time() - started
        files += 1
        size += len(text.encode())
        lines += text.count("\n")
        pairs = zip(text.split("\n"), redacted.split("\n"), strict=True)
        for number, (before, after) in enumerate(pairs, start=1):
            redacted_lines += before != after
            if listed.redacted if before != after else listed.kept and SUSPECT.search(before):
                print(f"{path}:{number}: {before.strip()[:SHOWN_LENGTH]}")
    print(
        f"{tree.name}: {redacted_lines:,} of {lines:,} lines redacted in {files:,} files,",
        f"at {size / 1e6 / max(seconds, 1e-9):.0f} MB/s; excluded: {dict(excluded.most_common())}",
    )


if __name__ == "__main__":
    main()
