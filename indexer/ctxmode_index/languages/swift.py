"""Swift."""

from ctxmode_index.languages.quoting import PARENTHESES, interpolated
from ctxmode_index.languages.record import Language, Notation

SWIFT = Language(
    "swift",
    files=".swift",
    grammar="tree_sitter_swift:language",
    queries="swift",
    blocks="statements switch_statement",
    notation=Notation(long_quotes=('"""',)),
    has_implicit_self=True,
    quoted=tuple(interpolated(quote, r"\\" + PARENTHESES) for quote in ('"""', '"')),
)
