"""Inner products of documents' word counts, for several weightings of the words at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ibc_build.util.arrays import Flags, Floats, Integers

_DENSE = 0.1
"""If more than this share of documents have a word, it is faster to multiply its zeros too."""
_DENSE_WORDS_AT_ONCE = 2048


class Weighting(NamedTuple):
    boolean: bool = False
    """Whether a word counts only once in a document."""
    factors: Floats | None = None
    """What each word's count is multiplied by."""

    def of(self, counts: Floats, words: Integers) -> Floats:
        """Weight these counts. `words` says which word each is of, along the last axis."""
        counts = np.sign(counts) if self.boolean else counts
        return counts if self.factors is None else counts * self.factors[words].astype(counts.dtype)


class InnerProducts(NamedTuple):
    with_training: Floats
    """[document, training document]"""
    with_itself: Floats
    """[document]"""


def inner_products(
    counts: sparse.csc_array, words: Flags, training: Flags, weightings: Sequence[Weighting]
) -> list[InnerProducts]:
    """For each weighting, the inner products over these `words`."""
    is_dense = users(counts) > _DENSE * len(training)
    often, seldom = np.flatnonzero(words & is_dense), np.flatnonzero(words & ~is_dense)
    sums = _sparse_products(counts[:, seldom].tocsr(), seldom, training, weightings)
    for start in range(0, len(often), _DENSE_WORDS_AT_ONCE):
        some = often[start : start + _DENSE_WORDS_AT_ONCE]
        block = counts[:, some].toarray(order="C")
        halves = block[training], block[~training]
        for weighting, (products, squares) in zip(weightings, sums, strict=True):
            own, others = (weighting.of(half, some) for half in halves)
            # NumPy sees that `own @ own.T` is symmetric, and does half the work.
            for rows, vectors in (training, own), (~training, others):
                products[rows] += vectors @ own.T
                squares[rows] += np.einsum("ij,ij->i", vectors, vectors)
    return sums


def _sparse_products(
    counts: sparse.csr_array, words: Integers, training: Flags, weightings: Sequence[Weighting]
) -> list[InnerProducts]:
    results = []
    for weighting in weightings:
        cells = weighting.of(counts.data, words[counts.indices])
        vectors = sparse.csr_array((cells, counts.indices, counts.indptr), counts.shape)
        products = (vectors @ vectors[training].T).toarray()
        results.append(InnerProducts(products, vectors.power(2).sum(axis=1).astype(float)))
    return results


def users(counts: sparse.csc_array) -> Integers:
    """How many documents have each word."""
    found: Integers = np.diff(counts.indptr)
    return found
