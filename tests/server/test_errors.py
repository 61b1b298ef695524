"""Every request gets an answer, and a bad one is told its mend."""

import pytest

from support.editor import ResponseError

HERE = {"textDocument": {"uri": "untitled:1"}}
FIRST, SECOND = {"line": 0, "character": 0}, {"line": 1, "character": 0}
MISTAKES = [
    (None, "`mode` is required. Give one of: full, scoped, reset."),
    ([1], "`params` is wrong"),
    ({"mode": "everything"}, "`mode` is wrong: invalid enum value 'everything'. Give one of"),
    ({"mode": "full", "budgett": 1}, "`budgett` is unknown. Did you mean `budget`?"),
    ({"mode": "full", "not an identifier": 1}, "`not an identifier` is unknown. Choose from: mode"),
    ({"mode": "full", "budget": 100}, "Give {tokens} or {window, reserve}."),
    ({"mode": "full", "budget": {"tokens": 0}}, "`budget.tokens` is wrong"),
    ({"mode": "full", "budget": {"tokens": True}}, "Give from 1 to 10,000,000 tokens."),
    ({"mode": "full", "budget": {}}, "`budget` is wrong. Give either"),
    ({"mode": "full", "budget": {"tokens": 1, "window": 9, "reserve": 1}}, "Give either"),
    ({"mode": "full", "budget": {"window": 9, "reserve": 9}}, "`budget.reserve` leaves no room"),
    ({"mode": "full", "tokenizer": "gpt2"}, "Give one of: o200k_base, cl100k_base."),
    ({"mode": "full", "omit": ["tabs"]}, "`omit[0]` is wrong"),
    ({"mode": "full", "format": "html"}, "`format` is wrong"),
    ({"mode": "full", "sessionId": ""}, "`sessionId` is wrong"),
    ({"mode": "full", "position": FIRST}, "`position` needs `textDocument`"),
    (
        {"mode": "full", **HERE, "position": {"line": -1, "character": 0}},
        "`position.line` is wrong",
    ),
    (
        {"mode": "full", **HERE, "selection": {"start": SECOND, "end": FIRST}},
        "ends before it starts",
    ),
    ({"mode": "full", **HERE}, "neither open nor on disk"),
    ({"mode": "full", "scope": {"workingSet": True}}, "`scope` is refused in mode `full`"),
    ({"mode": "scoped"}, "`scope` is required"),
    ({"mode": "scoped", "scope": {}}, "`scope` sets no limit"),
    ({"mode": "scoped", "scope": {"workingSet": False, "exclude": []}}, "`scope` sets no limit"),
    (
        {"mode": "scoped", "scope": {"path": ["shop"]}},
        "`scope.path` is unknown. Did you mean `paths`?",
    ),
    ({"mode": "scoped", "scope": {"paths": []}}, "`scope.paths` is empty"),
    ({"mode": "scoped", "scope": {"paths": [""]}}, "names no file"),
    ({"mode": "scoped", "scope": {"paths": ["shop/../.."]}}, "leaves the workspace"),
    ({"mode": "scoped", "scope": {"paths": ["/"]}}, "leaves the workspace"),
    ({"mode": "scoped", "scope": {"paths": ["shop", "shpo"]}}, "`shpo`, which matches no file"),
    ({"mode": "scoped", "scope": {"name": "back-end"}}, "Did you mean `backend`?"),
    ({"mode": "scoped", "scope": {"folder": "elsewhere"}}, "`scope.folder` is not one workspace"),
]


def test_bad_parameters_name_the_field_and_the_mend(editor):
    for params, message in MISTAKES:
        with pytest.raises(ResponseError) as refusal:
            editor.request("context/assemble", params)
        assert refusal.value.code == -32602
        assert message in str(refusal.value)
    assert editor.assemble(query="tax")["contextVersion"] == 1


def test_odd_but_legal_input_is_answered(editor):
    editor.notify("textDocument/didChange", {"textDocument": 3})
    editor.notify("$/cancelRequest", {"id": 99})
    editor.open("odd.py", "half = '\ud83d'\n" + " " * 1_000_000 + "x\n")
    editor.type("odd.py", (99, 99), "past_the_end = 1")
    answer = editor.assemble(
        query="\ud83d <|endoftext|>", selection=None, **editor.at("odd.py", 99)
    )
    assert answer["index"]["complete"]
    assert editor.request("context/status")["state"] == "ready"


def test_unknown_methods_and_requests_after_shutdown_are_answered(editor):
    with pytest.raises(ResponseError) as unknown:
        editor.request("context/unknown", {})
    assert unknown.value.code == -32601
    editor.request("shutdown")
    with pytest.raises(ResponseError) as late:
        editor.wait()
    assert late.value.code == -32600
    editor.notify("exit")
    assert editor.process.wait(20) == 0
