"""Gives the glossary's words the senses that they have in programming, in the shipped table.

This is the build's last step. It needs no model, so run it alone after editing the glossary.
"""

import numpy as np

from ctxmode_index.search.embedder import TABLE_PATH, EmbeddingTable
from ctxmode_index.search.terms import part_term, parts
from ctxmode_index.search.translation import glossary

# A character is counted beside each word that it is in, so on its own it says little.
CHARACTER_WEIGHT = 0.15


def with_glossary(table: EmbeddingTable) -> EmbeddingTable:
    # A longer word is known by its last two characters, as no term has more.
    entries = {word[-2:]: meanings for word, meanings in glossary().items() if parts(meanings)}
    entries |= {word: meanings for word, meanings in glossary().items() if len(word) <= 2}

    rows = dict(zip(table.terms.tolist(), table.vectors, strict=True))
    for word, meanings in entries.items():
        rows[part_term(word)] = _blend(table, meanings) * (1 if word[1:] else CHARACTER_WEIGHT)
    terms = sorted(term for term, row in rows.items() if np.rint(row).any())
    vectors = np.rint([rows[term] for term in terms]).clip(-127, 127)
    return EmbeddingTable(np.array(terms, np.uint32), vectors.astype(np.int8))


def _blend(table: EmbeddingTable, meanings: str) -> np.ndarray:
    """Each meaning counts half as much as the one before. The length is their mean length."""
    senses = np.array([table.vectors_of(parts(each)).sum(axis=0) for each in meanings.split(",")])
    shares = 0.5 ** np.arange(len(senses))
    total, length = shares @ senses, np.average(np.linalg.norm(senses, axis=1), weights=shares)
    return total * length / max(np.linalg.norm(total), 1)


if __name__ == "__main__":
    with_glossary(EmbeddingTable.load()).save(TABLE_PATH)
