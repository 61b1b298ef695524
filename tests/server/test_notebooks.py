"""A notebook is its cells' sources. Nothing else that it holds reaches an answer."""

import json

import pytest

from ctxmode_index.policy.content import readable_text
from support.editor import WORKING_SET, items, paths
from support.repository import function
from syntax.samples import checked_outline

MARK = "zanzibar"
DECOY = {"source": [MARK], "cells": [{"cell_type": "code", "source": [f"{MARK} = 1"]}]}
SETUP = "%matplotlib inline\n!echo it's (here\nfiles = !ls\nfrom rates import rate_for"
TOTAL = "def gross(net):\n    rate = rate_for('de')\n    tax = net * rate\n    return net + tax"
CELLS = ["Quarterly revenue, as it's reported (by region", SETUP, TOTAL, "%%bash\nif [ x"]


def notebook(sources=CELLS, *, split=True, indent=1, outputs=(f"{MARK}\n",), kernel="python"):
    """Its first cell is Markdown."""
    shown = [
        {"output_type": "stream", "text": list(outputs)},
        {"output_type": "display_data", "data": {"application/json": DECOY, "x": float("nan")}},
    ]
    cells = [
        {"cell_type": "code" if number else "markdown", "metadata": DECOY}
        | ({"outputs": shown} if number else {"attachments": {"a.png": {"image/png": MARK}}})
        | {"source": source.splitlines(keepends=True) if split else source}
        for number, source in enumerate(sources)
    ]
    metadata = {"kernelspec": {"language": kernel, "display_name": MARK}} | DECOY
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}, indent=indent)


LAYOUTS = {
    "jupyter.ipynb": notebook(),
    "strings.ipynb": notebook(split=False),
    "line.ipynb": notebook(indent=None),
    "WINDOWS.IPYNB": "\ufeff" + notebook().replace("\n", "\r\n"),
    "backup.ipynb.orig": notebook(),
}


def row_of(text, words):
    return text[: text.index(words)].count("\n")


def test_cells_are_searched_and_keep_their_rows(repo, start):
    repo.commit({"rates.py": function("rate_for")} | {p: t.encode() for p, t in LAYOUTS.items()})
    editor = start(repo.root)
    for path in LAYOUTS:
        only = {"mode": "scoped", "scope": {"paths": [path]}}
        answer = editor.assemble(**only, query="gross")
        assert TOTAL in answer["text"]
        assert "```python" in answer["text"]
        assert "Quarterly revenue" in editor.assemble(**only, query="revenue by region")["text"]
        assert MARK not in editor.assemble(**only, query=MARK)["text"]
    found = editor.request("workspace/symbol", {"query": "gross"})
    rows = {each["location"]["uri"]: each["location"]["range"]["start"]["line"] for each in found}
    assert len(rows) == len(LAYOUTS)
    assert rows[repo.uri("jupyter.ipynb")] == row_of(notebook(), "def gross")

    answer = editor.assemble(**editor.at("jupyter.ipynb", row_of(notebook(), "tax = net")))
    assert items(answer, "cursor")[0]["symbol"] == "gross"
    assert "def rate_for" in answer["text"]

    repo.replace("rates.py", "(value)", "(value, year)")
    callers = items(editor.assemble(review={}), "usage")
    assert {(each["path"], each["symbol"]) for each in callers} == {(p, "gross") for p in LAYOUTS}


def test_a_buffer_of_json_shows_only_sources_wherever_the_cursor_is(repo, start):
    repo.commit({path: text.encode() for path, text in LAYOUTS.items()})
    editor = start(repo.root)
    for path, saved in [*LAYOUTS.items(), ("untitled:1", notebook())]:
        text = saved.replace("net + tax", "net + tax + fee")
        editor.open(path, text, "json")
        last = text.count("\n")
        everything = editor.selecting(path, (0, 0), (last + 1, 0))
        selected = editor.assemble("reset", **everything)["text"]
        assert "Quarterly revenue" in selected
        assert "net + tax + fee" in selected or not last
        answers = [selected, editor.assemble(review={}), editor.assemble(**WORKING_SET)]
        for row in (0, row_of(text, MARK), row_of(text, "tax + fee"), last, last + 9):
            for format_ in ("markdown", "fim-qwen"):
                answers.append(editor.assemble_now(format=format_, **editor.at(path, row, 900)))
        assert MARK not in json.dumps(answers)
        assert editor.changes()["gross"] == "unsaved"
        editor.close(path)


