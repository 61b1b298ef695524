"""What each kind of lookup gives, and what it says of the rest."""

import re

import pytest

from ctxmode.context.lookup.answers import whole_or_outline
from ctxmode.context.resolve.definitions import Defined
from ctxmode_index.errors import UsageError
from ctxmode_index.search import FileKey
from support.editor import paths
from support.items import rows_of
from support.workspace import files_in, running

FILES = files_in('''
    -- README.md --
    # Shop

    [![build](https://example.invalid/b.svg)](https://example.invalid)

    A small **shop** that adds up [carts](docs/carts.md) and works out their tax.
    -- pyproject.toml --
    [project.scripts]
    shop = "shop.till:ring_up"
    -- shop/__init__.py --
    """Carts, orders and the till. Nothing else."""
    from shop.cart import Cart
    -- shop/cart.py --
    timeout = 5


    class Basket:
        def clear(self):
            self.items = []


    class Cart(Basket):
        def total(self):
            net = sum(self.items)
            return net * 1.2
    -- shop/order.py --
    class Order:
        def total(self):
            return 0
    -- shop/till.py --
    import json

    from shop import Cart
    from shop.order import Order


    def ring_up(cart: Cart, order: Order, thing):
        first = cart.total()
        second = order.total()
        return json.dumps(thing.total())
    -- tests/cart.py --
    class Cart:
        """A stand-in, which is longer than the real one."""

        a = 1
        b = 2
        c = 3
    ''')
LONG = "class Ledger:\n" + "".join(
    f"    def entry_{n}(self, amount):\n        return post(amount, {n})\n\n" for n in range(144)
)


@pytest.fixture
def assemble(repo):
    with running(repo, FILES) as assemble:
        yield assemble


def lookup(kind, target=""):
    return {"lookup": {"kind": kind, "target": target}}


def selected(item, files=FILES):
    start, end = item["selectionRange"].values()
    return files[item["path"]].split("\n")[start["line"]][start["character"] : end["character"]]


def followed(assemble, query, tokens):
    """The answers to a query, and to each request for the rest that their notes give."""
    while query:
        yield (answer := assemble(query=query, budget={"tokens": tokens}))
        query = next(iter(re.findall(r"The rest: `(.+?)`", " ".join(answer.get("notes", ())))), "")


def test_every_spelling_of_a_method_gives_it_whole(assemble, repo):
    spellings = "Cart.total Cart::total Cart#total shop.cart.Cart.total shop.Cart.total()"
    spellings += " shop/cart.py:total cart.py:Cart.total shop/cart.py:11 shop/cart.py:10-12"
    for target in [*spellings.split(), f"{repo.root}/shop/cart.py:12:9"]:
        [item] = assemble(**lookup("definition", target))["items"]
        assert item["text"].split("\n") == FILES["shop/cart.py"].split("\n")[9:12], target
        assert item["symbol"] == "Cart.total"


def test_the_main_definition_comes_before_a_line_for_each_other(assemble):
    main, *others = assemble(**lookup("definition", "Cart"))["items"]
    assert (main["path"], selected(main)) == ("shop/cart.py", "Cart")
    assert main["text"].endswith("net * 1.2")
    assert [each["text"] for each in others] == ["from shop.cart import Cart", "class Cart:"]


def test_an_inherited_method_and_several_targets(assemble):
    answer = assemble(**lookup("definition", "ring_up Cart.clear Cart.totl"))
    assert [item["symbol"] for item in answer["items"]] == ["ring_up", "Basket.clear"]
    assert answer["match"] == "weak"
    assert "Did you mean Cart.total?" in answer["text"]


