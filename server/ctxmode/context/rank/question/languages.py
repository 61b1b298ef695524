"""Puts a question in another language into the words that a workspace holds."""

import numpy as np

from ctxmode.context.rank.question.query import Query
from ctxmode_index.search import (
    FileColumn,
    Role,
    Searcher,
    SparseVector,
    count_terms,
    in_english,
    inflections,
    synonyms,
)

HEAD, TAIL = 12_000, 4000  # characters
SYNONYM_TRUST, INFLECTION_TRUST = 0.3, 0.8


def query_in(searcher: Searcher, text: str) -> Query:
    """Chinese becomes English, and stays a guess as well: the comments may be in Chinese."""
    if len(text) > HEAD + TAIL:  # the middle of a long log says little
        text = f"{text[:HEAD]}\n{text[-TAIL:]}"
    english = in_english(text)
    guesses = [
        (text if english != text else "", 1),
        (" ".join(word for meanings in synonyms(text) for word in meanings), SYNONYM_TRUST),
        (" ".join(form for forms in inflections(text) for form in forms), INFLECTION_TRUST),
    ]
    if not any(words for words, _ in guesses):
        return Query(text)
    found = count_terms([words for words, _ in guesses], is_code=False)
    trust = np.array([trust for _, trust in guesses])[found.texts]
    # A translation catalogue holds every word, and tells nothing about the code.
    matches = searcher.chunk_words.matches(found.terms)
    roles = searcher.file_table[searcher.chunks.files_of(matches.rows), FileColumn.ROLE]
    held = np.unique(matches.terms[roles != Role.TRANSLATION])
    alternatives = SparseVector.of(found.terms[held], trust[held], np.maximum)
    return Query(english if any(map(str.isalpha, english)) else text, alternatives)
