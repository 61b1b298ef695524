"""Reduces a word to the stem that it shares with its other forms, accented or not.

A script other than Latin tells which stemmer to use. A Latin word could be in any language, so it
is stemmed as English, and `inflection.py` makes up for that on the question's side.
"""

import re
import threading
import unicodedata
from functools import cache

from Stemmer import Stemmer

STOP_WORDS = frozenset(
    """an and are as at be been but by do does for from had has have how if in into is it its me
    my of on or our self so that the their them then there these they this those to us was we
    were what when where which while who why will with would you your
    во где для до же за из или как какая какие какой когда кто ли на не но от по почему при со то
    что это""".split()  # noqa: SIM905
)

_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
# Accents, and the vowel points of Hebrew and Arabic. The breve of й makes another letter.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670](?<!и\u0306)")
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ł": "l", "ø": "o", "œ": "oe", "þ": "th"}
)


def stem(word: str) -> str:
    """The stem of a word; empty for a stop word or a single letter."""
    word = fold(word)
    if len(word) < 2 or word in STOP_WORDS:
        return ""
    language = "english" if word.isascii() else _language_of(word[-1])
    return (_THIS_THREAD.stem(word, language) or word) if language else word


def fold(text: str) -> str:
    """A text in lower case and without accents, as it is typed in a hurry."""
    text = text.casefold()
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return bare if bare.isascii() else unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS))


@cache
def _language_of(letter: str) -> str | None:
    return _LANGUAGE_OF_SCRIPT.get(unicodedata.name(letter, "").partition(" ")[0])


class _PerThread(threading.local):
    def __init__(self) -> None:
        self._stemmers: dict[str, Stemmer] = {}  # they have state

    def stem(self, word: str, language: str) -> str:
        if language not in self._stemmers:
            self._stemmers[language] = Stemmer(language, 0)
        return str(self._stemmers[language].stemWord(word))


_THIS_THREAD = _PerThread()
