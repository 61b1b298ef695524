# /// script
# requires-python = ">=3.11"
# dependencies = ["opencc==1.4.2"]
# ///
"""Writes the list of traditional characters, each with its simplified form."""

import textwrap
from pathlib import Path

from opencc import OpenCC

OUTPUT = Path(__file__).parents[2] / "indexer/ctxmode_index/data/traditional.txt"
HEADING = "# Each traditional character, then its simplified form. From OpenCC: see NOTICE.md."


def main() -> None:
    simplify = OpenCC("tw2s").convert
    # Big5 has the traditional characters in common use, and GB 2312 the simplified ones.
    characters = [
        each for each in map(chr, range(0x4E00, 0xA000)) if each.encode("cp950", "ignore")
    ]
    changed = {each: simplify(each) for each in characters if simplify(each) != each}
    simplified = {each for each in changed.values() if each.encode("gb2312", "ignore")}
    pairs = [
        old + new for old, new in changed.items() if new in simplified and old not in simplified
    ]
    lines = [HEADING, *textwrap.wrap("".join(pairs), 48), ""]
    OUTPUT.write_text("\n".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
