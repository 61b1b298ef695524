import pytest

from ctxmode_index.search import inflections, part_terms
from ctxmode_index.search.inflection import MOST_WORDS


def terms(words):
    return {term for word in words for term in part_terms(word)}


@pytest.mark.parametrize(
    ("question", "written"),
    [
        ("¿dónde se calculan los envíos?", "Calcula envío"),
        ("calculo comision envio", "calcular comisiones enviados"),
        ("onde sao feitas as validacoes", "validação"),
        ("où sont calculées les remises ?", "Calcule remise calculer"),
        ("dove viene calcolato lo sconto", "Calcola sconti"),
        ("wie werden Rechnungen gespeichert", "Speichert Rechnung"),
        ("wo wird die Größe geprüft", "groesse prüfen"),
        ("wo wird die Groesse berechnet", "Größen Berechnung"),
    ],
)
def test_a_question_gains_the_forms_that_code_may_have(question, written):
    wanted = terms(written.split())
    assert not wanted <= terms(question.split())
    assert wanted <= terms(form for forms in inflections(question) for form in forms)


def test_each_word_leads_forms_with_distinct_terms_and_function_words_have_none():
    found = inflections("cómo se validan los pedidos en OrderForm")
    assert [forms[0] for forms in found] == ["validan", "pedidos"]
    assert all(len(terms(forms)) == len(forms) for forms in found)


@pytest.mark.parametrize(
    "question",
    [
        "",
        "how does the worker die on a signal",
        "parse config",
        "createStore",
        "nvm 如何安装",
        "как считать nvm",
    ],
)
def test_other_questions_gain_nothing(question):
    assert inflections(question) == []


def test_only_the_start_of_a_long_text_is_inflected():
    words = [f"pal{a}{b}bra" for a in "bcdfghjkl" for b in "aeiou"]
    assert len(inflections(f"donde {' '.join(words)}")) == MOST_WORDS