def test_overloads_prototypes_and_impl_blocks_belong_to_a_definition(repo):
    files = {
        "A.java": "class A {\n  void put(int n) {}\n  void get() {}\n  void put(String s) {}\n}\n",
        "src/lib.rs": "pub struct Cart;\nmod more;\n",
        "src/more.rs": "use crate::Cart;\nimpl Cart {\n    fn clear(&self) {}\n}\n",
        "load.h": "int load(int id);\n",
        "load.c": "int load(int id) {\n    return id;\n}\n",
    }
    with running(repo, files) as assemble:
        [put] = assemble(query="show A.put")["items"]
        assert put["text"] == "  void put(int n) {}\n… 4:\n  void put(String s) {}"
        for name, wanted in ("Cart", ["src/lib.rs", "src/more.rs"]), ("load", ["load.c", "load.h"]):
            answer = assemble(query=f"show {name}")
            assert [item["path"] for item in answer["items"]] == wanted
            assert "namesake" not in answer["text"]


def test_what_is_too_long_is_outlined_and_the_notes_lead_to_all_the_rest(repo):
    with running(repo, {"my books/ledger.py": LONG}) as assemble:
        answers = list(followed(assemble, "show Ledger", 400))
        shown = len(re.findall("def entry_", answers[0]["text"]))
        assert f"{shown} of 144 methods" in answers[0]["text"]
        assert "return" not in answers[0]["text"]
        names = [n for each in answers for n in re.findall(r"def entry_(\d+)", each["text"])]
        assert names == list(map(str, range(144)))

        answers = followed(assemble, "show ledger.py:1-500", 500)
        amounts = [n for each in answers for n in re.findall(r"amount, (\d+)", each["text"])]
        assert amounts == names


def test_references_that_are_cut_can_all_be_had(repo):
    files = {"books.py": "def post(a, b): ...\n"}
    files |= {f"{name}/ledger.py": f"from books import post\n{LONG}" for name in ("a", "b/c")}
    with running(repo, files) as assemble:
        answers = list(followed(assemble, "refs post", 1000))
    assert "of 288 references" in answers[0]["text"]
    items = (item for answer in answers for item in answer["items"])
    calls = [(i["path"], n) for i in items for n in re.findall(r"amount, (\d+)", i["text"])]
    assert len(calls) == len(set(calls)) == 288


def test_resolved_calls_stand_apart_from_namesakes(assemble):
    answer = assemble(**lookup("references", "Cart.total"))
    resolved, unresolved = answer["items"]
    assert resolved["text"].endswith("first = cart.total()")
    assert unresolved["text"].endswith("thing.total())")
    assert selected(resolved) == selected(unresolved) == "total"
    assert answer["text"].count("(unresolved: same name)") == 1
    assert "order.total()" not in answer["text"]
    assert "1 use of something else" in answer["text"]


def test_references_to_a_file_and_to_a_library(assemble):
    assert paths(assemble(**lookup("references", "shop/order.py"))) == {"shop/till.py"}
    answer = assemble(**lookup("references", "json.dumps"))
    assert (answer["match"], selected(answer["items"][0])) == ("weak", "dumps")


def test_the_name_at_the_cursor_is_shown_though_it_is_in_sight(repo):
    files = FILES | {"shop/till.py": FILES["shop/till.py"].replace("order.total", "order.to$0tal")}
    with running(repo, files) as assemble:
        assert assemble(**lookup("definition"))["items"][0]["symbol"] == "Order.total"
        assert "second = order.total()" in assemble(**lookup("references"))["items"][0]["text"]
        [outline] = assemble(**lookup("outline"))["items"]
        assert outline["text"].startswith("def ring_up")


def test_no_target_and_no_cursor_is_a_mistake(assemble):
    with pytest.raises(UsageError, match="needs a `target`"):
        assemble(**lookup("definition"))


def test_outlines(assemble):
    [item] = assemble(**lookup("outline", "shop/cart.py"))["items"]
    assert rows_of(item, FILES["shop/cart.py"].split("\n")) == [0, 1, 2, 3, 4, 8, 9]
    assert "cart.py (12 lines) Basket, Cart" in assemble(**lookup("outline", "shop/"))["text"]


@pytest.mark.parametrize("tokens", [200, 20_000])
def test_the_map(assemble, tokens):
    text = assemble(**lookup("map"), budget={"tokens": tokens})["text"]
    assert "\nA small shop that adds up carts and works out their tax.\n" in text
    assert "shop/ (4) Carts, orders and the till.\n" in text
    assert "Entry points:\n  shop/till.py:ring_up (shop)\n" in text
    assert "Most depended on:\n  shop/cart.py:Cart\n" in text


