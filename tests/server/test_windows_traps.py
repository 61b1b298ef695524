"""What goes wrong on Windows alone, as far as it can be shown on every system."""

import subprocess
import sys

CLAIMS = """
import subprocess, sys
from ctxmode.lsp.stdio import claim_stdio
reader, writer = claim_stdio()
subprocess.run([sys.executable, "-c", "import sys; print('child read', repr(sys.stdin.read()))"])
print("a stray line", flush=True)
writer.write(reader.read())
writer.close()
"""

CLICK_ON_WINDOWS = """
import os, types, click.core
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
from ctxmode.cli import main
main()
"""


def python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_neither_a_child_nor_a_print_touches_the_protocols_streams():
    done = python(CLAIMS, input="a message")
    assert done.stdout == "a message"
    assert done.stderr.splitlines() == ["child read ''", "a stray line"]


def test_a_glob_is_not_expanded_by_the_command(repo):
    names = ["top.sql", "db/deep.sql", "kept.txt"]
    repo.commit(dict.fromkeys(names, "select invoice from ledger\n"))
    options = ["--mode", "scoped", "--exclude", "*.sql", "--query", "invoice ledger"]
    text = python(CLICK_ON_WINDOWS, "assemble", *options, cwd=repo.root).stdout
    assert [name for name in names if name in text] == ["kept.txt"]
