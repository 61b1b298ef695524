import base64
import gzip
from hashlib import sha256
from importlib.resources import files

import pytest
import tiktoken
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
