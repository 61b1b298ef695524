"""Questions as people write them, each with the function that must come first."""

import pytest

from support.repository import function
from support.workspace import running

PYTHON_TRACEBACK = """Traceback (most recent call last):
  File "/usr/lib/python3/site-packages/web/storage.py", line 3, in handle
    return view()
  File "C:\\deploy\\app\\shop\\cart.py", line 90, in total
    gross = net * (1 + rate_for(self.country))
  File "C:\\deploy\\app\\shop\\tax.py", line 2, in rate_for
    return RATES[country]
KeyError: 'XX'
"""
NODE_TRACEBACK = """TypeError: Cannot set properties of null
    at Object.run (/srv/build/web/banner.ts:3:23)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
"""
BUG_REPORT = (
    "Totals are a cent off\n\nSince the last release a cart's total is rounded wrongly once "
    "tax is added.\n"
    + "I tried it in two browsers and on my phone, and it happens every time. "
    * 40
)


@pytest.mark.parametrize(
    ("query", "symbol"),
    [
        ("where is the tax rate of a country looked up?", "rate_for"),
        ("Cart.subtotal", "Cart.subtotal"),
        ("`table()`", "table"),
        ("web/banner.ts", "showBanner"),
        ("shop/cart.py:23", "Cart.add"),
        ("LookupError: no tax rate is known for Narnia", "rate_for"),
        ("quantity must be at least one", "Cart.add"),
        (PYTHON_TRACEBACK, "rate_for"),
        (NODE_TRACEBACK, "showBanner"),
        ("删除用户", "delete_user"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_the_best_item(shop, query, symbol):
    with running(shop) as assemble:
        assert assemble(query=query, order="relevance")["items"][0]["symbol"] == symbol


def test_a_long_report_finds_its_function_through_the_chatter(shop):
    with running(shop) as assemble:
        assert "gross.quantize" in assemble(query=BUG_REPORT, budget={"tokens": 200})["text"]


def test_every_frame_of_ours_is_shown_though_its_lines_have_moved(shop):
    with running(shop) as assemble:
        answer = assemble(query=PYTHON_TRACEBACK, budget={"tokens": 200})
    assert "return RATES[country]" in answer["text"]
    assert "gross = net" in answer["text"]
    assert "storage.py" not in answer["text"]


def test_a_jvm_frame_is_found_by_its_package(repo):
    def source(package):
        return (
            f"package {package};\n\nclass Main {{\n    void run() {{\n        go();\n    }}\n}}\n"
        )

    files = {f"src/org/{name}/Main.java": source(f"org.{name}") for name in ("one", "two")}
    with running(repo, files) as assemble:
        answer = assemble(query="\tat org.two.Main.run(Main.java:5)", order="relevance")
    assert answer["items"][0]["path"] == "src/org/two/Main.java"


def test_the_code_that_raises_beats_the_tests_that_quote_it(repo):
    message = "the ledger is closed for this period"
    tests = {
        f"tests/test_{n}.py": function(f"test_ledger_closed_{n}", repr(message)) for n in range(20)
    }
    source = f'def post(entry):\n    check(entry)\n    raise Locked(f"{message}: {{entry}}")\n'
    with running(repo, tests | {"books.py": source}) as assemble:
        answer = assemble(query=f"Locked: {message}: 2026-04", order="relevance")
    assert answer["items"][0]["symbol"] == "post"
