# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "ctxmode",
#     "numpy==2.4.6",
#     "pip",
#     "pystemmer==3.1.0",
#     "scipy==1.17.1",
#     "torch==2.13.0",
#     "transformers==5.27.1",
# ]
#
# [tool.uv.sources]
# ctxmode = { path = "../..", editable = true }
# ///
"""Builds the embedder's table, and beside the downloads an untrained one to compare it with."""

import argparse
from pathlib import Path

import numpy as np
import torch
from chinese import translate
from glossary import with_glossary
from packages import pinned
from pairs import is_source, mine
from seed import make_seed
from train import Recipe, train

from ctxmode_index.search.embedder import DIMENSIONS, TABLE_PATH, EmbeddingTable
from ctxmode_index.search.terms import part_term

UNCLIPPED_SHARE = 0.9999  # of the table's components


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the downloads")
    parser.add_argument("--output", type=Path, default=TABLE_PATH)
    parser.add_argument("--dimensions", type=int, default=DIMENSIONS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # more would add in an order that varies

    packages = [mine(package.files(arguments.cache, is_source)) for package in pinned("train")]
    print(f"{sum(map(len, packages)):,} pairs from {len(packages)} packages")
    seed = make_seed(packages)
    untrained = dict(zip(seed.stems, seed.vectors(arguments.dimensions), strict=True))
    quantise(untrained).save(arguments.cache / "seed.npy")

    vectors = train(seed, packages, arguments.dimensions, Recipe())
    english = dict(zip(seed.stems, vectors, strict=True))
    chinese = translate(seed, vectors, arguments.cache)
    table = with_glossary(quantise(chinese | english))
    table.save(arguments.output)
    print(f"{len(table.terms):,} terms, {len(english):,} of them English, in {arguments.output}")


def quantise(vectors: dict[str, torch.Tensor]) -> EmbeddingTable:
    """Where two parts have one hash, the later wins."""
    by_term = {part_term(part): vector for part, vector in vectors.items() if vector.any()}
    terms = sorted(by_term)
    matrix = torch.stack([by_term[term] for term in terms]).double().numpy()
    # A rotation keeps every cosine, and evens out the components so that few are clipped.
    noise = np.random.default_rng(0).standard_normal((matrix.shape[1], matrix.shape[1]))
    matrix = matrix @ np.linalg.qr(noise).Q
    scaled = np.rint(matrix * 127 / np.quantile(np.abs(matrix), UNCLIPPED_SHARE))
    return EmbeddingTable(np.array(terms, np.uint32), scaled.clip(-127, 127).astype(np.int8))


if __name__ == "__main__":
    main()
