"""Each fixture against the outline beside it. UPDATE_GOLDEN=1 rewrites those."""

import os

import pytest

from ctxmode_index.languages import LANGUAGES
from ctxmode_index.syntax.outline import NONE
from syntax.samples import SAMPLES, checked_outline, spelled


@pytest.mark.parametrize("sample", SAMPLES, ids=str)
def test_outline_matches_its_golden_file(sample):
    rendered = render(checked_outline(sample.text, sample.language), sample.text.split("\n"))
    golden = sample.path.with_name(f"{sample.path.name}.outline")
    if os.environ.get("UPDATE_GOLDEN"):
        golden.write_text(rendered, encoding="utf-8", newline="\n")
    assert rendered == golden.read_text(encoding="utf-8")


def test_every_language_with_a_grammar_has_a_fixture():
    assert {row for row in LANGUAGES if row.is_code} <= {sample.language for sample in SAMPLES}


def render(outline, lines):
    """With lines counted from one, as an editor shows them."""

    def span(start, stop):
        return f"{start + 1}-{stop}"

    out = []
    for symbol in outline.symbols:
        signature = " ".join(line.strip() for line in lines[symbol.head : symbol.body])
        doc = "" if symbol.doc == NONE else f"  [doc {symbol.doc + 1}]"
        where = span(symbol.start, symbol.stop)
        out.append(f"{where:6}{symbol.kind} {symbol.qualified_name}{doc}  |  {signature}")
    out.append("\nimports:")
    for each in outline.imports:
        words = ["(local)"] * each.is_local + [spelled(name) for name in each.names]
        out.append(f"{span(each.start, each.stop):6}{' '.join(words)}".rstrip())
    out.append(" ".join(["statements:", *(str(row + 1) for row in outline.statements)]))
    out.append("chunks:")
    for chunk in outline.chunks:
        name = "-" if chunk.symbol == NONE else outline.symbols[chunk.symbol].qualified_name
        out.append(f"{span(chunk.start, chunk.stop):6}{name}")
    return "\n".join(out) + "\n"
