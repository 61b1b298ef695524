"""Whatever the text, there is a sound outline."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.languages import LANGUAGES, language_named
from ctxmode_index.syntax.parse import outline_of
from syntax.samples import SAMPLES, checked_outline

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
def test_any_text_has_a_sound_outline(caplog, language, text):
    checked_outline(text, language)
    assert not caplog.text  # a fault in the parser's process would show only here


@QUICK
@given(st.sampled_from(SAMPLES), st.data())
def test_edited_code_has_a_sound_outline_and_always_the_same(caplog, sample, data):
    text = sample.text
    for _ in range(data.draw(st.integers(1, 4))):
        start = data.draw(st.integers(0, len(text)))
        stop = start + data.draw(st.integers(0, 40))
        text = text[:start] + data.draw(SCRAPS) + text[stop:]
    assert checked_outline(text, sample.language) == outline_of(text, sample.language, seconds=60)
    assert not caplog.text


def test_a_deep_tree_needs_no_deep_recursion():
    text = "def f():\n    return (1\n" + "        + 1\n" * 3000 + "    )\n"
    assert [each.name for each in checked_outline(text, PYTHON).symbols] == ["f"]


def test_threads_do_not_disturb_each_other():
    def outline(sample):
        return outline_of(sample.text, sample.language, seconds=60)

    samples = [sample for sample in SAMPLES for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outline, samples)) == list(map(outline, samples))
