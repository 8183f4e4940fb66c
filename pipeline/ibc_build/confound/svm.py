"""A linear SVM that classifies speakers, cross-validated by author.

There are far fewer speakers than words, so it uses a precomputed kernel.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.svm import SVC

from ibc_build.evaluation.accuracy import interval
from ibc_build.util.arrays import Flags, Floats, Integers
from ibc_build.util.folds import assign_folds

FOLDS = 5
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
    def of(cls, margins: Floats, labels: Flags, authors: pd.Series[str] | Integers) -> Self:
        right, (speaker, names) = (margins > 0) == labels, pd.factorize(authors)
        first, second = margins[labels], np.sort(margins[~labels])
        below, up_to = second.searchsorted(first), second.searchsorted(first, "right")
        return cls(
            speakers=len(names),
            accuracy=float(right.mean()),
            interval=interval(right, speaker),
            baseline=float(max(labels.mean(), 1 - labels.mean())),
            auc=float((below + up_to).mean() / 2 / len(second)),  # A tie counts as half.
        )


def speaker_folds(speakers: pd.DataFrame, rng: np.random.Generator) -> Integers:
    """Each document's fold. Authors stay whole, and are stratified by government and side."""
    stratum = speakers["government"] + " " + speakers["side"]
    strata = stratum.groupby(speakers["author"]).sum().sample(frac=1, random_state=rng)
    authors = strata.sort_values(kind="stable").index
    folds = assign_folds(np.ones((len(authors), 1)), [1] * FOLDS)
    return folds[authors.get_indexer(pd.Index(speakers["author"]))]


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
    lengths = np.sqrt(products.diagonal())
    used = lengths > 0
    to_mean_direction = used / np.where(used, lengths, 1) / used.sum()
    of_directions = float(1 - to_mean_direction @ products @ to_mean_direction)
    short = float(np.quantile(lengths[used], _SHORT))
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
        with_seen = products.compress(seen[training], axis=1)
        weights, intercept = fit(with_seen[seen], labels[seen], raw)
        result[tested] = with_seen[tested] @ weights + intercept
    return result
