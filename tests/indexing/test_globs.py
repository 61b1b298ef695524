import pytest

from ctxmode_index import globs
from ctxmode_index.globs import glob_spec


def test_case_line_ends_and_negation():
    assert not glob_spec(["*.SQL"]).match_file("a.sql")
    assert glob_spec(["*.SQL"], ignore_case=True).match_file("a.sql")
    assert glob_spec(["secret.py"]).match_file("a\nb/secret.py")
    verdict = glob_spec(["# a comment", "*.py", "!kept.py"]).check_file("kept.py")
    assert (verdict.include, verdict.index) == (False, 2)


def test_a_malformed_line_is_refused():
    with pytest.raises(ValueError, match="range"):
        glob_spec(["[z-a]"])


def test_a_pattern_that_would_take_for_ever_gives_up(monkeypatch):
    monkeypatch.setattr(globs, "MATCH_SECONDS", 0.05)
    with pytest.raises(TimeoutError):
        glob_spec(["*a" * 30 + "*b"]).match_file("a" * 20_000 + "bc")
