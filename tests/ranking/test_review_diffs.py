"""Whatever the change and the budget, the diff that is shown is true."""

import ast
import random
import re

import pytest

from ctxmode_index.changes import differences
from support.editor import items
from support.workspace import running

NO_LINE_END = "\\ No newline at end of file"


def some_classes(rng):
    def statement():
        return f"        {rng.choice('abc')} = {rng.randrange(4)}"

    return {
        f"Kind{kind}": {
            f"work_{kind}_{n}": [statement() for _ in range(rng.randint(1, 12))] for n in range(5)
        }
        for kind in range(3)
    }


def mutate(rng, classes):
    for _ in range(rng.randint(1, 6)):
        methods, others = (rng.choice(list(classes.values())) for _ in range(2))
        body = methods[name := rng.choice(list(methods))]
        match rng.randrange(4):
            case 0:
                rng.shuffle(body)
            case 1:
                body.insert(rng.randint(0, len(body)), f"        new = {rng.random()}")
            case 2 if len(body) > 1:
                del body[rng.randrange(len(body))]
            case _ if len(methods) > 1:
                others[name] = methods.pop(name)


def text_of(rng, classes):
    lines = []
    for kind, methods in classes.items():
        lines.append(f"class {kind}:")
        for name, body in methods.items():
            lines += ["", f"    def {name}(self):", *body]
    return "\n".join(lines) + "\n" * (rng.random() < 0.8)


def applied(item, old):
    """The new text, and for each side the rows that were shown. Checks every line number."""
    rest, new, shown = old.splitlines(keepends=True), [], (set(), set())
    count, lines = len(rest), item["text"].split("\n")
    for line, following in zip(
        [f"… {item['range']['start']['line'] + 1}:", *lines], [*lines, ""], strict=True
    ):
        if gap := re.fullmatch(r"… (\d+):", line):
            assert int(gap[1]) > len(new)
            new += [rest.pop(0) for _ in range(int(gap[1]) - 1 - len(new))]
        elif line != NO_LINE_END:
            text = line[1:] + "\n" * (following != NO_LINE_END)
            if line[:1] != "+":
                shown[0].add(count - len(rest))
                assert rest[0] == text or (line[0] == " " and rest == [line[1:]])
                text = rest.pop(0)
            if line[:1] != "-":
                shown[1].add(len(new))
                new.append(text)
    return "".join(new + rest), shown


def check_headers(text, rows):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            is_reached = not rows.isdisjoint(range(node.lineno, node.end_lineno))
            assert node.lineno - 1 in rows or not is_reached


@pytest.mark.parametrize("seed", range(3))
def test_the_shown_diff_turns_the_old_text_into_the_new(repo, seed):
    rng, old, new = random.Random(seed), {}, {}
    for path in (f"m{n}.py" for n in range(15)):
        old[path] = text_of(rng, classes := some_classes(rng))
        mutate(rng, classes)
        new[path] = text_of(rng, classes)
    repo.commit({path: text.encode() for path, text in old.items()})
    for path, text in new.items():
        repo.write(path, text.encode())
    with running(repo) as assemble:
        for budget in (30, 200, 700, 2000, 4000, 30_000):
            answer = assemble(review={}, budget={"tokens": budget})
            assert answer["tokens"] <= budget
            whole = [i for i in items(answer, "changed") if not i["text"].endswith("\n…")]
            for item in whole:
                result, (old_rows, new_rows) = applied(item, old[item["path"]])
                assert result == new[item["path"]]
                check_headers(old[item["path"]], old_rows)
                check_headers(result, new_rows)
            is_complete = {i["path"] for i in whole} == {p for p in old if old[p] != new[p]}
            assert is_complete or answer["notes"]
    assert is_complete


@pytest.mark.parametrize("seed", range(30))
def test_differences_account_for_every_line(seed):
    rng = random.Random(seed)
    kinds, length = rng.choice([2, 20, 10_000]), rng.choice([5, 100, 3000])
    old = [str(rng.randrange(kinds)) for _ in range(length)]
    new = old.copy()
    for _ in range(rng.randint(1, 20)):
        at = rng.randrange(length)
        new[at : at + rng.randrange(4)] = rng.sample(old, rng.randrange(4))
    result = old.copy()
    for gone, come in reversed(differences(old, new)):
        result[gone.start : gone.stop] = new[come.start : come.stop]
    assert result == new


@pytest.mark.parametrize("kinds", [50, 100_000])
def test_a_long_text_with_many_changes_gets_the_short_diff(kinds):
    old = [str(row % kinds) for row in range(60_000)]
    new = ["new" if row % 2 else line for row, line in enumerate(old)]
    assert sum(len(come) for _, come in differences(old, new)) == 30_000
