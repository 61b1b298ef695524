"""A test as data: a few files in one string, with `$0` for the cursor, on a service in process."""

import re
import textwrap
from contextlib import contextmanager

import msgspec

from ctxmode.protocol.request import parse_request
from support.client import Client


def files_in(archive):
    """Each file begins with a line such as `-- path --`."""
    _, *parts = re.split(r"^-- (.+) --\n", textwrap.dedent(archive), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@contextmanager
def running(repo, files=None, buffers=None):
    """Commits the files, and gives a function that assembles, at the cursor if there is one.

    `buffers` are unsaved texts, of which one holds the cursor.
    """
    files = files or {}
    if files:
        repo.commit({path: text.replace("$0", "").encode() for path, text in files.items()})
    client = Client(watch=False)
    client.add_folder(repo.root.as_uri())
    cursor = {}
    for path, text in (buffers or files).items():
        if "$0" in text:
            *above, typed = text.partition("$0")[0].split("\n")
            client.open(repo.uri(path), text.replace("$0", ""), "")
            cursor["textDocument"] = {"uri": repo.uri(path)}
            cursor["position"] = {"line": len(above), "character": len(typed)}

    def assemble(mode="full", **params):
        client.catch_up()
        return msgspec.to_builtins(
            client.assemble(parse_request({"mode": mode, **cursor, **params}))
        )

    try:
        yield assemble
    finally:
        client.shut_down()
