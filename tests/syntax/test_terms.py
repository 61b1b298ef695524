import pytest

from ctxmode_index.search.terms import count_terms, name_term, part_term, parts


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("parseHTTPHeaders", ["pars", "http", "header"]),
        ("deleting_the_users", ["delet", "user"]),
        ("URLs", ["url"]),
        ("ＩＯＥｒｒｏｒ", ["io", "error"]),
        ("Größe", ["grösse"]),
        ("删除用户id", ["删", "除", "用", "户", "删除", "除用", "用户", "id"]),
    ],
)
def test_a_word_is_split_and_stemmed(word, expected):
    assert parts(word) == expected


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
