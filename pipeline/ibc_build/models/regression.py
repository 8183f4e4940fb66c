"""Logistic regression with an L2 penalty, and choosing that within the training sentences."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from ibc_build.evaluation.protocol import EvaluationRules
from ibc_build.evaluation.splitting import Numbers, cross_validation
from ibc_build.models.training_data import TrainingData
from ibc_build.util.arrays import Floats

PENALTIES = np.logspace(3, 0, 7).tolist()
INNER_FOLDS = 3

Features = Floats | csr_array


def regress(features: Features, targets: Floats, penalty: float) -> tuple[Floats, Floats, int]:
    """The weights [feature, label], the bias, and how many passes they took."""
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(C=1 / penalty, max_iter=1000)
    with threadpool_limits(1):  # The products are too small to gain from threads.
        regression.fit(features, targets.argmax(axis=1), targets.sum(axis=1))
    weights, bias = regression.coef_.T, regression.intercept_
    if len(bias) == 1:
        weights, bias = weights * [0, 1], bias * [0, 1]
    return weights, bias, int(regression.n_iter_[0])


def choose_penalty(features: Features, data: TrainingData) -> float:
    """Weaken the penalty until sentences that are held out in turn get less likely.

    `features` has a row for each of the lesson's spans.
    """
    targets, folds = data.targets(), list(_inner_folds(data))

    def loss(penalty: float, training: Numbers, held_out: Numbers) -> float:
        weights, bias, _ = regress(features[training], targets[training], penalty)
        scores = log_softmax(features[held_out] @ weights + bias, axis=1)
        return -float((targets[held_out] * scores).sum())

    best, least = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        if (total := sum(loss(penalty, *fold) for fold in folds)) > least:
            break
        best, least = penalty, total
    return float(best)


def _inner_folds(data: TrainingData) -> Iterator[tuple[Numbers, Numbers]]:
    """The rows of all spans of each fold's training sentences, and of its held-out roots."""
    rows, roots, start = {}, {}, 0
    for sentence, spans in zip(data.sentences, data.spans, strict=True):
        rows[id(sentence)] = range(start, start + len(spans))
        roots[id(sentence)] = start + spans.index(sentence.tree.span)
        start += len(spans)
    rules = EvaluationRules(balance=False)
    for split in cross_validation(data.sentences, INNER_FOLDS, rules, data.rng):
        yield (
            np.concatenate([rows[id(sentence)] for sentence in split.training]),
            np.array([roots[id(sentence)] for sentence in split.held_out]),
        )
