"""Exact search over 8-bit vectors. The only module that imports FAISS."""

import os

import numpy as np
from numpy.typing import NDArray

from ctxmode_index.search.embedder import DIMENSIONS

os.environ["OMP_NUM_THREADS"] = "1"  # read at import; one query is too small to share out
import faiss

_SIGN = np.uint8(128)  # FAISS keeps a signed byte as that byte plus 128


def serialise(*batches: NDArray[np.int8]) -> NDArray[np.uint8]:
    """A FAISS index of the vectors. The embedder has quantised them, so nothing is trained."""
    index = faiss.IndexScalarQuantizer(
        DIMENSIONS, faiss.ScalarQuantizer.QT_8bit_direct_signed, faiss.METRIC_INNER_PRODUCT
    )
    for vectors in filter(len, batches):
        index.add_sa_codes(vectors.view(np.uint8) ^ _SIGN)
    return np.asarray(faiss.serialize_index(index))


class VectorIndex:
    """Searches a serialised index in place, so one in a mapped file is never copied."""

    def __init__(self, serialised: NDArray[np.uint8]) -> None:
        start = faiss.swig_ptr(serialised)
        reader = faiss.ZeroCopyIOReader(start, len(serialised))  # type: ignore[attr-defined]
        self._index = faiss.read_index(reader)
        # The codes end the file. This view also keeps alive the memory that FAISS points into.
        header_size = len(serialised) - self._index.ntotal * DIMENSIONS
        self._codes = serialised[header_size:].reshape(-1, DIMENSIONS)

    def vectors(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> NDArray[np.int8]:
        return (self._codes[rows] ^ _SIGN).view(np.int8)

    def nearest(
        self, vector: NDArray[np.int8], count: int, among: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The marked rows with the highest dot products, and those products."""
        bitmap = np.packbits(among, bitorder="little")
        selector = faiss.IDSelectorBitmap(len(bitmap), faiss.swig_ptr(bitmap))
        parameters = faiss.SearchParameters()
        parameters.sel = selector
        query = vector.astype(np.float32)[None]
        products, rows = self._index.search(query, count, params=parameters)
        found = rows[0] >= 0
        return rows[0][found], products[0][found]
