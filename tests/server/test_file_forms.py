"""Files as people save them give what their clean twins give, and none can harm the server."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.policy.content import ExcludedError, readable_bytes
from ctxmode_index.text.decoding import decode_file, plain
from support.editor import ResponseError, items, paths
from support.repository import function
from support.workspace import running
from syntax.samples import HOSTILE

SCRIPT = '#!/usr/bin/env python\ndef total(cart):\n    """{}"""\n    return sum(cart)\n'
WORDS = {
    "gbk": "计算购物车的总价，包括税费",
    "big5": "計算購物車的總價，包括稅費",
    "shift_jis": "カートの合計金額を表示する",
    "cp1251": "Вычисляет общую стоимость корзины",
    "cp1252": "The café’s price in €",
} | dict.fromkeys(["utf-8-sig", "utf-16", "utf-32"], "Größe 计算")


def test_every_form_gives_the_clean_text_and_its_symbols(repo, start):
    clean = SCRIPT.format("Adds up")
    forms = {name: (SCRIPT.format(words), name, "\r\n") for name, words in WORDS.items()}
    forms |= {"cr": (clean, "ascii", "\r"), "LOUD.PY": (clean.partition("\n")[2], "ascii", "\n")}
    saved = {
        path: text.replace("\n", end).encode(name) for path, (text, name, end) in forms.items()
    }
    saved["mixed"] = clean.replace("\n", "\r", 1).replace("\n", "\r\n", 1).encode()
    saved["ctrl-z"] = clean.encode() + b"\x1a"
    repo.commit(saved)
    editor = start(repo.root)
    for path in saved:
        text = forms[path][0] if path in forms else clean
        answer = editor.assemble("scoped", scope={"paths": [path]}, **editor.at(path, 2))
        assert text[text.index("def") : -1] in items(answer, "cursor")[0]["text"], path
        assert items(answer, "cursor")[0]["symbol"] == "total", path
        assert "\x1a" not in answer["text"]


@pytest.mark.parametrize(
    "text",
    [
        "+/v8 = a+ZeVnLIqe-b\n",
        "~{<:Ky2;S{#,NpJ)l6HK!#~}\n",
        "RED='\x1b[31m'\nBELL='\a'\nJIS='\x1b$B$3$s\x1b(B'\n",
        "GIF89a is a format\n",
        "%PDF-1.4 begins a café's menu\n",
        "PS1='\x01\x1b[0m\x02'\n",
        "# coding: latin-1\n# café\n",
        "# coding: gbk\n# é\n",
        "# coding: shift_jis\nx = '\\~'\n",
        "# coding: utf-16\nx = 1\n",
        "# coding: cp037\nx = 1\n",
        '<meta charset="big5">你好\n',
    ],
    ids=ascii,
)
def test_ascii_and_utf8_are_never_taken_for_anything_else(text):
    assert readable_bytes("a.txt", text.encode())[0] == text


@pytest.mark.parametrize("words", ["café", "Größe", "Copyright © 2020", "25°C", "it’s"])
@pytest.mark.parametrize("cookie", ["", "# coding: utf-8\n"])
def test_one_western_character_is_enough(words, cookie):
    text = cookie + SCRIPT.format(words)
    assert readable_bytes("a.py", text.encode("cp1252"))[0] == text


@pytest.mark.parametrize("encoding", WORDS)
def test_one_comment_decides_however_much_code_is_around_it(encoding):
    code = function("filler") * 500
    text = f"{code}# {WORDS[encoding]}\n{code}"
    assert readable_bytes("a.py", text.encode(encoding))[0] == text


ESCAPES = ["\x1b$B", "\x1b$)C", "\x1b$)A", "\x1b(B", "~{", "~}", "\x0e", "\x0f", "+/v8", "$3"]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(ESCAPES) | st.characters(codec="utf-8", min_codepoint=1)))
def test_any_utf8_is_read_without_a_guess(pieces):
    text = "".join(pieces)
    assert decode_file(text.encode()) == (plain(text), None)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_is_read_by_its_mark_and_is_binary_without_one(encoding):
    text = SCRIPT.format("Größe 计算")
    assert decode_file(f"\ufeff{text}".encode(encoding)) == (text, None)
    assert decode_file(text.encode(encoding)) is None


@pytest.mark.parametrize(
    ("saved_as", "guess"),
    [("gbk", "gb18030"), ("big5", "cp950"), ("shift_jis", "cp932"), ("cp1251", "cp1251")],
)
def test_a_guessed_code_page_is_named(saved_as, guess):
    text = SCRIPT.format(WORDS[saved_as])
    assert decode_file(text.encode(saved_as)) == (text, guess)


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "я"), ("big5", "測試"), ("cp437", "░")])
def test_one_word_is_read_as_a_guess_and_the_code_around_it_is_kept(encoding, word):
    code = function("filler")
    decoded = decode_file(f"{code}# {word}\n{code}".encode(encoding))
    assert decoded.guessed_encoding
    assert decoded.text.count(code) == 2


def test_binary_content_is_still_told_from_text():
    with pytest.raises(ExcludedError, match="binary"):
        readable_bytes("a.py", bytes(range(1, 256)) * 4)


def test_settings_and_ignore_files_are_read_in_every_form(repo, start):
    repo.commit({"café/a.py": "wanted = 1\n", "café/b.py": "wanted = 2\n", "c.py": "wanted = 3\n"})
    editor = start(repo.root)
    for encoding, end in [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]:
        settings = f'[scopes.{encoding}]{end}paths = ["café"]{end}\x1a'
        repo.write(".ctxmode.toml", settings.encode(encoding))
        repo.write(".ctxmodeignore", f"# Keep out{end}café/b.py\x1a".encode(encoding))
        answer = editor.assemble("scoped", scope={"name": encoding}, query="wanted")
        assert paths(answer) == {"café/a.py"}


def test_a_rule_in_a_misread_code_page_stops_all_and_says_so(repo, start):
    repo.commit({"ключи/a.py": "wanted = 1\n", ".ctxmodeignore": "ключи\n".encode("iso8859-5")})
    editor = start(repo.root)
    assert "Save it as UTF-8" in editor.wait()["problems"][0]
    assert editor.assemble(query="wanted", **editor.at("ключи/a.py", 0))["items"] == []


def test_each_mistake_in_the_settings_is_named_with_its_key(repo, start):
    mistakes = {
        "scope.a.paths = ['x']": "`scope` is unknown. Did you mean `scopes`?",
        "rules = 'one'": "`rules` is wrong",
        "rules = ['one', 2]": "`rules[1]` is wrong",
        "[[scopes]]": "`scopes` is wrong",
        "scopes.a = 1": "`scopes.a` is wrong",
        "scopes.a.paths = 'x'": "`scopes.a.paths` is wrong",
        "scopes.a.working_set = true": "`scopes.a.working_set` is unknown",
        "scopes.a.name = 'b'": "`scopes.a` cannot have `name`",
        "[scopes.a]\npaths = [src]": "`paths` is wrong",
        "[scopes.a]\npaths = [\n  'x'\n  'y',\n]": "`paths` is wrong",
        "[scopes.a]\npaths = ['x']\npaths = ['y']": "`paths` is wrong",
        "[scopes.a]\n[scopes.a]": "`scopes.a` is wrong",
        "rules = ['open": "`rules` is wrong",
        "rules = " + "[" * 5000: "nested too deeply",
    }
    editor = start(repo.root)
    for text, message in mistakes.items():
        repo.write(".ctxmode.toml", f"{text}\n")
        with pytest.raises(ResponseError, match=r"\.ctxmode\.toml: ") as refusal:
            editor.assemble("scoped", scope={"name": "a"})
        assert message in str(refusal.value)


def test_components_and_plain_scripts_know_each_other(repo, start):
    repo.commit(
        {
            "web/package.json": "{}",
            "web/src/lib/money.ts": "export function toEuros(cents: number) {\n  return 1;\n}\n",
            "web/src/other.ts": "export function toEuros() {}\nexport function rowKey() {}\n",
            "web/src/Row.vue": """\
                <template><td>Nothing in stock {{ toEuros(2) }}</td></template>
                <script lang="ts">
                import { toEuros } from "@/lib/money";
                export function rowKey(id: number) {
                  return toEuros(id);
                }
                </script>
                """,
            "web/src/Page.svelte": """\
                <script>
                  import { toEuros } from "$lib/money";
                  export function label(cents) {
                    return toEuros(cents);
                  }
                </script>
                """,
            "web/src/main.js": """\
                import { rowKey } from "./Row.vue";
                import { label } from "./Page.svelte";
                rowKey(label(1));
                """,
        }
    )
    editor = start(repo.root)
    assert "Nothing in stock" in editor.assemble(query="nothing in stock")["text"]
    answer = editor.assemble(**editor.at("web/src/Row.vue", 4, 17))
    assert items(answer, "cursor")[0]["symbol"] == "rowKey"
    assert "function toEuros(cents: number)" in answer["text"]

    def callers_once_changed(path, old, new):
        repo.commit()
        repo.replace(f"web/src/{path}", old, new)
        return {each["path"][8:] for each in items(editor.assemble(review={}), "usage")}

    assert callers_once_changed("lib/money.ts", "(cents", "(n") == {"Row.vue", "Page.svelte"}
    assert callers_once_changed("Row.vue", "(id:", "(n:") == {"main.js"}
    assert callers_once_changed("Page.svelte", "label(cents", "label(n") == {"main.js"}
    # These are not what was imported, which only resolving the imports can tell.
    assert not callers_once_changed("other.ts", "() {}", "(n) {}")


def test_a_cursor_in_a_tag_is_given_the_props_of_its_component(repo):
    scripts = {
        "Named.vue": "const props = defineProps<{\n  price: number;\n}>();",
        "Bare.vue": "withDefaults(defineProps<{ price: number }>(), {});",
        "Options.vue": 'export default {\n  name: "a",\n  props: ["price"],\n};',
        "Wrapped.vue": 'export default defineComponent({\n  props: ["price"],\n});',
        "Runes.svelte": "let {\n  price,\n} = $props();",
        "Exported.svelte": "export let price = 0;",
    }
    page = "<script>\n{}</script>\n<template>\n{}</template>\n".format(
        "".join(f'import Part{n} from "./{path}";\n' for n, path in enumerate(scripts)),
        "".join(f'<Part{n} :a="b" />\n' for n in range(len(scripts))),
    )
    files = {p: f'<script lang="ts">\nlet own;\n{code}\n</script>\n' for p, code in scripts.items()}
    with running(repo, files | {"Page.vue": page}) as assemble:
        for row, path in enumerate(scripts, len(scripts) + 3):
            answer = assemble(
                "scoped",
                scope={"workingSet": True, "definitions": True},
                textDocument={"uri": repo.uri("Page.vue")},
                position={"line": row, "character": 14},
            )
            [called] = (i for i in answer["items"] if "the call at the cursor" in i["reason"])
            assert called["path"] == path
            assert "price" in called["text"]


@pytest.mark.parametrize("name", ["indented.py", "comments.py"])
def test_a_text_that_harms_its_grammar_costs_only_its_symbols(repo, start, name):
    """As a small save, as the old side of a review, and as a buffer."""
    text = HOSTILE[name]
    repo.commit({"sound.py": function("sound"), name: text.encode()})
    repo.write(name, b"\n" + text.encode())
    editor = start(repo.root)
    assert editor.wait()["files"] == 2
    editor.assemble(review={})
    editor.open(name, f"\n\n{text}")
    editor.open("sound.py", function("still_sound"))
    answer = editor.assemble(**editor.at(name, 2))
    assert text.partition("\n")[0] in items(answer, "cursor")[0]["text"]
    assert editor.changes()["still_sound"] == "unsaved"
    editor.type(name, (0, 0), "class Mended: ...", (99_999, 0))
    assert editor.changes()["Mended"] == "unsaved"


def test_text_that_is_costly_to_read_naively_is_served(repo, start):
    """Work that is quadratic or worse in any of these would outlast the editor's patience."""
    files = {
        "fence.md": "`" * 900_000 + " `\n" + "\nWords\n",
        "spaced.ts": "import {a," + (" " * 3000 + "\n") * 30 + "b} from './x'\nb.c\n",
        "tsconfig.json": "/* \n" * 200_000,
        "all.ts": "export * from './all'\n" * 300,
        "user.ts": "import {gone} from './all'\nimport {far} from 'package'\ngone.far\n",
    }
    repo.commit({path: text.encode() for path, text in files.items()})
    editor = start(repo.root)
    for path, text in files.items():
        answer = editor.assemble(**editor.at(path, text.count("\n") - 1, 9))
        assert items(answer, "cursor")[0]["path"] == path