def test_what_is_not_there(assemble):
    for target, said in [
        ("ring_upp", "Did you mean ring_up?"),
        ("ringUp", "Did you mean ring_up?"),
        ("shop/tills.py", "Did you mean shop/till.py"),
        ("cart.py", "Name one: shop/cart.py, tests/cart.py"),
        ("shop/order.py:90-99", "has 3 lines"),
    ]:
        answer = assemble(**lookup("definition", target))
        assert (answer["match"], answer["items"]) == ("none", [])
        assert said in answer["text"]


def test_odd_targets_and_budgets_get_an_answer(assemble):
    odd = [
        "'",
        "::",
        ".",
        "/",
        "..",
        ":0",
        "order.py:0",
        "order.py:3-1",
        "a\0b",
        "\ud800",
        "(" * 99,
    ]
    odd += ["Cart in", "Cart in nowhere", "Cart shop/ README.md", "x " * 99, "$", "Cart.", "Shop"]
    for kind in ("definition", "references", "implementations", "outline", "map"):
        for target in odd:
            for tokens in (1, 30, 4000):
                answer = assemble(**lookup(kind, target), budget={"tokens": tokens})
                assert answer["tokens"] <= tokens
                assert answer["text"] or tokens < 4000, (kind, target)


PHRASES = {
    ("references", "Cart.total"): [
        "who calls Cart.total?",
        "Where is `Cart.total()` used?",
        "find all callers of the Cart.total method",
        "refs Cart.total",
        "Cart.total 在哪里被调用\uff1f",
        "谁调用了Cart.total",
        "哪些地方用到了 Cart.total 方法",
    ],
    ("definition", "Order"): ["where is Order defined", "show Order", "Order类在哪里定义的"],
    ("definition", "shop/till.py:8"): ["shop/till.py:8", "`show till.py:8`"],
    ("definition", "shop/till.py"): ["till.py"],
    ("implementations", "Basket"): ["subclasses of Basket", "Basket 有哪些子类", "impls Basket"],
    ("outline", "Order"): ["methods of Order", "outline Order", "Order有哪些方法"],
    ("map", ""): ["give me an overview", "What does this project do?", "这个项目是做什么的"],
    ("map", "shop"): ["map shop", "overview of shop/"],
}


def test_a_query_that_plainly_asks_gets_the_same(assemble):
    for asked, queries in PHRASES.items():
        expected = assemble(**lookup(*asked))
        assert expected["match"] == "strong"
        for query in queries:
            assert assemble(query=query) == expected, query


def test_no_reference_is_lost_between_the_items_of_one_function(repo):
    lines = [
        "from cart import Cart",
        "def pay(cart: Cart, thing):",
        "    if cart.total():",
        "        pass",
        "    elif thing.total():",
        "        return cart.total() + 1",
    ]
    files = {"cart.py": "class Cart:\n    def total(self): ...\n", "pay.py": "\n".join(lines)}
    with running(repo, files) as assemble:
        text = assemble(query="refs Cart.total")["text"]
    assert [text.count(line) for line in lines if "total" in line] == [1, 1, 1]


def test_other_queries_are_searched(assemble):
    for query in [
        "where is the timeout defined?",
        "show total to the user",
        "who calls checkout on a cart?",
        "who calls the_cart?",
        "map items",
    ]:
        items = assemble(query=query)["items"]
        assert {item["source"] for item in items} <= {"retrieved", "changed"}, query
        assert not any("asked for" in i["reason"] and i["source"] == "definition" for i in items)


HIDDEN = {
    "private/vault.py": "from shop.cart import Cart\nclass Vault(Cart):\n    def total(self):\n"
    "        return Cart.total(self)\ndef ring_upp(): ...\n",
    "private/README.md": "Where all the money is kept.\n",
}
TARGETS = (
    "Cart Cart.total total Vault vault.py private/vault.py:900 private/ ring_upp shop/cart.py ."
)


