"""C#."""

from ctxmode_index.languages.quoting import BRACES, Quoted, interpolated
from ctxmode_index.languages.record import Language, Notation

CSHARP = Language(
    "csharp",
    files=".cs .csx",
    aliases="cs c#",
    grammar="tree_sitter_c_sharp:language",
    queries="csharp",
    blocks="block switch_body switch_section",
    notation=Notation(long_quotes=('"""', '"')),
    has_implicit_self=True,
    quoted=(
        interpolated('"', r"\{\{|" + BRACES, r'(?:\$@?|@\$)(?!""")'),
        Quoted(r'@"(?:[^"]|"")*+"|#(?:end)?region[^\n]*+'),
    ),
)
