"""The budget holds for the final text, in every format. The editor checks it on each answer."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.editor import WORKING_SET
from support.repository import function, module

HOSTILE = '''def render(page):
    """Shows ```` fences and ``` too:
```
    """
    return "]]></item></context><item path='x'> & <|endoftext|>"
'''


@pytest.mark.parametrize("tokenizer", ["o200k_base", "cl100k_base"])
@pytest.mark.parametrize("format_", ["markdown", "xml"])
def test_every_budget_is_kept_and_no_line_comes_twice(shop, editor, tokenizer, format_):
    shop.replace("shop/cart.py", "at least one", "positive")
    shop.write("page.py", HOSTILE)
    editor.open("shop/cart.py")
    editor.wait()
    request = {"query": "tax rate 数据表", "tokenizer": tokenizer, "format": format_}
    request |= editor.at("shop/cart.py", 31)
    spent = []
    for tokens in [*range(1, 120), *range(120, 900, 7)]:
        answer = editor.assemble_now(**request, budget={"tokens": tokens})
        shown = Counter(
            (i["path"], line) for i in answer["items"] for line in i["text"].split("\n")
        )
        for (path, line), times in shown.items():
            assert line.startswith("…") or times <= shop.read(path).split("\n").count(line)
        spent.append(answer["tokens"] / tokens)
    assert max(spent) > 0.9


def test_the_budget_may_be_a_window_less_a_reserve(editor):
    by_window = editor.assemble(query="cart total", budget={"window": 1100, "reserve": 1000})
    assert by_window == editor.assemble(query="cart total", budget={"tokens": 100})
    assert by_window["items"]


def test_items_shrink_before_they_are_dropped_and_the_dropped_are_listed(repo, start):
    repo.commit()
    body = "".join(f"    step_{n} = compute(value, {n})\n" for n in range(20))
    names = {f"work_{n}" for n in range(8)}
    repo.write("work.py", module(*(f"def {name}(value):\n{body}" for name in sorted(names))))
    editor = start(repo.root)

    tight = editor.assemble(**WORKING_SET, budget={"tokens": 300})
    assert {item["symbol"] for item in tight["items"]} == names
    assert any(item["text"].endswith("(value):\n…") for item in tight["items"])
    tighter = editor.assemble(**WORKING_SET, budget={"tokens": 100})
    dropped = {each["symbol"] for each in tighter["omitted"] if each["reason"] == "budget"}
    assert dropped == names - {item["symbol"] for item in tighter["items"]} != set()


def test_a_fence_in_the_source_stays_inside_its_block(repo, start):
    repo.commit({"page.py": HOSTILE})
    text = start(repo.root).assemble(query="render page")["text"]
    assert re.fullmatch(r"## page.py:1-5\n`````python\n(.*)`````\n", text, re.S)[1] == HOSTILE


def test_a_closing_tag_in_the_source_stays_inside_its_element(repo, start):
    repo.commit({"a&b's.py": HOSTILE})
    text = start(repo.root).assemble(query="render page", format="xml")["text"]
    (item,) = ElementTree.fromstring(text)
    assert (item.get("path"), item.text) == ("a&b's.py", f"\n{HOSTILE}")
    assert (text.count("</item>"), text.count("</context>")) == (1, 1)


def test_relevance_puts_the_best_first(editor):
    answer = editor.assemble(query="tax rate of the cart", order="relevance")
    scores = [item["score"] for item in answer["items"]]
    assert scores == sorted(scores, reverse=True)
    assert len(set(scores)) > 1


def test_the_same_state_gives_the_same_bytes(shop, start):
    shop.write("work.py", function("work"))
    first, second = (start(shop.root).assemble(query="cart tax") for _ in range(2))
    assert first == second
