"""PHP."""

from ctxmode_index.languages.record import Language, Notation

PHP = Language(
    "php",
    files=".php .phtml",
    grammar="tree_sitter_php:language_php",
    queries="php",
    blocks="compound_statement switch_block case_statement",
    notation=Notation(long_quotes=('"', "'")),
)
