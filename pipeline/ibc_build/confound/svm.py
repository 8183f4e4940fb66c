"""A linear SVM that classifies speakers, cross-validated by author.

There are far fewer speakers than words, so it uses a precomputed kernel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn import config_context
from sklearn.svm import SVC

from ibc_build.evaluation.accuracy import interval
from ibc_build.util.arrays import Flags, Floats, Integers
from ibc_build.util.folds import assign_folds

FOLDS = 5
_WORDS_AT_ONCE = 4096
_DENSE = 0.05
_NEGLIGIBLE = 1e-6
_SHORT = 0.1
"""The quantile of length at which a document counts as short."""


@dataclass(frozen=True)
class SpeakerAccuracy:
    speakers: int
    accuracy: float
    interval: tuple[float, float]
    baseline: float
    """The share of the larger class among those tested."""
    auc: float
    """How often a pair from the two classes is ranked the right way round. Chance is a half,
    whatever the classes' sizes."""

    @classmethod
    def of(cls, margins: Floats, labels: Flags, authors: "pd.Series[str]") -> Self:
        right, (speaker, names) = (margins > 0) == labels, pd.factorize(authors)
        first, second = labels.sum(), (~labels).sum()
        pairs_in_order = stats.rankdata(margins)[labels].sum() - first * (first + 1) / 2
        return cls(
            speakers=len(names),
            accuracy=float(right.mean()),
            interval=interval(right, speaker),
            baseline=float(max(labels.mean(), 1 - labels.mean())),
            auc=float(pairs_in_order / (first * second)),
        )


def speaker_folds(speakers: pd.DataFrame, rng: np.random.Generator) -> Integers:
    """Each document's fold. Authors stay whole, and are stratified by government and side."""
    stratum = speakers["government"] + " " + speakers["side"]
    strata = stratum.groupby(speakers["author"]).sum().sample(frac=1, random_state=rng)
    authors = strata.sort_values(kind="stable").index
    folds = assign_folds(np.ones((len(authors), 1)), [1] * FOLDS)
    return folds[authors.get_indexer(pd.Index(speakers["author"]))]


def inner_products(vectors: sparse.csr_array, columns: Flags) -> Floats:
    """The linear kernel between all documents and those in `columns`.

    Words that many of them use are multiplied in dense blocks, which is faster.
    """
    by_word = vectors.tocsc()
    users = np.bincount(vectors[columns].indices, minlength=vectors.shape[1])
    is_dense = users > _DENSE * columns.sum()
    seldom, often = by_word[:, (users > 0) & ~is_dense].tocsr(), np.flatnonzero(is_dense)
    products: Floats = (seldom @ seldom[columns].T).toarray().astype(float)
    for start in range(0, len(often), _WORDS_AT_ONCE):
        block = by_word[:, often[start : start + _WORDS_AT_ONCE]].toarray()
        products += block @ block[columns].T
    return products


def fit(products: Floats, labels: Flags, raw: bool = False) -> tuple[Floats, float]:
    """Each training document's weight, and the intercept.

    C is one over the documents' variance, so that no weighting gains from its scale. The classes
    weigh the same, so that the SVM cannot fall back on naming the larger. `raw` vectors are those
    that grow with a document's length.
    """
    weights = np.zeros(len(labels))
    if (variance := _variance(products)) <= _NEGLIGIBLE * products.diagonal().mean():
        return weights, 0.0
    variance = (_variance_of_short(products) if raw else None) or variance
    balanced = dict(enumerate(len(labels) / (2 * np.bincount(labels))))
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm = SVC(kernel="precomputed", class_weight=balanced).fit(products / variance, labels)
    weights[svm.support_] = svm.dual_coef_[0] / variance
    return weights, float(svm.intercept_[0])


def _variance(products: Floats) -> float:
    return float(products.diagonal().mean() - products.mean())


def _variance_of_short(products: Floats) -> float | None:
    """The variance if every document were short. None if they differ in nothing but length.

    Most of the variance of raw counts is in how much the longest speakers said. A C taken from
    that is thousands of times too small for the SVM to learn anything about the other speakers.
    """
    used = products.diagonal() > 0
    lengths = np.sqrt(products.diagonal()[used])
    of_directions = _variance(products[np.ix_(used, used)] / np.outer(lengths, lengths))
    short = float(np.quantile(lengths, _SHORT))
    return of_directions * short**2 if of_directions > _NEGLIGIBLE else None


def margins(
    products: Floats, labels: Flags, folds: Integers, training: Flags, raw: bool = False
) -> Floats:
    """For every document, the margin of an SVM fitted to the `training` ones of the other folds.

    `products` is the kernel between all documents and the `training` ones.
    """
    result = np.zeros(len(labels))
    for fold in range(FOLDS):
        seen, tested = training & (folds != fold), folds == fold
        weights, intercept = fit(products[np.ix_(seen, seen[training])], labels[seen], raw)
        result[tested] = products[np.ix_(tested, seen[training])] @ weights + intercept
    return result
