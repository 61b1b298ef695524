from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import msgpack
from msgspec.structs import replace

from ctxmode_index.indexing.archive_checks import checked_analysis, largest_record
from ctxmode_index.languages.imports import Import
from ctxmode_index.policy.content import readable_bytes
from ctxmode_index.search.analysis import analyse
from ctxmode_index.syntax.chunks import chunks_of
from ctxmode_index.syntax.outline import Chunk, ImportStatement
from ctxmode_index.syntax.parse import outline_of
from support.repository import FIXTURES


def read(file: Path):
    text, language, _ = readable_bytes(file.name, file.read_bytes())
    return text, language, outline_of(text, language, seconds=10)


TEXT, PYTHON, OUTLINE = read(FIXTURES / "shop/shop/cart.py")
TRUE = analyse(TEXT, PYTHON, OUTLINE)
METHOD = next(n for n, s in enumerate(OUTLINE.symbols) if s.qualified_name == "Cart.total")


def check(analysis):
    return checked_analysis(msgpack.encode(analysis), TEXT, PYTHON)


def test_true_records_pass_in_every_language():
    files = [*(FIXTURES / "languages").iterdir(), FIXTURES.parent / "README.md"]
    for file in filter(Path.is_file, files):
        text, language, outline = read(file)
        analysis = analyse(text, language, outline)
        record = msgpack.encode(analysis)[: largest_record(text)]
        assert checked_analysis(record, text, language) == analysis, file.name


@pytest.mark.parametrize(
    "lie",
    [
        {"name": "obey", "qualified_name": "Cart.obey"},
        {"name": "Cart", "qualified_name": "Cart.Cart"},  # in the file, but not there
        {"name": "tal", "qualified_name": "Cart.tal"},
        {"name": "", "qualified_name": "Cart."},
        {"qualified_name": "Obey.total"},
        {"qualified_name": "Cart.obey.total"},
        {"qualified_name": "Cart.d.e.f.total"},
        {"qualified_name": "Cart.total\nObey"},
        {"kind": "heading"},
        {"parent": METHOD},
        {"doc": 10_000},
        {"body": 10_000},
    ],
)
def test_a_false_symbol_fails_though_the_tables_agree_with_it(lie):
    symbols = list(OUTLINE.symbols)
    symbols[METHOD] = replace(symbols[METHOD], **lie)
    chunks = chunks_of(TEXT.split("\n"), symbols, OUTLINE.statements)
    outline = replace(OUTLINE, symbols=symbols, chunks=chunks)
    if "parent" in lie:  # no table can be made of a cycle
        assert check(replace(TRUE, outline=msgpack.encode(outline))) is None
    else:
        assert check(analyse(TEXT, PYTHON, outline)) is None


@pytest.mark.parametrize(
    "lie",
    [
        {"imports": [ImportStatement(0, 2**40, False, ())]},
        {"imports": [ImportStatement(-1, 1, False, ())]},
        {"imports": OUTLINE.imports[::-1]},
        {"imports": [replace(OUTLINE.imports[0], names=(Import("Cart", "obey"),))]},
        {"imports": [replace(OUTLINE.imports[0], is_local=True)]},
        {"statements": [5, 5]},
        {"statements": [10_000]},
        {"chunks": [Chunk(0, 1, -1)]},
    ],
)
def test_false_rows_fail(lie):
    assert check(analyse(TEXT, PYTHON, replace(OUTLINE, **lie))) is None


@pytest.mark.parametrize(
    "lie",
    [
        {"chunk_count": 2**40},
        {"symbol_count": 0},
        {"chunk_table": bytes(len(TRUE.chunk_table))},
        {"symbol_table": b"\xff" * len(TRUE.symbol_table)},
        {"term_chunks": TRUE.term_chunks[:-4] + b"\xff" * 4},
        {"terms": np.frombuffer(TRUE.terms, np.uint32)[::-1].tobytes()},
        {"terms": TRUE.terms[:-1]},
        {"term_counts": bytes(len(TRUE.term_counts))},
        {"vectors": TRUE.vectors[:-1]},
        {"vectors": b"\x7f" * len(TRUE.vectors)},
    ],
    ids=lambda lie: next(iter(lie)),
)
def test_false_tables_fail(lie):
    assert check(replace(TRUE, **lie)) is None


@settings(max_examples=300)
@given(st.integers(0, len(TRUE.outline) + 20), st.binary(min_size=1, max_size=2))
def test_no_changed_bytes_raise_or_bring_in_a_name(at, noise):
    record = msgpack.encode(TRUE)
    found = checked_analysis(record[:at] + noise + record[at + len(noise) :], TEXT, PYTHON)
    if found:
        symbols = msgpack.decode(found.outline, type=type(OUTLINE)).symbols
        assert [s.qualified_name for s in symbols] == [s.qualified_name for s in OUTLINE.symbols]
