import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.changes import revision
from ctxmode_index.changes.revision import revised_outline
from ctxmode_index.document import Document
from ctxmode_index.languages import language_named
from ctxmode_index.search.analysis import ChunkTerms, analyse
from ctxmode_index.syntax.parse import outline_of, structure_of

# What comes before the definitions, one of them, what comes after, and a comment's two ends.
SHAPES = {
    "python": (
        "class Kind:\n",
        '    @cached\n    def work{n}(self):\n        """Works."""\n        import inner{n}\n'
        "        a = {n}\n\n"
        "    # Apart.\n\n    import late{n}\n    if ready:\n        register(work{n})\n\n",
        "",
        ("    '''\n", "    '''\n"),
    ),
    "go": (
        "package kind\n\n",
        "// Work{n} works.\nfunc (k *Kind) Work{n}() int {{\n\ta := {n}\n}}\n\n// Apart.\n\n",
        "",
        ("/*\n", "*/\n"),
    ),
    "java": (
        "class Kind {\n",
        "  // Works.\n  void work{n}() {{\n    int a = {n};\n  }}\n\n",
        "}\n",
        ("/*\n", "*/\n"),
    ),
}


def saved(name, definitions):
    before, _, after, _ = SHAPES[name]
    text, language = before + "".join(definitions) + after, language_named(name)
    return Document("long", language, text.split("\n"), outline_of(text, language, seconds=60))


def definitions_in(name):
    return [SHAPES[name][1].format(n=n) for n in range(40)]


edits = st.tuples(st.sampled_from(["grow", "remove", "move", "comment out"]), st.integers(0, 30))


@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=40)
@given(st.lists(edits, min_size=1, max_size=3, unique_by=lambda edit: edit[0]))
def test_a_revised_outline_is_that_of_the_whole_text(name, steps):
    definitions, (opener, closer) = definitions_in(name), SHAPES[name][3]
    earlier = saved(name, definitions)
    for edit, at in sorted(steps, key=lambda step: step[0] == "comment out"):
        if edit == "grow":
            definitions[at] = definitions[at].replace("= ", "= more(\n            1) + ")
        elif edit == "remove":
            del definitions[at]
        elif edit == "move":
            definitions.append(definitions.pop(at))
        else:
            definitions[at : at + 6] = [opener, *definitions[at : at + 6], closer]
    edited = saved(name, definitions)
    assert revised_outline("\n".join(edited.lines), earlier, seconds=60) == edited.outline


@pytest.mark.parametrize("name", SHAPES)
def test_untouched_definitions_are_not_parsed_again(name, monkeypatch):
    parsed = []
    monkeypatch.setattr(
        revision,
        "structure_of",
        lambda text, *more: parsed.append(text) or structure_of(text, *more),
    )
    monkeypatch.delattr(revision, "outline_of")
    earlier = saved(name, definitions_in(name))
    text = "\n".join(earlier.lines).replace("= 5", "= (5 +\n            1)").replace("= 35", "= 0")
    revised_outline(text, earlier, seconds=60)
    assert "ork35" in parsed[0]
    assert "ork20" not in parsed[0]


def test_an_enum_whose_constants_end_within_a_run():
    constants = "".join(f"  C{n},\n" for n in range(60))
    methods = "".join(SHAPES["java"][1].format(n=n) for n in range(2))
    text, language = f"enum Kind {{\n{constants}  LAST;\n{methods}}}\n", language_named("java")
    earlier = Document("long", language, text.split("\n"), outline_of(text, language, seconds=60))
    edited = text.replace("Kind {", "Kind { // now")
    whole = outline_of(edited, language, seconds=60)
    assert revised_outline(edited, earlier, seconds=60) == whole


chunks = st.lists(st.sampled_from(["cart total", "user", "", "parse header user"]), max_size=6)


@given(chunks, chunks)
def test_revised_terms_are_those_of_the_whole_text(before, after):
    language = language_named("python")
    text = "".join(f"def f():\n    a\n    b\n    '{words}'\n" for words in after)
    outline = outline_of(text, language, seconds=60)
    earlier = ChunkTerms.of([f"f def f():     a     b     '{w}'" for w in before], language)
    assert analyse(text, language, outline, earlier.revised) == analyse(text, language, outline)
