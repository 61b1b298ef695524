"""The other forms of a question's words in Spanish, Portuguese, French, Italian and German.

The index cannot tell these languages from English, so it holds their words much as they were
written. A question does tell its language, and is widened to the forms that the index may hold.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from ctxmode_index.search.embedder import shipped_table
from ctxmode_index.search.stems import STOP_WORDS, fold, stem

MOST_WORDS = 24  # a longer text has enough words that match as they are
SHORTEST_ROOT = 3

_WORD = re.compile(r"\w{2,}")
_LATIN = re.compile("[a-z]{2,30}")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_SPELLED_UMLAUT = re.compile("(?<=[aou])e")


class _Language(NamedTuple):
    """A language's commonest words, which give it away, and its endings, without accents."""

    function_words: str
    endings: str


_GERMAN = _Language(
    """aus bei beim das dem den der die ein eine einem einen einer eines fur im ist mit nach nicht
    oder sind und vom von wann warum welche welcher wenn werden wie wird wo zu zum zur""",
    "e em en end ende enden er ern ere eren es est et ete eten n s st t te ten ter tes ung ungen",
)
_LANGUAGES = (
    _GERMAN,
    _Language(  # Spanish
        """al como con cual cuales cuando de del donde el en es esta hay la las lo los para por que
        quien se sin un una""",
        """a aba acion aciones ada adas ado ador adores ados amos an ando ar aron as cion ciones e
        emos en er es ia ida idas ido idos iendo imos io ion iones ir o os s""",
    ),
    _Language(  # Portuguese
        "ao com como da das de dos em esta na nao nas nos onde para por qual quando que sao um uma",
        """a acao acoes ada adas ado ador adores ados ais al am amos ando ao ar aram as ava cao coes
        e em emos endo er es eu ida idas ido idos indo ir iu o oes os ou s""",
    ),
    _Language(  # French
        """au aux avec ce cette dans de des du en est et la le les ou par pas pour pourquoi quand
        que quel quelle qui sont sur un une""",
        """age ait al ale ales ant ateur ateurs ation ations aux e ee ees ement ements ent er es eur
        eurs ez i ie ies ion ions ir is issent it ons re s u ue ues us""",
    ),
    _Language(  # Italian
        """che con cosa da dei del della delle degli di gli il la le lo nel nella non perche quale
        quando si sono un una vengono viene""",
        """a ando ano are ata ate ati ato atore atori ava azione azioni e endo ere he hi i iamo ione
        ioni ire isce iscono ita ite iti ito o ono uta uto""",
    ),
)


def inflections(question: str) -> list[list[str]]:
    """For each word, the word and then its possible forms; nothing for an English question.

    Most of the forms are no real words: keep those that the workspace holds.
    """
    typed = _WORD.findall(normalize("NFC", question))
    plain = [word for word in typed if word[1:].islower() and _LATIN.fullmatch(fold(word))]
    words = {fold(word): word.lower() for word in plain}
    languages = _by_function_words(words)
    if languages is None:  # bare keywords, unless identifiers or another script explain them
        languages = _LANGUAGES if plain == typed and not _are_english(words) else []
    if not languages:
        return []
    skipped = STOP_WORDS.union(*(language.function_words.split() for language in languages))
    kept = [word for word in words if word not in skipped][:MOST_WORDS]
    return [_inflect(words[word], languages) for word in kept]


def _by_function_words(words: Collection[str]) -> Sequence[_Language] | None:
    """The languages with the most of them, unless English has as many; None if there are none."""
    english = len(STOP_WORDS.intersection(words))
    votes = [len(set(each.function_words.split()).intersection(words)) for each in _LANGUAGES]
    if max(votes) <= english:
        return [] if english else None
    return [each for each, own in zip(_LANGUAGES, votes, strict=True) if own == max(votes)]


def _are_english(words: Collection[str]) -> bool:
    return bool(2 * shipped_table().holds(map(stem, words)).sum() > len(words))


def _inflect(typed: str, languages: Sequence[_Language]) -> list[str]:
    """One form for each term."""
    word = fold(typed)
    forms = [word, *_forms([word], languages)]
    if _GERMAN in languages:  # größe is also typed groesse, and speichern becomes gespeichert
        spellings = [fold(typed.translate(_UMLAUTS)), _SPELLED_UMLAUT.sub("", word)]
        participle = word[2:] if word.startswith("ge") else f"ge{word}"
        forms += _forms([*spellings, participle], [_GERMAN])
    by_stem: dict[str, str] = {}
    for form in dict.fromkeys(forms):
        by_stem.setdefault(stem(form), form)
    return [form for key, form in by_stem.items() if key]


def _forms(words: Sequence[str], languages: Sequence[_Language]) -> Iterator[str]:
    for language in languages:
        endings = ["", *language.endings.split()]
        for root in dict.fromkeys(w.removesuffix(ending) for w in words for ending in endings):
            if len(root) >= SHORTEST_ROOT:
                yield from (root + ending for ending in endings)
