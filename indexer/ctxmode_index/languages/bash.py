"""Bash, whose grammar reads the other shells too."""

from ctxmode_index.languages.quoting import BRACES, PARENTHESES, Quoted, heredoc, interpolated
from ctxmode_index.languages.record import Language, Notation

_EXPANSION = rf"\$(?:{PARENTHESES}|{BRACES}|\w+)"

BASH = Language(
    "bash",
    files=".sh .bash .zsh .ksh .bashrc .bash_profile .zshrc .profile pkgbuild",
    aliases="sh shell shellscript zsh ksh dash ash",
    grammar="tree_sitter_bash:language",
    queries="bash",
    blocks="compound_statement do_group if_statement else_clause case_statement",
    notation=Notation(
        "#",
        None,
        long_quotes=('"', "'"),
        header_end="; then",
        block_end="; fi",
        block_words=(r"(?:^|;) *(?:if|for|while|until|case)\b", r"\b(?:fi|done|esac)\b"),
    ),
    quoted=(
        interpolated('"', _EXPANSION),
        heredoc("<<-? ?", _EXPANSION),
        Quoted(r"'[^']*+'|\\.|(?<=\S)#"),
    ),
)
