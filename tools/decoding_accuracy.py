"""Compares the product's decoding with one plain call of each library that could do it.

The code is a tree's own, and the comments put into it are lines of the tree's translations.

Usage: python tools/decoding_accuracy.py DJANGO_SOURCE
"""

import random
import re
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from ctxmode_index.text.decoding import decode, plain

LIBRARIES = ["chardet", "cchardet", "charset_normalizer"]  # those that are installed are tried
SAMPLES = 50  # for each language
LANGUAGES = {
    "cp1252": "de es fr pt",
    "cp1250": "cs pl",
    "cp1251": "ru uk",
    "cp1253": "el",
    "cp1254": "tr",
    "gbk": "zh_Hans",
    "big5": "zh_Hant",
    "shift_jis": "ja",
    "euc_kr": "ko",
}
BINARY_SUFFIXES = {".mo", ".png", ".gif", ".jpg", ".gz", ".zip", ".shp", ".tif", ".mmdb"}
ESCAPE_CODES = ["\x1b[31mred\x1b[0m", "\x1b(B\x1b[m", "\a", "_\bx", "\x01\x1b[0m\x02", "~{ab~}"]

Reader = Callable[[bytes], str | None]
Case = tuple[bytes, str | None]  # a file, and its text unless it is binary


def main() -> None:
    tree = Path(sys.argv[1])
    readers = {"ctxmode": decode} | {name: reader(name) for name in LIBRARIES if find_spec(name)}
    print("| Files | Count |", " | ".join(readers), "|")
    for name, cases in groups(tree):
        cells = []
        for read in readers.values():
            started = time.process_time()
            misread = sum(read(content) != text for content, text in cases)
            cells.append(f"{misread} ({time.process_time() - started:.2f} s)")
        print(f"| {name} | {len(cases):,} |", " | ".join(cells), "|", flush=True)


def reader(library: str) -> Reader:
    detect = import_module(library).detect

    def read(content: bytes) -> str | None:
        try:
            text = content.decode(detect(content)["encoding"] or "none", errors="replace")
        except LookupError:
            return None
        return None if "\0" in text else plain(text)

    return read


def groups(tree: Path) -> Iterator[tuple[str, list[Case]]]:
    chance = random.Random(0)
    files = sorted(path for path in tree.rglob("*.*") if path.is_file())
    written = [path for path in files if path.suffix in (".py", ".js", ".html", ".txt", ".po")]
    texts = [plain(path.read_text("utf-8", "replace")) for path in written if path.stat().st_size]
    code = [text for text in texts if text.isascii() and "def " in text and len(text) < 30_000]

    def saved(comments: list[str], encoding: str, count: int = 1) -> list[Case]:
        fitting = [
            each for each in comments if each.encode(encoding, "ignore").decode(encoding) == each
        ]
        cases: list[Case] = []
        for source in chance.sample(code, SAMPLES):
            lines = source.split("\n")
            for comment in chance.choices(fitting, k=count):
                lines.insert(chance.randrange(len(lines)), f"# {comment}")
            cases.append(("\n".join(lines).encode(encoding), "\n".join(lines)))
        return cases

    yield "The tree's own text", [(text.encode(), text) for text in texts if "\0" not in text]
    yield "UTF-8, one character", [c for one in "é©°—’→я中😀\xa0" for c in saved([one], "utf-8")]
    yield "Escape codes in code", [c for one in ESCAPE_CODES for c in saved([one], "ascii")]
    yield "Escape codes, a short file", [(f"{c}\n".encode(), f"{c}\n") for c in ESCAPE_CODES]
    for name, marked in [("with", "utf-16 utf-32"), ("without", "utf-16-le utf-16-be utf-32-le")]:
        cases = [case for each in marked.split() for case in saved(["Größe", "计算"], each)]
        yield f"UTF-16 and UTF-32, {name} a mark", cases
    for encoding, languages in LANGUAGES.items():
        comments = [translations(tree, language) for language in languages.split()]
        yield encoding, [c for some in comments for n in (1, 2) for c in saved(some, encoding, n)]
    binaries = [path.read_bytes() for path in files if path.suffix in BINARY_SUFFIXES]
    yield "Binary", [(content, None) for content in binaries if b"\0" in content]


def translations(tree: Path, language: str) -> list[str]:
    catalogue = tree / f"django/conf/locale/{language}/LC_MESSAGES/django.po"
    lines = re.findall(r'^(?:msgstr )?"(.{12,})"$', catalogue.read_text("utf-8"), re.MULTILINE)
    return [line for line in lines if not line.isascii()]


if __name__ == "__main__":
    main()
