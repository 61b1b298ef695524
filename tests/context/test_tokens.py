import base64
import gzip
from hashlib import sha256
from importlib.resources import files

import pytest
import tiktoken
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from ctxmode.context.tokens import tokenizer_named
from support.repository import FIXTURES


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
def test_counts_are_those_of_tiktokens_own_definition(name, monkeypatch):
    def load_shipped(_, expected_hash):
        content = gzip.decompress((files("ctxmode") / "data" / f"{name}.tiktoken.gz").read_bytes())
        assert sha256(content).hexdigest() == expected_hash
        return {
            base64.b64decode(t): int(rank) for t, rank in map(bytes.split, content.splitlines())
        }

    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", load_shipped)
    official = tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[name]())
    samples = [f.read_text("utf-8") for f in FIXTURES.glob("[ls]*/**/*.*") if f.suffix != ".pyc"]
    assert len(samples) > 20
    for text in [*samples, "I'LL <|endoftext|> 12345 \r\n\r\n  x  "]:
        assert tokenizer_named(name).count(text) == len(official.encode_ordinary(text))


_BITS = ["\n", "\n", "\n", " ", "\t", "/", "}", "a", "B", "'s", "12", "\r", "\u2028", "\x1c", "中"]
texts = st.lists(st.sampled_from(_BITS), max_size=10).map("".join)


@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
@settings(max_examples=1500)
@given(st.lists(st.tuples(texts, texts), max_size=3), texts)
def test_a_count_from_the_items_is_that_of_the_whole(name, blocks, end):
    text = "".join(f"{heading}\n{item}" for heading, item in blocks) + end
    tokenizer = tokenizer_named(name)
    assert tokenizer.count_holding(text, [item for _, item in blocks]) == tokenizer.count(text)
