"""What a project or a folder says of itself: its README's gist, its package doc, its programs."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from posixpath import join, normpath
from typing import Any

from ctxmode.context.lookup.survey import Node
from ctxmode_index.document import Document
from ctxmode_index.search import Searcher, name_term

LINES_READ = 120
FEWEST_WORDS = 3
ENOUGH_GIST = 80  # characters
MOST_GO_FILES = 3

_PACKAGE_DOCS = "__init__.py", "doc.go", "lib.rs", "mod.rs", "package-info.java", "init.lua"
_README = re.compile(r"(?i)readme(?:\.(?:md|markdown|mdx|rst|txt|adoc|rdoc|org))?")
_PROGRAM = re.compile(r"(?:__main__|main|manage|cli|Main|Program)\.\w+")
_NO_PROSE = re.compile(r"(?s)<!--.*?-->|```.*?(?:```|\Z)|\A---\n.*?\n---|<h\d.*?</h\d>")
_MARKUP = re.compile(r"!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])?|<[^>]*>|\*\*|``|&\w+;")
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^)]*\)|\[[^\]]*\])?")
_NO_SENTENCE = re.compile(r"\s*(?:#|\||\.\. |:\w|\[[^\]]*\]:|[=~^*-]{3,}|\[!|[-*] )")
_LEGAL = re.compile(r"(?i)copyright|licen[sc]e|sponsor")
_DOC = re.compile(
    r'(?ms)\A(?:#[^\n]*\n|\s)*+r?"""(.*?)"""|((?:^//![^\n]*\n)+)|(^// Package .*?)^package '
    r"|/\*\s*(Package .*?)\*/|/\*\*(.*?)\*/\s*(?:@[^\n]*\s*)*package |\A((?:--[^\n]*\n)+)"
)
_COMMENT_MARK = re.compile(r"(?m)^\s*(?://!?|\*|--+) ?")
_SENTENCE_END = re.compile(
    r"(?<=[^.\s]{2}[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|(?<=[\u3002\uff01\uff1f])"
)


def self_description(searcher: Searcher, node: Node) -> tuple[int, list[str]] | None:
    """The first sentences of a folder's README, package doc or manifest, after that file."""
    readmes = sorted(filter(_README.fullmatch, node.files), key=len)
    go_files = [name for name in node.files if name.endswith(".go") and "_test" not in name]
    go_files.sort(key=lambda name: name != f"{node.label.rpartition('/')[2]}.go")
    readers: list[tuple[str, Callable[[Document], list[str]]]] = [
        *((name, _gist) for name in readmes[:1]),
        *((name, _package_doc) for name in (*_PACKAGE_DOCS, *go_files[:MOST_GO_FILES])),
        *((name, _description) for name in ("package.json", "Cargo.toml", "pyproject.toml")),
    ]
    for name, read in readers:
        file = node.files.get(name)
        if file is not None and (sentences := searcher.document(file).derived(read)):
            return file, sentences
    return None


def entry_points(searcher: Searcher, node: Node) -> Iterator[tuple[str, str]]:
    """The programs and libraries that start in this very folder, each as a name and a target."""
    for name, file in node.files.items():
        path = join(node.label, name)
        if name == "pyproject.toml":
            scripts = _table(_settings(searcher.document(file)), "project", "scripts")
            yield from ((key, str(value).replace(":", ".")) for key, value in scripts.items())
        elif name == "package.json":
            settings = _settings(searcher.document(file))
            programs = _table(settings, "bin") or {"": settings.get("bin")}
            for key, value in [*programs.items(), ("", settings.get("main"))]:
                if isinstance(value, str):
                    yield key, f"./{normpath(join(node.label, value))}"
        elif _is_program(searcher, file, name) or name == "lib.rs" or _is_index(node, name):
            yield "", f"./{path}"


def _is_program(searcher: Searcher, file: int, name: str) -> bool:
    if not _PROGRAM.fullmatch(name):
        is_compiled = name.endswith((".c", ".cc", ".cpp", ".go", ".rs", ".java", ".kt"))
        return is_compiled and name != "build.rs" and searcher.defines(file, "main")
    has_guard = name_term("__main__") in searcher.names_of_file(file)
    return has_guard or not name.endswith(".py") or name == "__main__.py"


def _is_index(node: Node, name: str) -> bool:
    return node.label.rpartition("/")[2] in ("", "src") and name in ("index.ts", "index.js")


def _gist(document: Document) -> list[str]:
    return _sentences("\n".join(document.lines[:LINES_READ]))


def _package_doc(document: Document) -> list[str]:
    found = _DOC.search("\n".join(document.lines[:LINES_READ]) + "\n")
    return _sentences(_COMMENT_MARK.sub("", found[found.lastindex or 0])) if found else []


def _description(document: Document) -> list[str]:
    settings = _settings(document)
    tables = settings, _table(settings, "package"), _table(settings, "project")
    texts = (table.get("description") for table in tables)
    return _sentences(next((text for text in texts if isinstance(text, str)), ""))


def _sentences(text: str) -> list[str]:
    """The sentences of the first paragraphs of prose, without titles, badges, links or markup."""
    text = _LINK.sub(r"\1", _MARKUP.sub("", _NO_PROSE.sub("", text)))
    text = re.sub(r"\{@\w+ ([^{}]*)\}", r"\1", text)  # Javadoc's
    text = re.sub(r"(?m)^.+\n(?:={3,}|-{3,})$", "", text)  # an underlined title

    def paragraphs() -> Iterator[str]:
        for block in re.split(r"\n\s*\n", text):
            lines = (line for line in block.split("\n") if not _NO_SENTENCE.match(line))
            words = " ".join(line.strip().lstrip("> ") for line in lines).split()
            prose = " ".join(words)
            is_menu = len(re.findall(" [|·•] ", prose)) > 1
            is_long = len(words) >= FEWEST_WORDS or (not prose.isascii() and len(prose) > 8)
            if is_long and not is_menu and not _LEGAL.search(prose):
                yield prose

    first, *second = [*islice(paragraphs(), 2)] or [""]
    kept = [first, *second] if len(first) < ENOUGH_GIST else [first]
    sentences = [sentence for prose in kept for sentence in _SENTENCE_END.split(prose) if sentence]
    return sentences[:1] + [each for each in sentences[1:] if not each.endswith(":")]


def _settings(document: Document) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        text = "\n".join(document.lines)
        return _table(tomllib.loads(text) if document.path.endswith(".toml") else json.loads(text))
    return {}


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
