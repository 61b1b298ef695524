"""Whatever the text, there is a sound outline or a timeout."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.syntax.grammar import Grammar
from ctxmode_index.syntax.languages import LANGUAGES, language_named
from ctxmode_index.syntax.parse import outline_of, windows_outline
from syntax.samples import CODE_SAMPLES, SAMPLES, checked_outline

PYTHON = language_named("python")
QUICK = settings(max_examples=300, derandomize=True, database=None, deadline=None)
SCRAPS = st.sampled_from(
    [
        *"\n\n\t\f\0\u2028\ud800é()[]{}\"'`\\#@:;.,x ",
        "    ",
        '"""',
        "/*",
        "*/",
        "end",
        "def f",
        "---",
    ]
)


@QUICK
@given(st.sampled_from(LANGUAGES), st.lists(SCRAPS, max_size=60).map("".join))
def test_any_text_has_a_sound_outline(language, text):
    checked_outline(text, language)


@QUICK
@given(st.sampled_from(SAMPLES), st.data())
def test_edited_code_has_a_sound_outline_and_always_the_same(sample, data):
    text = sample.text
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        stop = start + data.draw(st.integers(0, 40))
        text = text[:start] + data.draw(SCRAPS) + text[stop:]
    assert checked_outline(text, sample.language) == outline_of(text, sample.language, seconds=60)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("def f():\n    pass\n" * 300_000, id="much code"),
        pytest.param("x = 1\n" + "# a comment\n" * 100_000, id="quadratic comments"),
    ],
)
def test_the_deadline_stops_a_parse_and_spoils_no_later_one(text):
    with pytest.raises(TimeoutError):
        outline_of(text, PYTHON, seconds=0.02)
    assert [each.name for each in checked_outline("def g(): ...", PYTHON).symbols] == ["g"]


def test_the_deadline_stops_a_query_that_reads_the_text(monkeypatch):
    grammar = Grammar(language_named("javascript"), seconds=60)
    tree = grammar.parse(b"it('adds', () => {});\n" * 100)
    monkeypatch.setattr(time, "monotonic", lambda: math.inf)
    with pytest.raises(TimeoutError):
        grammar.matches(tree)


@pytest.mark.parametrize("indent", [lambda n: " " * n, lambda n: "\t" * (n // 8) + " " * (n % 8)])
def test_indentation_that_would_crash_the_grammar_gives_windows(indent):
    text = "def f():\n" + "".join(f"{indent(n)}if x:\n" for n in range(1, 600))
    text += indent(600) + 'f"{x}"\n'
    assert checked_outline(text, PYTHON) == windows_outline(text)


@pytest.mark.parametrize("sample", CODE_SAMPLES, ids=str)
def test_deep_brackets_give_windows(sample):
    text = sample.text + "x = " + "([{" * 1000
    assert checked_outline(text, sample.language) == windows_outline(text)


def test_a_deep_tree_needs_no_deep_recursion():
    text = "def f():\n    return (1\n" + "        + 1\n" * 3000 + "    )\n"
    assert [each.name for each in checked_outline(text, PYTHON).symbols] == ["f"]


def test_threads_do_not_disturb_each_other():
    def outline(sample):
        return outline_of(sample.text, sample.language, seconds=60)

    samples = [sample for sample in SAMPLES for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outline, samples)) == list(map(outline, samples))
