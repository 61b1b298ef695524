"""Words and vectors together, over every kind of text."""

import pytest

from support.editor import paths, symbols


def best(editor, query):
    return editor.assemble(query=query, order="relevance")["items"][0]


def test_vectors_find_what_shares_no_word_with_the_question(editor):
    item = best(editor, "remove an account")
    assert item["symbol"] == "delete_user"
    assert item["reason"] == "is close in meaning to the query"


def test_identifiers_prose_chinese_and_japanese_are_found(editor):
    for query, symbol in {
        "rate_for": "rate_for",
        "show the banner": "showBanner",
        "when are refunds paid?": "Running the shop.Refunds",
        "数据表": "table",
        "送料": "showBanner",
    }.items():
        assert best(editor, query)["symbol"] == symbol


def test_accents_and_inflection_do_not_hide_a_docstring(repo, start):
    docstrings = {
        "как вычисляются скидки постоянным клиентам": "Вычисляет скидку для постоянного клиента.",
        "calculo comision envio": "Cálculo de la comisión del envío.",
        "dépôt créé": "Le depot est cree.",
    }
    files = {
        f"m{n}.py": f'def f{n}():\n    """{text}"""\n' for n, text in enumerate(docstrings.values())
    }
    repo.commit(files)
    editor = start(repo.root)
    assert [best(editor, query)["symbol"] for query in docstrings] == ["f0", "f1", "f2"]


@pytest.mark.parametrize("query", ["xqzzy plugh", "how do I make banana bread rise?"])
def test_budget_is_left_unspent_when_nothing_bears_on_the_question(editor, query):
    answer = editor.assemble(query=query)
    assert (answer["match"], answer["items"]) == ("none", [])


def test_other_text_is_searched_in_windows(repo, start):
    tables = (f"CREATE TABLE thing_{n} (\n  id INTEGER\n);\n\n" for n in range(100))
    repo.commit({"schema.sql": "".join(tables) + "CREATE VIEW overdue_invoices AS SELECT 1;\n"})
    answer = start(repo.root).assemble(query="overdue invoices")
    assert "CREATE VIEW overdue_invoices" in answer["text"]
    assert "thing_1 " not in answer["text"]


def test_a_file_is_found_by_its_name(editor):
    assert "shop/storage.py" in paths(editor.assemble(query="storage"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_reads_the_same_however_it_was_saved(shop, editor, encoding):
    clean = editor.assemble(query="数据表")
    shop.write(
        "shop/storage.py", shop.read("shop/storage.py").replace("\n", "\r\n").encode(encoding)
    )
    answer = editor.assemble(query="数据表")
    assert answer["text"].replace(" (encoding guessed: gb18030)", "") == clean["text"]
    saved = [item for item in answer["items"] if item["path"] == "shop/storage.py"]
    guesses = {item.get("guessedEncoding") for item in saved}
    assert guesses == {"gb18030" if encoding == "gbk" else None}
    assert "table" in symbols(clean)
