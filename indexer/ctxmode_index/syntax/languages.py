"""The table of languages. Nothing here loads a grammar."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Notation:
    """The little that repairing half-typed code has to know about how a language is written."""

    line_comment: str = "//"
    block_comment: tuple[str, str] | None = ("/*", "*/")
    long_quotes: tuple[str, ...] = ()  # those whose strings may run over several lines
    header_end: str = " {"  # what a line needs at its end for a block to follow
    block_end: str = "}"
    indentation_matters: bool = False
    block_words: tuple[str, str] | None = None  # patterns for words that open and close a block
    has_preprocessor: bool = False  # so finished code is full of harmless parse errors


@dataclass(frozen=True)
class Language:
    """One row of the table. Its lists are words separated by spaces."""

    name: str  # also the tag of a Markdown fence
    files: str = ""  # extensions and whole file names, in lower case
    aliases: str = ""  # LSP language identifiers, and the interpreters that shebangs name
    grammar: str = ""  # module:function
    queries: str = ""  # files in queries/; where two patterns find one name, the first wins
    blocks: str = ""  # the types of node whose children are statements
    notation: Notation = Notation()
    has_scripts: bool = False  # its code is JavaScript or TypeScript, in <script> blocks

    @property
    def is_code(self) -> bool:
        return bool(self.grammar) or self.has_scripts


def language_of(path: str, first_line: str) -> Language:
    """The language of a file, by its name, else its extension, else its shebang."""
    name = path.replace("\\", "/").rpartition("/")[2].lower()
    if language := _BY_FILE.get(name) or _BY_FILE.get(name[max(name.rfind("."), 0) :]):
        return language
    shebang = _SHEBANG.match(first_line)
    return language_named(shebang["interpreter"]) if shebang else TEXT


def language_named(name: str) -> Language:
    """The language with this name or LSP identifier; plain text if there is none."""
    return _BY_NAME.get(name.lower(), TEXT)


TEXT = Language("text", ".txt", "plaintext")
MARKDOWN = Language("markdown", ".md .markdown .mdx", "md mdx")
NOTEBOOK = Language("ipynb", ".ipynb")  # once admitted, it has its kernel's language

LANGUAGES = (
    Language(
        "python",
        files=".py .pyi .pyw .bzl sconstruct sconscript",
        aliases="py pypy uv",
        grammar="tree_sitter_python:language",
        queries="python",
        blocks="block",
        notation=Notation(
            "#",
            None,
            long_quotes=('"""', "'''"),
            header_end=":",
            block_end="",
            indentation_matters=True,
        ),
    ),
    Language(
        "javascript",
        files=".js .jsx .mjs .cjs",
        aliases="js jsx javascriptreact node nodejs bun",
        grammar="tree_sitter_javascript:language",
        queries="ecmascript javascript",
        blocks="statement_block switch_body switch_case",
        notation=Notation(long_quotes=("`",)),
    ),
    Language(
        "typescript",
        files=".ts .mts .cts",
        aliases="ts ts-node deno",
        grammar="tree_sitter_typescript:language_typescript",
        queries="ecmascript typescript",
        blocks="statement_block switch_body switch_case",
        notation=Notation(long_quotes=("`",)),
    ),
    Language(
        "tsx",
        files=".tsx",
        aliases="typescriptreact",
        grammar="tree_sitter_typescript:language_tsx",
        queries="ecmascript typescript",
        blocks="statement_block switch_body switch_case",
        notation=Notation(long_quotes=("`",)),
    ),
    Language(
        "go",
        files=".go",
        aliases="golang",
        grammar="tree_sitter_go:language",
        queries="go",
        blocks="statement_list expression_switch_statement type_switch_statement select_statement",
        notation=Notation(long_quotes=("`",)),
    ),
    Language(
        "rust",
        files=".rs",
        aliases="rs rust-script",
        grammar="tree_sitter_rust:language",
        queries="rust",
        blocks="block match_block",
        notation=Notation(long_quotes=('"',)),
    ),
    Language(
        "java",
        files=".java",
        grammar="tree_sitter_java:language",
        queries="java",
        blocks="block constructor_body switch_block switch_block_statement_group",
        notation=Notation(long_quotes=('"""',)),
    ),
    Language(
        "c",
        files=".c",
        grammar="tree_sitter_c:language",
        queries="c",
        blocks="compound_statement case_statement",
        notation=Notation(has_preprocessor=True),
    ),
    Language(
        "cpp",
        # A .h file may be either, and the C++ grammar reads C far better than C's reads C++.
        files=".cpp .cc .cxx .c++ .h .hpp .hh .hxx .h++ .inl .ipp .tcc .cu .cuh .ino",
        aliases="c++ cuda cuda-cpp",
        grammar="tree_sitter_cpp:language",
        queries="cpp c",
        blocks="compound_statement case_statement",
        notation=Notation(has_preprocessor=True),
    ),
    Language(
        "csharp",
        files=".cs .csx",
        aliases="cs c#",
        grammar="tree_sitter_c_sharp:language",
        queries="csharp",
        blocks="block switch_body switch_section",
        notation=Notation(long_quotes=('"""', '"')),
    ),
    Language(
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
    ),
    Language(
        "php",
        files=".php .phtml",
        grammar="tree_sitter_php:language_php",
        queries="php",
        blocks="compound_statement switch_block case_statement",
        notation=Notation(long_quotes=('"', "'")),
    ),
    Language(
        "kotlin",
        files=".kt .kts",
        aliases="kt",
        grammar="tree_sitter_kotlin:language",
        queries="kotlin",
        blocks="block lambda_literal when_expression",
        notation=Notation(long_quotes=('"""',)),
    ),
    Language(
        "swift",
        files=".swift",
        grammar="tree_sitter_swift:language",
        queries="swift",
        blocks="statements switch_statement",
        notation=Notation(long_quotes=('"""',)),
    ),
    Language(
        "scala",
        files=".scala .sc .sbt",
        grammar="tree_sitter_scala:language",
        queries="scala",
        blocks="block indented_block case_block indented_cases",
        notation=Notation(long_quotes=('"""',), indentation_matters=True),
    ),
    Language(
        "lua",
        files=".lua",
        aliases="luajit",
        grammar="tree_sitter_lua:language",
        queries="lua",
        blocks="block",
        notation=Notation(
            "--",
            ("--[[", "]]"),
            header_end="",
            block_end=" end",
            block_words=(r"\b(?:function|if|do)\b", r"\bend\b"),
        ),
    ),
    Language(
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
    ),
    Language("vue", ".vue", has_scripts=True),
    Language("svelte", ".svelte", has_scripts=True),
    NOTEBOOK,
    MARKDOWN,
    TEXT,
    # These are cut into windows like any text, and have a row for the sake of their fence tags.
    Language("css", ".css .scss .less", "scss less"),
    Language("dockerfile", ".dockerfile dockerfile containerfile"),
    Language("html", ".html .htm"),
    Language("json", ".json .jsonc", "jsonc"),
    Language("makefile", ".mk makefile gnumakefile", "make"),
    Language("rst", ".rst", "restructuredtext"),
    Language("sql", ".sql"),
    Language("toml", ".toml"),
    Language("xml", ".xml"),
    Language("yaml", ".yaml .yml"),
)

_BY_FILE = {file: language for language in LANGUAGES for file in language.files.split()}
_BY_NAME = {name: row for row in LANGUAGES for name in (row.name, *row.aliases.split())}
# Passes over the folder, and `env` with its flags and variables; leaves out a version number.
_SHEBANG = re.compile(
    r"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+|\w+=\S*\s+)*)?(?P<interpreter>[a-z][a-z-]*)"
)
