from ctxmode_index.languages import language_named
from ctxmode_index.syntax.outline import NONE, Chunk
from ctxmode_index.syntax.parse import windows_outline
from syntax.samples import checked_outline

PYTHON, MARKDOWN, TEXT = map(language_named, ["python", "markdown", "text"])


def test_an_empty_text_has_no_chunks():
    for language in (PYTHON, MARKDOWN, TEXT):
        assert checked_outline("", language).chunks == []


def test_a_long_function_is_cut_between_statements_and_before_their_comments():
    statement = "    # Pay.\n    pay(\n        cart,\n    )\n"
    outline = checked_outline("def checkout():\n" + statement * 25, PYTHON)
    assert outline.statements == list(range(1, 101, 4))
    assert len(outline.chunks) > 2
    assert {chunk.start for chunk in outline.chunks[1:]} <= set(outline.statements)
    assert {chunk.symbol for chunk in outline.chunks} == {0}


def test_tiny_neighbours_share_a_chunk():
    text = "".join(f"def get_{n}():\n    return {n}\n" for n in range(10))
    assert checked_outline(text, PYTHON).chunks == [Chunk(0, 20, 0)]


def test_a_huge_literal_is_cut_though_it_has_no_statements():
    outline = checked_outline("PRICES = [\n" + f"    '{'9' * 200}',\n" * 100 + "]\n", PYTHON)
    assert len(outline.chunks) > 10
    assert {chunk.symbol for chunk in outline.chunks} == {0}


def test_a_line_is_never_cut():
    chunks = windows_outline("short\n" + "x" * 9000 + "\nshort").chunks
    assert chunks == [Chunk(0, 1, NONE), Chunk(1, 2, NONE), Chunk(2, 3, NONE)]


def test_windows_and_long_sections_break_at_blank_lines():
    text = "# Title\n" + ("words\n" * 6 + "\n") * 20
    lines = text.split("\n")
    for language in (TEXT, MARKDOWN):
        chunks = checked_outline(text, language).chunks
        assert len(chunks) > 3
        assert all(lines[chunk.start - 1] == "" for chunk in chunks[1:])


def test_only_a_newline_ends_a_row():
    (symbol,) = checked_outline("# a\fb\u2028c\ndef größe():\n    pass\n", PYTHON).symbols
    assert (symbol.name, symbol.head, symbol.stop) == ("größe", 1, 3)
