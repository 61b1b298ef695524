"""PHP."""

from ctxmode_index.languages.quoting import BRACES, Quoted, heredoc, interpolated
from ctxmode_index.languages.record import Language, Notation

_CODE_IN_STRINGS = rf"(?=\{{\$){BRACES}|\$\w+->\w+"

PHP = Language(
    "php",
    files=".php .phtml",
    grammar="tree_sitter_php:language_php",
    queries="php",
    blocks="compound_statement switch_block case_statement",
    notation=Notation(long_quotes=('"', "'")),
    quoted=(
        interpolated('"', _CODE_IN_STRINGS),
        heredoc("<<< ?", _CODE_IN_STRINGS),
        Quoted(r"#(?!\[)[^\n]*+|\?>.*?(?:<\?|\Z)"),
    ),
    mixin=r"^\s*use +([\w\\, ]+)",
)
