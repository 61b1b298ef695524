"""The index version moves when what is stored does, and only then.

`pytest -n0 tests/indexing/test_version.py --update-golden` rewrites the golden records.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import sha256
from importlib import metadata
from pathlib import Path

import pytest

import ctxmode_index
from ctxmode_index.indexing.live import LiveIndex
from ctxmode_index.locations import Locations
from ctxmode_index.search.embedder import TABLE_PATH
from ctxmode_index.store import version
from ctxmode_index.store.archive import write_archive
from support.repository import FIXTURES, function

GOLDEN = FIXTURES / "golden" / "records.json"
VERSIONS = "from ctxmode_index.store.version import *; print(index_version(), code_version())"
INDEX = """
import sys, pathlib
from ctxmode_index.indexing.live import LiveIndex
from ctxmode_index.locations import Locations
index = LiveIndex(pathlib.Path(sys.argv[1]), Locations.from_environment(), int, watch=False)
index.start()
index.catch_up().result()
print(index.current.parsed, index.current.document("a.py").lines[0])
index.close()
"""


def stored_records(repo, tmp_path):
    """A digest of each record that the fixtures leave in the content cache, by its key."""
    repo.commit_fixture("shop")
    repo.commit({"old.py": function("old").encode("utf-16")}, date="2026-01-02T00:00:00Z")
    repo.commit({"old.py": function("old", 1).encode("utf-16")}, date="2026-01-03T00:00:00Z")
    repo.replace("shop/tax.py", "def rate_for", "def rate_of")
    repo.commit(date="2026-01-04T00:00:00Z")
    outlines = shutil.ignore_patterns("*.outline")
    shutil.copytree(FIXTURES / "languages", repo.root / "languages", ignore=outlines)
    index = LiveIndex(repo.root, locations := Locations.from_environment(), int, watch=False)
    index.start()
    index.catch_up().result()
    index.close()
    with closing(sqlite3.connect(locations.cache / "content.sqlite3")) as sql:
        rows = sql.execute("SELECT key, value FROM entries").fetchall()
    names = {index.current.digest(path): path for path in index.current.listing.files}
    records = {"the embedding table": TABLE_PATH.read_bytes()}
    for key, value in rows:
        short = sha256(key.removesuffix(os.fsencode(repo.root))).hexdigest()[:12]
        records[f"{names.get(key, 'from git')} {short}"] = value
    write_archive(tmp_path / "archive", [(b"key", b"record")])
    archive = (tmp_path / "archive").read_bytes()
    records["an archive"] = archive[:-32].replace(version.index_version().encode(), b"")
    return {key: sha256(value).hexdigest()[:12] for key, value in sorted(records.items())}


def test_records_change_only_with_the_version(repo, tmp_path, request):
    found, golden = stored_records(repo, tmp_path), json.loads(GOLDEN.read_text())
    if golden["version"] == version.index_version():
        # A record under a new key, as when a fixture is redacted otherwise, misleads nobody.
        changed = [key for key in found if golden["records"].get(key, found[key]) != found[key]]
        assert not changed, "Raise FORMAT in store/version.py, then run with --update-golden."
    if request.config.getoption("--update-golden"):
        golden = {"version": version.index_version(), "format": version.FORMAT, "records": found}
        GOLDEN.write_text(json.dumps(golden, indent=2) + "\n")
    assert (golden["format"], golden["records"]) == (version.FORMAT, found), "Use --update-golden."


@pytest.fixture
def copy(tmp_path):
    """A copy of the package, ahead of the installed one for `python`."""
    package, ignore = Path(ctxmode_index.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(package, tmp_path / "site" / package.name, ignore=ignore)


def python(copy, *arguments):
    command, env = [sys.executable, "-c", *arguments], os.environ | {"PYTHONPATH": str(copy.parent)}
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


def append(file, text):
    with file.open("a") as stream:
        stream.write(text)


def test_what_moves_the_version(copy):
    seen = [python(copy, VERSIONS).split()[0]]

    def has_moved():
        seen.append(python(copy, VERSIONS).split()[0])
        return seen[-1] != seen[-2]

    query = next(copy.rglob("python.scm"))
    append(copy / "search/terms.py", "# a comment\n")
    append(query, '\n  ; a "comment"\n')
    (copy.parent / "tree_sitter_unused-1.0.dist-info").mkdir()
    assert not has_moved()
    for pattern in ('(";" @a)', '(";" @b)'):
        query.write_text(pattern)
        assert has_moved()
    for library in ("tree_sitter", "tree_sitter_c_sharp", "PyStemmer"):
        (copy.parent / f"{library}-99.0.dist-info").mkdir()
        assert has_moved()
    append(copy / "data/embeddings.npy", "more")
    assert has_moved()


def test_text_is_read_again_but_not_parsed_when_the_code_changes(copy, repo):
    repo.write("a.py", "word = 1\n", modified=1_700_000_000)
    assert python(copy, INDEX, repo.root) == "1 word = 1\n"
    append(copy / "search/terms.py", "# a comment\n")
    assert python(copy, INDEX, repo.root) == "0 word = 1\n"
    stricter = "\ndef redact(text, *_, **__):\n    return text.replace('word', 'gone')\n"
    append(copy / "policy/redaction/scan.py", stricter)
    assert python(copy, INDEX, repo.root) == "1 gone = 1\n"


def test_the_libraries_are_found_as_the_standard_way_finds_them():
    for name in (*version.ANALYSIS_LIBRARIES, *version.TEXT_LIBRARIES, "tree_sitter_c_sharp"):
        assert version.installed([name]) == [f"{name}-{metadata.version(name)}"]


def test_finding_the_folders_imports_nothing_else(copy):
    script = """import sys; from ctxmode_index.locations import Locations
Locations.from_environment().cache_root
print(*sorted(name for name in sys.modules if name.startswith(("ctxmode_index.", "numpy"))))"""
    assert python(copy, script).split() == ["ctxmode_index.locations"]
