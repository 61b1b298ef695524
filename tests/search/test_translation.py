import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxmode_index.search import in_english, synonyms
from ctxmode_index.search.translation import GLOSSARY_PATH, LONGEST_ENTRY, glossary


@pytest.mark.parametrize(
    ("question", "english"),
    [
        ("如何校验配置", "how validate config"),
        ("get_random_string在哪里被调用", "get_random_string where called"),
        ("用户登录失败，为什么？", "user login fail , why ?"),
        ("外键的级联删除", "foreign key cascade delete"),
        ("请求和响应", "request and response"),  # not 求和, a sum
        ("反序列化数据库记录", "deserialize database record"),
        ("資料庫連線逾時怎麼重試", "database connection timeout how retry"),
        ("関数を登録", "function を register"),
        ("缓存过期\nKeyError: a.b", "cache expire\nKeyError: a.b"),
        ("删除荷包", "delete"),  # a purse is no package
        ("的", ""),
    ],
)
def test_chinese_is_replaced_word_by_word(question, english):
    assert in_english(question) == english


def test_a_word_outside_the_glossary_takes_its_nearest_english_word():
    assert "迅速" not in glossary()
    assert in_english("迅速") == "quick"


def test_synonyms_give_each_translated_word_its_meanings():
    assert synonyms("校验 foo 的配置") == [
        ["validate", "verify", "check"],
        ["config", "configuration", "settings"],
    ]


def test_other_text_is_untouched_and_reads_no_data():
    script = """
from ctxmode_index.search import translation
translation.GLOSSARY_PATH = translation.TRADITIONAL_PATH = translation.shipped_table = None
text = "  caf\\xe9\\uff1f\\r\\n\\tx"
assert translation.in_english(text) == text and translation.synonyms(text) == []
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text(st.characters(min_codepoint=0x3400, max_codepoint=0x9FFF), min_size=1))
def test_any_chinese_gives_the_first_of_its_synonyms_and_keeps_its_neighbours(run):
    firsts = [meanings[0] for meanings in synonyms(run)]
    assert in_english(f"a_b{run}cD") == " ".join(["a_b", *firsts, "cD"])


def test_each_word_of_the_glossary_is_listed_once_and_is_found():
    entries = re.sub("#.*", "", GLOSSARY_PATH.read_text(encoding="utf-8")).split()
    assert sum(entry.partition("=")[0].count(",") + 1 for entry in entries) == len(glossary())
    assert max(map(len, glossary())) == LONGEST_ENTRY
    for word, meanings in glossary().items():
        assert re.fullmatch(r"([a-z0-9_]+(,[a-z0-9_]+)*)?", meanings), word
        assert in_english(word) == meanings.partition(",")[0].replace("_", " "), word
