"""L2-regularised logistic regression, with the penalty chosen by inner cross-validation."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from ibc_build.models.training_data import TrainingData
from ibc_build.util.arrays import Floats, Integers, offsets, ranges
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.folds import folds_by_author

PENALTIES = np.logspace(3, 0, 7).tolist()
INNER_FOLDS = 3

type Features = Floats | csr_array


def regress(
    features: Features, targets: Floats, penalty: float, solver: str = "lbfgs"
) -> tuple[Floats, Floats, int]:
    """The weights [feature, label], the bias, and how many steps they took."""
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(alpha=penalty, solver=solver, max_iter=1000)
    with one_blas_thread():
        regression.fit(features, targets.argmax(axis=1), targets.sum(axis=1))
    weights, bias = regression.coef_.T, regression.intercept_
    if len(bias) == 1:
        weights, bias = weights * [0, 1], bias * [0, 1]
    return weights, bias, int(regression.n_iter_[0])


def choose_penalty(features: Features, data: TrainingData) -> float:
    """Try ever weaker penalties, and stop when the held-out log-loss starts to rise.

    `features` has a row for each of `data.spans`.
    """
    targets, folds = data.targets(), list(_inner_folds(data))

    def loss(penalty: float, training: Integers, held_out: Integers) -> float:
        weights, bias, _ = regress(features[training], targets[training], penalty)
        scores = log_softmax(features[held_out] @ weights + bias, axis=1)
        return -float((targets[held_out] * scores).sum())

    best, least = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        if (total := sum(loss(penalty, *fold) for fold in folds)) > least:
            break
        best, least = penalty, total
    return float(best)


def _inner_folds(data: TrainingData) -> Iterator[tuple[Integers, Integers]]:
    """For each fold, the rows to train on (all spans) and to test on (whole sentences)."""
    sentences, sizes = data.sentences, np.array([len(spans) for spans in data.spans])
    starts = offsets(sizes)[:-1]
    authors, labels = [s.author for s in sentences], [s.label for s in sentences]
    folds, _ = folds_by_author(authors, labels, INNER_FOLDS, data.rng)
    for number, held_out in enumerate(folds):
        training = np.concatenate(folds[:number] + folds[number + 1 :])
        yield ranges(starts[training], sizes[training]), data.roots[held_out]
