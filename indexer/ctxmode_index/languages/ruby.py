"""Ruby."""

from ctxmode_index.languages.quoting import (
    BRACES,
    REGULAR_EXPRESSION,
    Quoted,
    heredoc,
    interpolated,
)
from ctxmode_index.languages.record import Language, Notation

RUBY = Language(
    "ruby",
    files=".rb .rake .gemspec .ru gemfile rakefile vagrantfile",
    aliases="rb jruby",
    grammar="tree_sitter_ruby:language",
    queries="ruby",
    blocks="body_statement block_body then else do begin case",
    notation=Notation(
        "#",
        ("=begin", "=end"),
        long_quotes=('"', "'"),
        header_end="",
        block_end=" end",
        block_words=(
            r"(?:^|=) *(?:def|class|module|if|unless|while|until|case|begin)\b|\bdo\b",
            r"(?<![.:])\bend\b",
        ),
    ),
    has_implicit_self=True,
    quoted=(
        interpolated('"', "#" + BRACES),
        heredoc("<<[~-]?", "#" + BRACES),
        Quoted(REGULAR_EXPRESSION.pattern, "#" + BRACES),
        Quoted(rf"%[qQwWir]?(?:{BRACES}|\([^()]*+\)|\[[^\[\]]*+\])", "#" + BRACES),
    ),
    mixin=r"^\s*(?:include|extend|prepend) +([\w:, ]+)",
)
