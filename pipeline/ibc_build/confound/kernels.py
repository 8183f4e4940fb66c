"""Inner products of documents' word counts, for any weighting of the words."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ibc_build.util.arrays import Flags, Floats, Integers

_DENSE = 0.1
"""If more than this share of documents have a word, it is faster to multiply its zeros too."""


class InnerProducts(NamedTuple):
    with_training: Floats
    """[document, training document]"""
    with_itself: Floats
    """[document]"""


class WordMatrix:
    """The counts of some `words`, laid out once for many products with the `training` documents."""

    def __init__(self, counts: sparse.csc_array, words: Flags, training: Flags):
        is_dense = users(counts) > _DENSE * len(training)
        self._often, self._seldom = (np.flatnonzero(words & each) for each in (is_dense, ~is_dense))
        self._training, self._order = training, np.argsort(~training, kind="stable")
        # With the training documents first, their products with each other take half the time.
        self._dense = counts[:, self._often].toarray().T.take(self._order, axis=1).T
        self._sparse = counts[:, self._seldom].tocsr()

    def inner_products(self, weights: Floats | None = None, boolean: bool = False) -> InnerProducts:
        """With each count multiplied by its word's weight, or replaced by 1 if `boolean`."""
        often, seldom = self._dense, self._sparse.copy()
        if boolean:
            often, seldom.data = np.sign(often), np.sign(seldom.data)
        if weights is not None:
            often = often * weights[self._often]
            seldom.data *= weights[self._seldom][seldom.indices]
        products = (seldom @ seldom[self._training].T).toarray().astype(float)
        own, others = np.split(often, [self._training.sum()])
        products[self._training] += own @ own.T
        products[~self._training] += others @ own.T
        seldom.data **= 2
        squares = seldom.sum(axis=1).astype(float)
        squares[self._order] += np.einsum("ij,ij->i", often, often)
        return InnerProducts(products, squares)


def users(counts: sparse.csc_array) -> Integers:
    """How many documents have each word."""
    return np.diff(counts.indptr)
