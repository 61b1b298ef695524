"""Seeded mutations of true inputs. tools/fuzz.py runs the same checks, guided by coverage."""

import random

import pytest

from ctxmode.protocol.request import LONGEST_QUERY
from support.editor import paths
from support.fuzzing import TARGETS

# Each is repeated to the longest query. Quadratic work on one would take hours.
PATTERNS = ["a", "a.", "a.b ", "a::", "at a.", 'File "', "a/", "猫", "\n", "aB"]


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_takes_any_bytes(tmp_path, name):
    rng = random.Random(0)
    with TARGETS[name](tmp_path) as (check, samples):
        for sample in samples:
            check(sample)
        for _ in range(200 if name == "queries" else 3000):
            data = bytearray(rng.choice(samples))
            for _ in range(rng.randint(1, 3)):
                at, start = rng.randint(0, len(data)), rng.randint(0, len(data))
                size = rng.choice([1, 1, 2, 8, 40])
                new = rng.choice([rng.randbytes(size), data[start : start + size], b""])
                data[at : at + rng.choice([0, size, size])] = new
            check(bytes(data))


def test_the_longest_queries_are_answered(editor):
    editor.wait()
    for pattern in PATTERNS:
        for unit in (pattern, f"{pattern * (590 // len(pattern))}.\n"):
            query = (unit * (LONGEST_QUERY // len(unit)))[:-40] + '\nFile "shop/tax.py", line 9'
            assert "shop/tax.py" in paths(editor.assemble_now(query=query)), pattern
