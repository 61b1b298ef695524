"""Kotlin."""

from ctxmode_index.languages.quoting import BRACES, interpolated
from ctxmode_index.languages.record import Language, Notation

KOTLIN = Language(
    "kotlin",
    files=".kt .kts",
    aliases="kt",
    grammar="tree_sitter_kotlin:language",
    queries="kotlin",
    blocks="block lambda_literal when_expression",
    notation=Notation(long_quotes=('"""',)),
    family="java",
    has_implicit_self=True,
    quoted=tuple(interpolated(quote, rf"\$(?:{BRACES}|\w+)") for quote in ('"""', '"')),
)
