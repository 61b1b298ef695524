"""Finds the code in a Vue or Svelte file. Its template and styles are searched as plain text."""

import re
from dataclasses import replace

from ctxmode_index.syntax.languages import Language, language_named

# Within a line of markup or a string, `<script>` is only talked about.
_COMMENT_OR_SCRIPT = re.compile(
    rb"""<!-- .*? (?:-->|\Z)
       | (?:^|(?<=>)) [ \t]*+ <script (?P<attributes> \s (?:"[^"]*+"|'[^']*+'|[^<>"'])*+ )? (?<!/)>
         (?P<code>.*?) (?= </script\s*+> | ^<(?:template|style)\b | \Z )""",
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_DIALECT = re.compile(rb"""\s(?:lang|type)\s*=\s*["']?(?:\w+/)?([\w+-]+)""", re.IGNORECASE)
_WIDEST_FIRST = ("tsx", "typescript", "javascript")


def scripts_of(source: bytes) -> tuple[bytes, Language]:
    """The script blocks on their own rows with nothing else, and a language that reads them all."""
    pieces, names, reached = [], {"javascript"}, 0
    for block in _COMMENT_OR_SCRIPT.finditer(source):
        if block["code"] and (name := _language_name(block["attributes"] or b"")) in _WIDEST_FIRST:
            names.add(name)
            pieces += [b"\n" * source.count(b"\n", reached, block.start("code")) or b";"]
            pieces += [block["code"]]
            reached = block.end()
    language = language_named(min(names, key=_WIDEST_FIRST.index))
    return b"".join(pieces), replace(language, queries=f"{language.queries} component")


def _language_name(attributes: bytes) -> str:
    dialects = (each.decode() for each in _DIALECT.findall(attributes) if each != b"module")
    return language_named(next(dialects, "javascript")).name