def all_answers(assemble, **params):
    kinds = "definition", "references", "implementations", "outline", "map"
    answers = (assemble(**lookup(k, t), **params) for k in kinds for t in TARGETS.split())
    return [(each["match"], each["text"]) for each in answers]


def test_nothing_outside_the_scope_or_the_policy_changes_an_answer(assemble, repo):
    scoped = {"mode": "scoped", "scope": {"exclude": ["private", ".ctxmodeignore"]}}
    repo.commit({"private/other.txt": "x\n", ".ctxmodeignore": "\n"})
    with running(repo) as fresh:
        before = all_answers(fresh, **scoped)
    repo.commit(HIDDEN)
    with running(repo) as fresh:
        assert all_answers(fresh, **scoped) == before
        assert all_answers(fresh) != before
    repo.commit({".ctxmodeignore": "private/vault.py\nprivate/README.md\n"})
    with running(repo) as fresh:
        assert all_answers(fresh, mode="scoped", scope={"exclude": ["*.txt", ".ctx*"]}) == before


def test_the_working_set_and_omit_are_obeyed(repo):
    with running(repo, FILES | HIDDEN) as assemble:
        tabs = [{"uri": repo.uri("shop/cart.py")}]
        for scope in {"workingSet": True}, {"workingSet": True, "definitions": True}:
            answers = all_answers(assemble, mode="scoped", scope=scope, tabs=tabs, omit=["changed"])
            headings = {path for _, text in answers for path in re.findall(r"## ([^:\s]+)", text)}
            assert headings == {"shop/cart.py"}
            assert not any(re.search("till|money|Order|lines", text) for _, text in answers)
        for kind, source in ("definition",) * 2, ("references", "usage"), ("map", "overview"):
            asked = lookup(kind, "." if kind == "map" else "Cart")
            assert {item["source"] for item in assemble(**asked)["items"]} == {source}
            assert not assemble(**asked, omit=[source, "changed"])["items"]


def test_one_symbol_for_another_source_is_whole_or_else_outlined(repo, monkeypatch):
    def ledger(given):
        file = given.scoped.searcher.find(FileKey(given.scoped.folders[0].root, "ledger.py"))
        document = given.scoped.searcher.document(file)
        defined = Defined(file, document, document.outline.symbols[0])
        return whole_or_outline(given, defined, given.budget)

    monkeypatch.setattr("ctxmode.context.sources.question.findings", ledger)
    with running(repo, {"ledger.py": LONG}) as assemble:
        assert assemble(query="Ledger")["items"][0]["text"] == LONG.strip()
        assert "of 144 methods" in assemble(query="Ledger", budget={"tokens": 300})["text"]


def test_rust_items_inside_a_macro_are_symbols(repo):
    source = "cfg_rt! {\n    /// Starts.\n    pub fn spawn() {\n        go();\n    }\n}\n"
    source += "fn derive() {\n    quote! {\n        fn spawn() {}\n    }\n}\n"
    with running(repo, {"src/lib.rs": source}) as assemble:
        [item] = assemble(query="show spawn")["items"]
    assert item["text"].split("\n") == source.split("\n")[1:5]


def test_subclasses_of_a_librarys_type(repo):
    source = "class Full(Exception): ...\nclass TooFull(Full): ...\nclass Other(dict): ...\n"
    with running(repo, {"errors.py": source}) as assemble:
        [item] = assemble(**lookup("implementations", "Exception"))["items"]
    assert item["text"].split("\n") == source.split("\n")[:2]


def test_a_long_comment_gives_way_to_the_code(repo):
    source = "/// It starts a task, and gives a handle.\n" * 60 + "pub fn spawn() {\n    go();\n}\n"
    with running(repo, {"lib.rs": source}) as assemble:
        answer = assemble(query="show spawn", budget={"tokens": 200})
    assert answer["items"][0]["text"] == "pub fn spawn() {\n    go();\n}"
    assert answer["notes"] == ("The comment above it: `show lib.rs:1-60`.",)
