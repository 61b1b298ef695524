"""Synthetic source whose files call one another, and the edits that people make to it."""

import re

WORDS = ["cart", "total", "user", "delete", "parse", "header", "price", "rate"]
MODULES = ["cart", "user", "price"]


def source(rng, path, size=12):
    """With the usual size, code has over 60 lines, so that an edit of it is parsed in part."""
    if path.endswith(".py"):
        imports = [f"from app.{module} import {name(rng)}\n" for module in rng.sample(MODULES, 2)]
        return "\n\n".join(["".join(imports), *(_python(rng) for _ in range(size))])
    if path.endswith(".ts"):
        return "\n".join(_typescript(rng) for _ in range(size))
    return "\n".join(f"## {name(rng)}\n\n{question(rng)}.\n" for _ in range(size))


def name(rng):
    return "_".join(rng.sample(WORDS, 2))


def question(rng):
    return rng.choice([name(rng), " ".join(rng.sample(WORDS, 3))])


def edit(rng, path, text):
    """The start and end of what goes, and what takes its place. It may break the code."""
    words = [match.span() for match in re.finditer(r"\w+_\w+|\d+", text)] or [(0, 0)]
    lines = [match.span() for match in re.finditer(r".*\n", text)] or [(0, 0)]
    blocks = [match.span() for match in re.finditer(r"(?:[^\r\n]+\r?\n)+(?:\r?\n)*", text)]
    line, block, other = rng.choice(lines), *rng.choices(blocks or lines, k=2)
    half_typed = rng.choice(
        ["    total = cart.", "    user_rate(", '    """', "class ", "# 割引 😀"]
    )
    return rng.choice(
        [
            (*rng.choice(words), name(rng)),
            (*rng.choice(words), name(rng)),
            (line[0], line[0], text[slice(*line)]),
            (*line, ""),
            (*block, ""),
            (block[0], block[0], text[slice(*other)]),
            (len(text), len(text), "\n\n" + source(rng, path, 1).rpartition("\n\n\n")[2]),
            (line[1], line[1], half_typed + "\n"),
        ]
    )


def edited(rng, path, text):
    start, end, new = edit(rng, path, text)
    return text[:start] + new + text[end:]


def _python(rng):
    if rng.random() < 0.2:
        methods = (_function(rng, "    ", "self") for _ in range(rng.randint(1, 5)))
        return f"class {name(rng).title().replace('_', '')}:\n    limit = 1\n\n" + "\n".join(
            methods
        )
    return _function(rng, "", "value") if rng.random() < 0.9 else f"{name(rng).upper()} = 1\n"


def _function(rng, indent, parameter):
    calls = [
        f"    {rng.choice(WORDS)} = {name(rng)}({parameter})" for _ in range(rng.randint(1, 4))
    ]
    lines = [f"def {name(rng)}({parameter}):", *calls, f"    return {rng.randrange(100)}"]
    return "".join(f"{indent}{line}\n" for line in lines)


def _typescript(rng):
    return (
        f"export function {name(rng)}(value: number) {{\n  const found = {name(rng)}(value);\n"
        f"  report(found);\n  return found + {rng.randrange(100)};\n}}\n"
    )
