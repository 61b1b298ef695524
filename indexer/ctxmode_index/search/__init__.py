"""Immutable segments, and the word and vector searches over them."""

from ctxmode_index.search.embedder import NOISE_FLOOR, UNIT, embed, term_vectors
from ctxmode_index.search.inflection import inflections
from ctxmode_index.search.postings import Postings, WordIndex
from ctxmode_index.search.roles import Role
from ctxmode_index.search.searcher import FileKey, Mask, Numbers, Searcher, SegmentReader, top
from ctxmode_index.search.sparse import Floats, SparseVector, Terms, first_of_equals
from ctxmode_index.search.tables import (
    IS_FUNCTION,
    IS_TYPE,
    IS_VALUE,
    KINDS,
    LONGEST_SIGNATURE,
    PREFIX_LENGTH,
    ChunkColumn,
    FileColumn,
    SymbolColumn,
    Table,
    file_table,
    path_key,
    prefix_term,
)
from ctxmode_index.search.terms import (
    LONGEST_WORD,
    TermCounts,
    count_terms,
    distinct_terms,
    line_terms,
    name_term,
    part_terms,
    words,
)
from ctxmode_index.search.translation import in_english, simplified, synonyms
from ctxmode_index.search.vectors import VectorIndex, serialise

__all__ = [
    "IS_FUNCTION",
    "IS_TYPE",
    "IS_VALUE",
    "KINDS",
    "LONGEST_SIGNATURE",
    "LONGEST_WORD",
    "NOISE_FLOOR",
    "PREFIX_LENGTH",
    "UNIT",
    "ChunkColumn",
    "FileColumn",
    "FileKey",
    "Floats",
    "Mask",
    "Numbers",
    "Postings",
    "Role",
    "Searcher",
    "SegmentReader",
    "SparseVector",
    "SymbolColumn",
    "Table",
    "TermCounts",
    "Terms",
    "VectorIndex",
    "WordIndex",
    "count_terms",
    "distinct_terms",
    "embed",
    "file_table",
    "first_of_equals",
    "in_english",
    "inflections",
    "line_terms",
    "name_term",
    "part_terms",
    "path_key",
    "prefix_term",
    "serialise",
    "simplified",
    "synonyms",
    "term_vectors",
    "top",
    "words",
]
