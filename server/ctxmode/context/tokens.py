"""Exact token counts, from vocabularies that ship in the package: tiktoken would download them."""

import gzip
import re
import threading
from binascii import a2b_base64
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import count
from pathlib import Path

from tiktoken import Encoding

from ctxmode.protocol.request import TokenizerName

REMEMBERED_LINES = 10_000
REMEMBERED_ITEMS = 512

# For estimates. What goes into an answer is counted exactly.
CHARACTERS_PER_TOKEN, MOST_CHARACTERS_PER_TOKEN = 4.5, 8
HEADING_TOKENS = 16

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
# How each encoding splits text before it merges bytes. These are part of its definition.
_SPLITS: dict[TokenizerName, list[str]] = {
    "o200k_base": [
        rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+{_CONTRACTION}",
        rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*{_CONTRACTION}",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ],
    "cl100k_base": [
        r"'(?i:[sdmt]|ll|ve|re)",
        r"[^\r\n\p{L}\p{N}]?+\p{L}++",
        r"\p{N}{1,3}+",
        r" ?[^\s\p{L}\p{N}]++[\r\n]*+",
        r"\s++$",
        r"\s*[\r\n]",
        r"\s+(?!\S)",
        r"\s",
    ],
}
# Both encodings split before such a line, whatever is above it, so counts do add up there.
_FRESH = re.compile(r"(?!/)[ \t]*\S")
_loading = threading.Lock()


class Tokenizer:
    """Counts do not add up across joins, so only a count of the final text is exact."""

    def __init__(self, name: TokenizerName) -> None:
        file = Path(__file__).parent.parent / "data" / f"{name}.tiktoken.gz"
        tokens = gzip.decompress(file.read_bytes()).split()[::2]  # each is followed by its rank
        ranks = dict(zip(map(a2b_base64, tokens), count()))
        self._encoding = Encoding(
            name, pat_str="|".join(_SPLITS[name]), mergeable_ranks=ranks, special_tokens={}
        )
        ranks.clear()  # the encoder has made its own copy
        # Successive requests weigh much the same lines, and return much the same items.
        self.count_line = lru_cache(REMEMBERED_LINES)(lambda line: self.count(f"{line}\n"))
        self.count_item = lru_cache(REMEMBERED_ITEMS)(self.count)

    def count(self, text: str) -> int:
        return len(self._encoding.encode_ordinary(text))

    def count_holding(self, text: str, items: Iterable[str]) -> int:
        """The same as `count`, but quicker where the text holds items that were counted before."""
        tokens, at = 0, 0
        for item in items:
            start, last_line = text.find(f"\n{item}", at) + 1, item.rfind("\n") + 1
            if start and last_line and _FRESH.match(item) and _FRESH.match(item, last_line):
                tokens += self.count_item(item) - self.count_item(item[last_line:])
                tokens += self.count_item(text[at:start])
                at = start + last_line
        return tokens + self.count_item(text[at:])


def tokenizer_named(name: TokenizerName) -> Tokenizer:
    with _loading:
        return _load(name)


_load = cache(Tokenizer)
