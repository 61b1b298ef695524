"""The checks that hold for every workspace."""

import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from ctxmode import __version__
from ctxmode.cli.doctor.finding import Finding

OLDEST_GIT = (2, 25)
LITTLE_ROOM = 500_000_000  # bytes


def release() -> Iterator[Finding]:
    yield Finding("ok", f"{__version__} on Python {platform.python_version()}, {platform.system()}")


def libraries() -> Iterator[Finding]:
    """In a worker, which shows that one can start, and outlives a library that crashes."""
    from ctxmode_index.indexing import Workers

    workers = Workers()
    try:
        grammars = workers.run_alone(_load_everything, "ctxmode.lsp.server")
    finally:
        workers.release()
    if grammars is None:
        yield Finding("error", "One crashes on this machine. Install ctxmode again, from wheels.")
    else:
        yield Finding("ok", f"FAISS, the tokenizers, the rankers and {grammars} grammars load")
    if not find_spec("mcp"):
        yield Finding("note", "`ctxmode mcp` needs the extra ctxmode[mcp]")


def git() -> Iterator[Finding]:
    from ctxmode_index.git.process import GitError, run

    try:
        version = run(Path(os.path.abspath(os.sep)), ["version"]).strip()
    except GitError as error:
        yield Finding("warning", f"{error}, so every file counts as new, and nothing has a history")
        return
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        yield Finding("warning", f"{version} is too old. Install {OLDEST_GIT[0]}.{OLDEST_GIT[1]}+.")
    else:
        yield Finding("ok", version)


def storage() -> Iterator[Finding]:
    from ctxmode_index.locations import Locations

    locations = Locations.from_environment()
    yield _writable(locations.cache_root, "the index", "is built again at every start")
    yield _writable(locations.data, "conversations", "cannot be recorded")


def conversations() -> Iterator[Finding]:
    from ctxmode.conversation.manager import Conversations
    from ctxmode_index.locations import Locations

    with closing(Conversations(Locations.from_environment(), waits_for_summaries=False)) as stored:
        count = len(stored.sessions(None).sessions)
    yield Finding("ok", f"{count:,} stored")


def model() -> Iterator[Finding]:
    from ctxmode.settings.user import read_user_settings
    from ctxmode_index.locations import user_settings_file

    if endpoint := read_user_settings().model.endpoint:
        yield Finding("ok", f"only {urlsplit(endpoint).hostname} is ever connected to")
    else:
        yield Finding("ok", f"none in {user_settings_file()}, so nothing is connected to")


def _load_everything(server: str) -> int:
    import_module(server)
    from ctxmode.context.rank.network import WEIGHTS, network
    from ctxmode.context.rank.question.query import Query
    from ctxmode.context.tokens import tokenizer_named
    from ctxmode.protocol.request import TokenizerName
    from ctxmode_index.languages import LANGUAGES
    from ctxmode_index.syntax.parse import outline_of

    Query("cart")
    for file in WEIGHTS.glob("*.npz"):
        network(file.stem)
    for name in get_args(TokenizerName):
        tokenizer_named(name)
    with_grammars = [language for language in LANGUAGES if language.is_code]
    for language in with_grammars:
        outline_of("word\n", language, seconds=10)
    return len({language.grammar for language in with_grammars})


def _writable(folder: Path, content: str, or_else: str) -> Finding:
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as file:
            file.write(b"?")
    except OSError as error:
        cause = f"{nearest} cannot be written ({error.strerror}), so {content} {or_else}"
        return Finding("error", f"{cause}. Fix that, or set CTXMODE_HOME.")
    free = shutil.disk_usage(nearest).free
    room = f"{content} in {folder}, with {free / 1e9:,.1f} GB free"
    return Finding("warning" if free < LITTLE_ROOM else "ok", room)
