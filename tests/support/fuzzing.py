"""What must hold for any bytes given to a parser. tools/fuzz.py and a quick test both use these."""

import io
from collections.abc import Callable
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec
from msgspec import msgpack
from msgspec.structs import replace

from ctxmode.context.sources.references import references_in
from ctxmode.protocol.request import parse_request
from ctxmode_index.changes.history import Commit, History, patches_by_file
from ctxmode_index.changes.patches import Patch, read_patches
from ctxmode_index.document import Text
from ctxmode_index.indexing.archive_checks import checked_analysis
from ctxmode_index.policy.content import readable_text
from ctxmode_index.search.analysis import analyse, digest_of
from ctxmode_index.search.segment import Segment, SegmentEntry, build_segment
from ctxmode_index.store.archive import CHECKSUM_BYTES, Archive, RefusedArchiveError, write_archive
from ctxmode_index.syntax.parse import outline_of
from support.client import Client
from support.repository import Repository, function

TRACEBACKS = [
    b'Traceback:\n  File "/srv/shop/cart.py", line 31, in total\n    net = self.subtotal()\n',
    b"\tat java.base/com.shop.Cart$1.<init>(Cart.java:12)",
    b"  at async Cart.total (web/banner.ts:3:9)",
    b"C:\\shop\\tax.py(4): in `Tax#rate_for'\nshop/tax.py on line 0, cart.py#L999999999",
    b"`shop::Cart.total()`",
    b"shop/tax.py",
]


class Target(NamedTuple):
    check: Callable[[bytes], None]
    samples: list[bytes]


@contextmanager
def diffs(folder):
    def check(data):
        patches = list(read_patches(io.BytesIO(data)))
        assert msgpack.decode(msgpack.encode(patches), type=list[Patch]) == patches
        commits = [Commit("", 0, patch, True) for patch in [*patches, Patch()]]
        by_file = patches_by_file("", commits)
        history = History(None, None, commits, by_file)
        for path in history.recent_paths():
            assert path not in history.co_changes(path)
            hunks = [hunk for _, patch in by_file[path] for hunk in patch.hunks]
            # Git's numbers are those of real lines, so a replay may take memory in proportion.
            if all(hunk.row + hunk.removed + hunk.added < 10_000 for hunk in hunks):
                blame = history.blame(path, 20)
                assert len(blame.lines) == 20
                assert {*blame.lines} <= {*history.ages(path), len(patches)}
                assert all(0 <= row < 20 for row in blame.removals)

    repo = Repository(folder / "diffs")
    repo.commit({"ü 1.py": function("one"), "gone": "a\n", "data": b"\0"})
    repo.git("mv", "ü 1.py", "ü 2.py")
    repo.git("rm", "gone")
    repo.commit({"ü 2.py": function("one") + "# end", "data": b"\0\0", "new": b"a\rb\n"})
    repo.commit({"ü 2.py": function("one").replace("    first = value + 1\n", "")})
    log = ["log", "--format=%H", "-M", "--no-abbrev"]
    yield Target(
        check, [(repo.git(*log, form) + "0" * 40 + "\n").encode() for form in ("-U0", "--raw")]
    )


@contextmanager
def tracebacks(_):
    def check(data):
        text = data.decode(errors="replace")
        for reference in references_in(text):
            assert reference.path.rpartition("/")[2] in text
            assert "\\" not in reference.path
            assert reference.line is None or 0 <= reference.line < 10**9

    yield Target(check, TRACEBACKS)


@contextmanager
def queries(folder):
    """The same texts through the service, which looks for what they point at."""

    def check(data):
        answer = assemble_now(query=data.decode(errors="replace"), budget={"tokens": 300})
        assert answer["tokens"] <= 300
        for item in answer["items"]:
            assert "path" not in item or item["text"].split("\n")[0] in repo.read(item["path"])

    def assemble_now(**params):
        return msgspec.to_builtins(client.assemble(parse_request({"mode": "full", **params})))

    repo = Repository(folder / "shop")
    repo.commit_fixture("shop")
    client = Client(watch=False)
    client.add_folder(repo.root.as_uri())
    client.catch_up()
    try:
        yield Target(check, TRACEBACKS)
    finally:
        client.shut_down()


@contextmanager
def archives(folder):
    """Each has a true checksum, which anyone can write, or none would get past it."""

    def check(data):
        file.write_bytes(data + sha256(data).digest())
        with suppress(RefusedArchiveError):
            archive = Archive.open(file)
            for key in records:
                record = archive.read(key, 100) or b""
                assert len(record) <= 100
                assert record in file.read_bytes()
            assert data != sample or [archive.read(k, 100) for k in records] == [*records.values()]

    records = {b"first": b"one record", b"second": b"", b"third": b"another"}
    write_archive(file := folder / "archive", records.items())
    sample = file.read_bytes()[:-CHECKSUM_BYTES]
    yield Target(check, [sample])


@contextmanager
def records(_):
    """The bytes stand for a whole record, and then for the outline in a true one."""

    def check(data):
        for record in (data, msgpack.encode(replace(true, outline=data))):
            if analysis := checked_analysis(record, text, language):
                entry = SegmentEntry(
                    "a.py", Text(text, language), digest_of(text, language), analysis
                )
                document = Segment(build_segment([entry])).document(0)
                assert document.lines == text.split("\n")
                assert all(symbol.name in text for symbol in document.outline.symbols)

    source = (
        f'import os\n\n\nclass Cart:\n    def total(self):\n        """Net."""\n\n\n{function("f")}'
    )
    text, language, _ = readable_text("a.py", source)
    true = analyse(text, language, outline_of(text, language, seconds=60))
    assert checked_analysis(msgpack.encode(true), text, language)
    yield Target(check, [msgpack.encode(true), true.outline])


TARGETS = {each.__name__: each for each in (diffs, tracebacks, queries, archives, records)}
