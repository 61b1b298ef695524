import os

from ctxmode_index.store.blob_cache import BlobCache


def test_the_oldest_entries_go_when_the_cap_is_passed(tmp_path):
    table = BlobCache(tmp_path / "table", most_bytes=1 << 20)
    keys = [b"%d" % number for number in range(100)]
    for key in keys:
        table.put({key: os.urandom(50_000)})
    kept = table.get(keys)
    assert keys[-1] in kept
    assert keys[0] not in kept
    assert (tmp_path / "table").stat().st_size < 1.2 * (1 << 20)


def test_a_flipped_byte_reads_as_a_miss(tmp_path):
    file = tmp_path / "table"
    table = BlobCache(file, most_bytes=1 << 20)
    table.put({b"one": b"first value", b"two": b"second value"})
    file.write_bytes(file.read_bytes().replace(b"first value", b"worst value"))
    assert table.get([b"one", b"two"]) == {b"two": b"second value"}
