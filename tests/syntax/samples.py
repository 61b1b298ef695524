"""The fixture of each language, and the promises that every outline keeps."""

from dataclasses import dataclass
from pathlib import Path

from ctxmode_index.languages import Language, language_of
from ctxmode_index.syntax.chunks import MAX_CHARACTERS, MAX_ROWS
from ctxmode_index.syntax.outline import NONE
from ctxmode_index.syntax.parse import outline_of

FOLDER = Path(__file__).parents[2] / "fixtures" / "languages"


@dataclass(frozen=True)
class Sample:
    path: Path
    text: str
    language: Language

    def __str__(self):
        return self.language.name


SAMPLES = [
    Sample(path, path.read_text(encoding="utf-8"), language_of(path.name, ""))
    for path in sorted(FOLDER.glob("*.*"))
    if path.suffix != ".outline"
]
CODE_SAMPLES = [sample for sample in SAMPLES if sample.language.grammar]
# By file name. In the server's own process, each would end it, hold it, or take gigabytes.
HOSTILE = {
    "indented.py": "".join(f"{' ' * n}if x:\n" for n in range(600)) + " " * 600 + 'f"{x}"\n',
    "comments.py": "# a comment\n" * 30_000,
    "heredoc.rb": f"puts <<{'A' * 1019}\ntext\n{'A' * 1019}\n",
    "comparisons.ts": "a < b,\n" * 30_000,
    "pipeline.sh": "a |\n" * 30_000,
}


def spelled(imported):
    """An import as `local=module` or `local=module:name`."""
    return f"{imported.local}={imported.module}" + (f":{imported.name}" if imported.name else "")


def checked_outline(text, language):
    outline = outline_of(text, language, seconds=60)
    lines = text.split("\n")
    rows = len(lines) if lines[-1] else len(lines) - 1

    reached = 0
    for chunk in outline.chunks:
        assert reached == chunk.start < chunk.stop
        characters = sum(map(len, lines[chunk.start : chunk.stop]))
        assert chunk.stop <= chunk.start + MAX_ROWS or not characters
        assert characters <= MAX_CHARACTERS or chunk.stop == chunk.start + 1
        assert NONE <= chunk.symbol < len(outline.symbols)
        reached = chunk.stop
    assert reached == rows

    for index, symbol in enumerate(outline.symbols):
        assert 0 <= symbol.start <= symbol.head < symbol.body <= symbol.stop <= rows
        assert symbol.name
        assert symbol.qualified_name.endswith(symbol.name)
        assert symbol.doc == NONE or symbol.start <= symbol.doc < symbol.stop
        assert NONE <= symbol.parent < index
        if symbol.parent != NONE:
            parent = outline.symbols[symbol.parent]
            assert parent.start <= symbol.start
            assert symbol.stop <= parent.stop
            assert symbol.qualified_name.startswith(f"{parent.qualified_name}.")
    starts = [symbol.start for symbol in outline.symbols]
    assert starts == sorted(starts)

    assert all(0 <= each.start < each.stop <= rows for each in outline.imports)
    assert outline.statements == sorted(set(outline.statements))
    assert all(0 <= row < rows for row in outline.statements)
    return outline
