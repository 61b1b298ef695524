import pytest

from ctxmode_index.errors import UsageError
from support.editor import items
from support.repository import function
from support.workspace import files_in, running

PROJECT = """
    -- pricing.py --
    def discount(price, percent):
        saved = price * percent / 100
        return price - saved


    def untouched(price):
        return price
    -- money.py --
    def round_cents(amount):
        return round(amount, 2)
    -- checkout.py --
    from pricing import discount

    def pay(price):
        return discount(
            price,
            percent=10,
        )
    -- report.py --
    from pricing import discount as reduced

    def preview(price):
        return reduced(price, percent=5)
    -- shipping/rates.py --
    def discount(weight):
        return weight

    def quote(weight):
        return discount(weight)
    -- tests/test_pricing.py --
    import pricing

    def test_discount():
        assert pricing.discount(100, percent=50) == 50
"""


@pytest.fixture
def project(repo):
    repo.commit(files_in(PROJECT))
    repo.replace("pricing.py", "percent", "rate")
    repo.replace("pricing.py", "return price - saved", "return round_cents(price - saved)")
    repo.replace("pricing.py", "def discount", "from money import round_cents\n\n\ndef discount")
    return repo


def test_before_after_callers_tests_and_new_definitions(project):
    with running(project) as assemble:
        answer = assemble(review={})
    before, after = items(answer, "changed")
    assert "## pricing.py:1-3 (before)\n```python\ndef discount(price, percent):" in answer["text"]
    assert (before["side"], "side" in after) == ("old", False)
    assert after["text"].startswith("def discount(price, rate):")
    assert {item["symbol"] for item in items(answer, "usage")} == {
        "pay",
        "preview",
        "test_discount",
    }
    assert [item["symbol"] for item in items(answer, "definition")] == ["round_cents"]
    assert "untouched" not in answer["text"]


def test_every_call_that_breaks_comes_before_all_else(project):
    callers = {
        f"app/{n}.py": "from pricing import discount\n"
        + function(f"use_{n}", f"discount({n}, percent=1)")
        for n in range(60)
    }
    for path, text in callers.items():
        project.write(path, text)
    project.git("add", "app")
    project.git("commit", "-qm", "More callers")
    with running(project) as assemble:
        text = assemble(review={})["text"]
    assert text.count("percent=1)") == 60
    assert "percent=10," in text


def test_a_base_covers_commits_renames_and_deletions(project):
    project.git("checkout", "-qb", "topic")
    project.git("mv", "report.py", "summary.py")
    project.git("rm", "-q", "money.py")
    project.commit()
    with running(project) as assemble:
        assert assemble(review={})["items"] == []
        for base in ("main", "main..."):
            changed = items(assemble(review={"base": base}), "changed")
            assert {item["symbol"] for item in changed} == {"discount", "round_cents"}
        with pytest.raises(UsageError, match=r"`review\.base` is `--output=x`"):
            assemble(review={"base": "--output=x"})


def test_the_old_side_obeys_the_gate_and_the_scope(repo):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    files = {".env": "A=ZANZIBAR\n", "local.py": "ZANZIBAR = 1\n", "out/a.py": "ELSEWHERE = 1\n"}
    repo.commit(files | {"in/b.py": function("login", repr(token))})
    repo.git("rm", "-q", *files)
    repo.write(".gitignore", "local.py\n")
    repo.write("in/b.py", function("login", "read_token()"))
    with running(repo) as assemble:
        everything, scoped = (
            assemble(review={}),
            assemble("scoped", scope={"paths": ["in"]}, review={}),
        )
    assert "ELSEWHERE" in everything["text"]
    assert "[REDACTED]" in scoped["text"]
    assert "ELSEWHERE" not in str(scoped)
    assert "ZANZIBAR" not in str(everything)
    assert token not in str(everything)
