"""Scala."""

from ctxmode_index.languages.quoting import BRACES, LIFETIME, interpolated
from ctxmode_index.languages.record import Language, Notation

SCALA = Language(
    "scala",
    files=".scala .sc .sbt",
    grammar="tree_sitter_scala:language",
    queries="scala",
    blocks="block indented_block case_block indented_cases",
    notation=Notation(long_quotes=('"""',), indentation_matters=True),
    has_implicit_self=True,
    quoted=(
        *(interpolated(quote, rf"\$(?:{BRACES}|\w+)", r"(?<=\w)") for quote in ('"""', '"')),
        LIFETIME,
    ),
)
