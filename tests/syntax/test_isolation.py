"""Texts that crash or stall a grammar cost their own symbols, and spoil no later parse."""

import contextlib
import sys

import psutil
import pytest

from ctxmode_index.languages import language_named
from ctxmode_index.syntax.parse import MOST_SYMBOLS, outline_of
from syntax.samples import HOSTILE, checked_outline

PYTHON = language_named("python")


def names(text):
    return [each.name for each in checked_outline(text, PYTHON).symbols]


def parsers():
    children = psutil.Process().children()
    return [each for each in children if "parser_process" in " ".join(each.cmdline())]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_text_spoils_no_later_parse(name):
    language = language_named(name.rpartition(".")[2])
    with contextlib.suppress(TimeoutError):
        assert not outline_of(HOSTILE[name], language, seconds=0.1).symbols
    assert names("def g(): ...") == ["g"]


def test_the_deadline_stops_a_parse_that_is_merely_long():
    with pytest.raises(TimeoutError):
        outline_of("def f():\n    pass\n" * 300_000, PYTHON, seconds=0.02)


def test_a_process_that_is_ended_from_outside_costs_nothing():
    assert names("x = 1") == ["x"]
    ended = parsers()
    for process in ended:
        process.kill()
    assert ended
    assert names("y = 1") == ["y"]


def test_a_process_that_cannot_start_is_not_blamed_on_the_text(monkeypatch):
    for process in parsers():
        process.kill()
    monkeypatch.setattr(sys, "executable", "git")
    with pytest.raises(OSError, match="did not start"):
        names("x = 1")


def test_a_text_with_too_many_symbols_gives_windows():
    markdown = language_named("markdown")
    assert len(checked_outline("# a\n" * MOST_SYMBOLS, markdown).symbols) == MOST_SYMBOLS
    assert not checked_outline("# a\n" * (MOST_SYMBOLS + 1), markdown).symbols


def test_symbols_that_are_piled_on_the_same_lines_give_windows():
    def declaration(count):
        return "int " + ", ".join(f"v{n}" for n in range(count)) + ";\n"

    assert len(checked_outline(declaration(1000), language_named("c")).symbols) == 1000
    assert not checked_outline(declaration(5000), language_named("c")).symbols


def test_an_annotation_that_is_being_typed_at_the_very_end_stalls_nothing():
    outline = checked_outline("class Cart\n\nval x: Int\n@Marked", language_named("kotlin"))
    assert outline.symbols[0].name == "Cart"
