import itertools
import string
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.search.embedder import (
    COUNT_WEIGHTS,
    DIMENSIONS,
    NOISE_FLOOR,
    SCALE,
    TABLE_PATH,
    UNIT,
    EmbeddingTable,
    embed,
)
from ctxmode_index.search.terms import TermCounts, count_terms

# The questions below are model-labelled.
FUNCTIONS = {
    signature.partition("(")[0]: f"def {signature}: ..."
    for signature in """
        delete_user(user_id) send_email(recipient,subject) resize_image(image,width,height)
        parse_date(text) compress_folder(path) shuffle(items) mean(values) kill_process(pid)
        charge_card(card,amount) load_config(path) encrypt(plaintext,key) download(url)
        sleep(seconds) translate(text,locale) acquire_lock(timeout) play_sound(clip)
        draw_chart(series) rollback_transaction(db) strip_whitespace(line) clone(node)
        open_socket(host,port) sha256_digest(blob) log_exception(error) schedule_job(cron)
        render_template(name,context) hide_dialog() merge_dicts(left,right) tokenize(sentence)
        free_memory(pointer) set_color(red,green,blue) bump_version(major,minor) distance(lat,lon)
    """.split()  # noqa: SIM905
}


def vectors(*texts, is_code=True):
    return embed(count_terms(texts, is_code=is_code), len(texts))


def search(question):
    """The functions over the noise floor, best first."""
    (asked,) = vectors(question, is_code=False).astype(int)
    cosines = dict(zip(FUNCTIONS, vectors(*FUNCTIONS.values()) @ asked / UNIT, strict=True))
    return sorted((n for n in cosines if cosines[n] >= NOISE_FLOOR), key=cosines.get, reverse=True)


@pytest.mark.parametrize(
    ("question", "function"),
    [
        ("remove an account", "delete_user"),
        ("scale a picture", "resize_image"),
        ("zip a directory", "compress_folder"),
        ("take a payment", "charge_card"),
        ("plot a graph", "draw_chart"),
        ("trim spaces", "strip_whitespace"),
        ("release an allocated buffer", "free_memory"),
        ("删除用户", "delete_user"),
        ("如何发送邮件", "send_email"),
        ("播放声音", "play_sound"),
        ("刪除用戶", "delete_user"),
        ("画像を縮小する", "resize_image"),
    ],
)
def test_a_question_finds_code_with_which_it_shares_no_term(question, function):
    asked = count_terms([question], is_code=False).terms
    assert not set(asked) & set(count_terms([FUNCTIONS[function]], is_code=True).terms)
    assert search(question)[:1] == [function]


@pytest.mark.parametrize("question", ["banana bread recipe", "why do cats purr", "香蕉面包的做法"])
def test_an_off_topic_question_finds_nothing(question):
    assert search(question) == []


def test_rows_have_unit_length():
    rows = vectors(*FUNCTIONS.values())
    assert (rows.dtype, rows.shape) == (np.int8, (len(FUNCTIONS), DIMENSIONS))
    assert np.square(rows.astype(int)).sum(axis=1) / UNIT == pytest.approx(1, abs=0.02)


def test_unknown_terms_are_ignored():
    plain, padded, unknown, empty = vectors("open file", "open zqxjkv file", "zqxjkv", "")
    assert plain.any()
    assert np.array_equal(plain, padded)
    assert not unknown.any()
    assert not empty.any()


def test_no_texts_give_no_rows():
    assert vectors().shape == (0, DIMENSIONS)


@settings(max_examples=25, deadline=None)
@given(st.lists(st.sampled_from([0, 1, 7, 500, 3000]), min_size=1, max_size=8), st.integers(0))
def test_each_row_is_the_exact_pool_of_its_own_text(sizes, seed):
    table, chance = EmbeddingTable.load(), np.random.default_rng(seed)
    rows = [np.sort(chance.choice(len(table.terms), size, replace=False)) for size in sizes]
    counts = [chance.integers(1, 256, size, np.uint8) for size in sizes]
    owners = np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)
    postings = TermCounts(owners, table.terms[np.concatenate(rows)], np.concatenate(counts))

    for row, own_rows, own_counts in zip(embed(postings, len(sizes)), rows, counts, strict=True):
        total = COUNT_WEIGHTS[own_counts].astype(np.int64) @ table.vectors[own_rows]
        expected = np.rint(total * (SCALE / max(np.sqrt(total @ total), 1))).clip(-127, 127)
        assert np.array_equal(row, expected)


def test_a_huge_file_gives_the_same_rows_in_bounded_memory():
    filler = " ".join(map("".join, itertools.product(string.ascii_lowercase[:6], repeat=2)))
    texts, repeats = [f"{code} {filler}" for code in FUNCTIONS.values()] + [""], 600
    expected = np.tile(vectors(*texts), (repeats, 1))
    counts = count_terms(texts * repeats, is_code=True)

    tracemalloc.start()
    rows = embed(counts, len(expected))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert np.array_equal(rows, expected)
    assert peak < rows.nbytes + 32 * len(counts.terms) + 10_000_000


def test_the_table_is_small_mapped_and_holds_sorted_parts():
    table = EmbeddingTable.load()
    assert TABLE_PATH.stat().st_size <= 10_000_000
    assert table.vectors.shape == (len(table.terms), DIMENSIONS)
    assert all(a.flags.c_contiguous and not a.flags.writeable for a in (table.terms, table.vectors))
    assert (table.terms[:-1] < table.terms[1:]).all()
    assert not (table.terms & 1).any()
