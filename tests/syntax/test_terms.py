import pytest

from ctxmode_index.search.terms import count_terms, name_term, part_term, parts


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("parseHTTPHeaders", ["pars", "http", "header"]),
        ("deleting_the_users", ["delet", "user"]),
        ("URLs", ["url"]),
        ("ＩＯＥｒｒｏｒ", ["io", "error"]),
        ("Größe", ["gross"]),
        ("obtenerÚltimoAño", ["obten", "ultimo", "ano"]),
        ("ÉTAT_FINAL", ["etat", "final"]),
        ("получитьHTTPОтвет", ["получ", "http", "ответ"]),
        ("headers—parsed", ["header", "pars"]),
        ("⚠️warning", ["warn"]),
        ("как", []),
        ("删除用户id", ["删", "除", "用", "户", "删除", "除用", "用户", "id"]),
    ],
)
def test_a_word_is_split_and_stemmed(word, expected):
    assert parts(word) == expected


@pytest.mark.parametrize(
    "forms",
    [
        "comisión comision COMISIÓN comisio\u0301n",
        "cafés cafes",
        "Łódź lodz",
        "œuvre oeuvre",
        "İşlem islem",
        "đường duong",
        "Вычисляет вычисляются",
        "постоянный постоянного ПОСТОЯННЫМ",
        "счёт счета",
        "πελάτης πελατες",
        "الكتاب كِتَاب",
        "किताब किताबें",
        "שָׁלוֹם שלום",
    ],
)
def test_a_word_has_one_part_however_it_is_accented_or_inflected(forms):
    (found,) = {tuple(parts(form)) for form in forms.split()}
    assert len(found) == 1


def test_a_name_keeps_its_accents():
    terms = set(count_terms(["año_fiscal。"], is_code=True).terms)
    assert {term for term in terms if term % 2} == {name_term("año_fiscal")}


def test_each_text_has_its_parts_and_the_names_that_it_uses():
    found = count_terms(["cart.total(cart)", "", "rate_for"], is_code=True)
    assert set(zip(found.texts, found.terms, found.counts, strict=True)) == {
        (0, part_term("cart"), 2),
        (0, name_term("cart"), 2),
        (0, part_term("total"), 1),
        (0, name_term("total"), 1),
        (2, part_term("rate"), 1),
        (2, name_term("rate_for"), 1),
    }


def test_in_prose_only_what_looks_like_an_identifier_is_a_name():
    terms = set(count_terms(["Call showBanner now"], is_code=False).terms)
    assert {term for term in terms if term % 2} == {name_term("showBanner")}
