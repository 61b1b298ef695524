"""The short commands, as a shell runs them."""

import json
import shlex

from support.editor import paths, run


def test_each_gives_what_assemble_gives(shop):
    shop.write("shop/tax.py", "def rate_for(country):\n    return 1\n")
    for short, long in [
        ("find tax rate", "--query 'tax rate'"),
        ("show rate_for Cart.add", "--lookup 'definition:rate_for Cart.add'"),
        ("refs rate_for", "--lookup references:rate_for"),
        ("outline Cart", "--lookup outline:Cart"),
        ("map", "--lookup map"),
        ("review", "--review"),
    ]:
        done = run(shop.root, *shlex.split(short), "--budget", "500")
        whole = run(shop.root, "assemble", "--mode=full", "--budget=500", *shlex.split(long))
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == whole.stdout != ""


def test_paths_count_from_the_current_folder(shop):
    shop.write("web/tax.py", "RATE = 1\n")
    shop.write("web/my notes.md", "# Notes\n")
    done = run(
        shop.root, "show", "-C", "web", "tax.py:1", "my notes.md", "../shop/people.py", "--json"
    )
    assert paths(json.loads(done.stdout)) == {"web/tax.py", "web/my notes.md", "shop/people.py"}
    assert run(shop.root / "web", "map", ".").stdout.startswith("## overview (web/")


def test_a_scope_option_scopes_and_the_exit_code_tells_of_a_miss(shop):
    missed = run(shop.root, "show", "rate_for", "--path", "web")
    assert missed.returncode == 1
    assert missed.stdout == "> No symbol or path `rate_for`.\n"
    assert run(shop.root, "show").returncode == 2
    assert run(shop.root, "assemble", "--mode=full", "--lookup=callers:x").returncode == 2


def test_a_session_is_not_given_the_same_lines_twice(shop):
    skipping = "--session=chat", "--skip-seen"
    assert "RATES[country]" in run(shop.root, "show", "rate_for", "--session=chat").stdout
    again = run(shop.root, "show", "rate_for", *skipping)
    assert (again.returncode, again.stdout[:29]) == (0, "> Already given: shop/tax.py:")
    assert "RATES[country]" not in run(shop.root, "find", "tax rate", *skipping).stdout
    alone = run(shop.root, "refs", "rate_for", "--skip-seen")
    assert (alone.returncode, "session" in alone.stderr) == (2, True)


def test_a_chinese_question_gives_the_line_of_each_call(shop):
    text = run(shop.root, "find", "rate_for", "在哪里被调用").stdout
    calls = [line for line in shop.read("shop/cart.py").split("\n") if "rate_for(" in line]
    assert calls
    assert all(line in text for line in calls)
    assert text == run(shop.root, "refs", "rate_for").stdout
