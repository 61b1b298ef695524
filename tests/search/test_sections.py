import pytest

from ctxmode_index.document import Document
from ctxmode_index.search.analysis import analyse
from ctxmode_index.search.sections import joined, sections_of
from ctxmode_index.syntax.languages import language_named
from ctxmode_index.syntax.parse import outline_of

SHAPES = {
    "python": '@cached\nclass Kind{n}:\n    def work(self):\n        """Works."""\n'
    "        a = {n}\n        return a\n\n\n",
    "go": "// Work{n} works.\nfunc (k *Kind) Work{n}() int {{\n\ta := {n}\n\treturn a\n}}\n\n",
}


@pytest.mark.parametrize("name", SHAPES)
def test_sections_give_what_the_whole_gives(name):
    language = language_named(name)

    def analysis_of(text):
        return analyse(text, language, outline_of(text, language, seconds=60))

    text = "".join(SHAPES[name].format(n=n) for n in range(300))
    saved = Document("long", language, text.split("\n"), outline_of(text, language, seconds=60))
    edited = text.replace("= 150\n", "= 150 + more(\n            1)\n").replace("Kind7:", "Other:")
    before, after = sections_of(text, saved), sections_of(edited, saved)
    assert len(after) > 5
    assert 1 <= len(set(after) - set(before)) <= 2
    assert joined([analysis_of(section) for section in after]) == analysis_of(edited)