def test_a_cell_that_is_open_alone_has_its_own_language(repo, start):
    repo.commit({"a.ipynb": notebook().encode(), "rates.py": function("rate_for")})
    editor = start(repo.root)
    cell = repo.uri("a.ipynb").replace("file://", "vscode-notebook-cell:") + "#W1sZmlsZQ%3D%3D"
    editor.open(cell, f"{SETUP}\n{TOTAL}", "python")
    answer = editor.assemble(**editor.at(cell, 5, 20))
    assert items(answer, "cursor")[0]["symbol"] == "gross"
    assert "def rate_for" in answer["text"]


def test_a_broken_notebook_is_refused_with_its_line(repo, start):
    whole = notebook()
    broken = whole.replace('"outputs": [', '"source": ["outputs": [', 1)
    repo.commit({"saved.ipynb": broken.encode(), "open.ipynb": whole.encode(), "new.ipynb": ""})
    editor = start(repo.root)
    editor.open("open.ipynb", broken)
    assert editor.wait()["skipped"] == 1
    line = row_of(whole, '"outputs": [') + 1
    for path in ("saved.ipynb", "open.ipynb"):
        answer = editor.assemble(query=MARK, **editor.selecting(path, (0, 0), (999, 0)))
        assert MARK not in answer["text"]
        assert answer["omitted"][0]["reason"].endswith(f"JSON is wrong at line {line}")


def test_running_changes_nothing_and_a_review_shows_no_old_output(repo, start):
    repo.commit({"a.ipynb": notebook().encode(), "b.ipynb": notebook([*CELLS, "b = 1"]).encode()})
    repo.write("a.ipynb", notebook(outputs=["more\n"] * 200).encode())
    editor = start(repo.root)
    assert not items(editor.assemble(review={}), "changed")

    repo.replace("a.ipynb", "net + tax", "net - tax")
    repo.git("mv", "b.ipynb", "b.py")
    repo.git("commit", "-q", "-m", "Rename")
    repo.write("b.py", "b = 2\n")
    text = editor.assemble(review={"base": "HEAD~"})["text"]
    assert "net + tax" in text
    assert "net - tax" in text
    assert MARK not in text


@pytest.mark.parametrize(
    "outputs", [[MARK * 1_000_000], [f"{MARK}\n"] * 200_000], ids=["wide", "long"]
)
def test_outputs_of_any_size_are_passed_over(repo, start, outputs):
    repo.write("large.ipynb", notebook(outputs=outputs).encode())
    editor = start(repo.root)
    answer = editor.assemble(query="gross")
    assert paths(answer) == {"large.ipynb"}
    assert TOTAL in answer["text"]
    assert editor.wait()["chunks"] < 20


@pytest.mark.parametrize(
    ("kernel", "source", "language", "expected"),
    [
        ("C++17", "%time\nint twice(int n) { return n; }", "cpp", ["twice"]),
        ("typescript", "function twice(n) {\n  return (\n!n);\n}", "typescript", ["twice"]),
        ("R", "twice <- function(n) n", "text", []),
        ("python3", "%%time\nx = 1\nlen?\n!pip install \\\n  (a\ny = 2", "python", ["x", "y"]),
        (None, "%%sql\nx = 1", "python", []),
    ],
)
def test_the_kernel_gives_the_language(kernel, source, language, expected):
    text, found, _ = readable_text("a.ipynb", notebook(["def prose(): ...", source], kernel=kernel))
    assert found.name == language
    assert [each.name for each in checked_outline(text, found).symbols] == expected


def test_what_only_looks_like_a_magic_is_left_alone():
    source = 'x = """\n%s and\n!more\n""" \\\n  % name\ny = (a\n  != b)\nz = "#" # """\n'
    text, *_ = readable_text("a.ipynb", notebook(["", f"{source}!ls"]))
    assert f"{source}# !ls" in text


def test_the_third_format_is_read():
    cell = {"cell_type": "code", "input": ["x = 1\n", "y = 2"], "outputs": [{"text": [MARK]}]}
    old = json.dumps({"metadata": {}, "nbformat": 3, "worksheets": [{"cells": [cell]}]})
    assert readable_text("a.ipynb", old)[0] == "x = 1\ny = 2\n"
