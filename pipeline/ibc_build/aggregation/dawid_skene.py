"""A Bayesian model of how workers confuse labels, after Dawid and Skene 1979.

Each item has a true label. A worker's answers to items of each label follow a row of their own
confusion matrix. Dawid and Skene estimate that matrix from the worker's answers alone, which fails
when those are few. Here it has a Dirichlet prior: the mean of the matrices of some kinds of worker,
each weighted by how well it explains their answers. A kind is

    the crowd's matrix        which labels get confused at all
    raised to a skill         0 guesses, 1 is the crowd, and more is sharper
    times a lean              towards one answer, or none

So a newcomer is taken for an average worker, and their first answers tell mostly of their kind.
Fitting alternates between the matrices and the items' labels, starting from the votes.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ibc_build.util.arrays import Flags, Floats, Integers

# docs/voting.md says how these were chosen.
ROUNDS = 25
SMALL_MATRIX_PRIOR, LARGE_MATRIX_PRIOR = 30, 100
KIND_PRIOR = 5
SKILLS = np.linspace(0, 3, 7)
LEAN = 3
LAPSES = 0.03
VOTE_ANCHOR = 0.25
SHARED_ERROR = 0.1
ROW_PRIOR = 200
FEW_LABELS = 3

UNKNOWN = -1


@dataclass(frozen=True)
class ConfusionMatrices:
    log_likelihood: Floats
    """[label, answer, worker]. The last worker is one who has given no answer yet."""
    log_prior: Floats
    """[label]"""

    def probabilities(self, worker: Integers, answer: Integers) -> Floats:
        """[label, item], for new items with `answer[judgment, item]`, which may be `UNKNOWN`."""
        given = answer != UNKNOWN
        scores = (self.log_likelihood[:, answer, worker] * given).sum(axis=1)
        return _discounted(scores + self.log_prior[:, None], given.sum(axis=0))


def fit(
    item: Integers,
    worker: Integers,
    answer: Integers,
    meaning: Floats,
    gold: Integers,
    task: Integers | None = None,
    steps: Floats | None = None,
) -> tuple[ConfusionMatrices, Floats]:
    """Fit the model, and return it with the probabilities [label, item].

    `item`, `worker` and `answer` are codes, with one entry for each judgment.
    `meaning[label, answer]` is 1 where the answer names the label. An answer that names several,
    as "unsure" names both sides, says nothing about which. `gold[item]` is a label or `UNKNOWN`.
    `task` numbers each judgment's task, if a task has several items.
    `steps[label, answer]` is how far apart the two are on an ordered scale, or NaN.
    """
    (labels, answers), workers = meaning.shape, int(worker.max(initial=-1)) + 2
    cells = item.astype(np.int32), (answer * workers + worker).astype(np.int32)
    given = csr_array((np.ones(len(item)), cells), (len(gold), answers * workers))
    by_worker, is_gold = given.T, gold != UNKNOWN
    truths = np.eye(labels)[:, gold[is_gold]]

    share = meaning / meaning.sum(axis=0)
    alike = _alike(meaning, np.full_like(meaning, np.nan) if steps is None else steps)
    votes = (given @ np.repeat(share.T, workers, axis=0)).T
    posterior = _normalised(np.ascontiguousarray(votes) + 0.25 / labels, axis=0)
    by_votes = posterior[:, ~is_gold].sum(axis=1)
    of_kind: Floats = np.zeros(1)
    for _ in range(ROUNDS):
        posterior[:, is_gold] = truths
        counts = np.stack([np.asarray(by_worker @ row) for row in posterior])
        counts = counts.reshape(labels, answers, workers)
        matrices, of_kind = _matrices(counts, share, alike, of_kind)
        log_likelihood = _spread_vague_answers(np.log(matrices), meaning)
        # Few noisy answers hardly tell a rare label from one that workers overlook. Left free, the
        # labels' shares then drift until one takes nearly every item.
        by_model = posterior.sum(axis=1) - truths.sum(axis=1)
        log_prior = np.log(VOTE_ANCHOR * by_votes + (1 - VOTE_ANCHOR) * by_model + 1)
        scores = np.stack([np.asarray(given @ row) for row in log_likelihood.reshape(labels, -1)])
        scores += log_prior[:, None]
        last, posterior = posterior, _softmax(scores)
    del cells, given, by_worker, votes, posterior  # To make room
    is_plain = meaning.sum(axis=0) == 1
    scores -= _self_support(matrices, counts, last, is_plain, item, worker, answer, task)
    posterior = _discounted(scores, np.bincount(item, minlength=len(gold)))
    posterior[:, is_gold] = truths
    return ConfusionMatrices(log_likelihood, log_prior), posterior


def _alike(meaning: Floats, steps: Floats) -> Integers | None:
    """A number for each cell of a confusion matrix, shared by those that should be about equal: the
    right answers, the wrong ones, and on a scale those at each distance. A small matrix needs none.
    """
    is_scale = not np.isnan(steps).all()
    if len(meaning) <= FEW_LABELS and not is_scale:
        return None
    by_meaning = -1 - meaning - 2 * (meaning.sum(axis=0) > 1)
    groups = np.where(steps > 0, steps, by_meaning)
    return np.unique(groups, return_inverse=True)[1].reshape(meaning.shape)


def _crowd(counts: Floats, share: Floats, alike: Integers | None) -> Floats:
    """The crowd's matrix. A rare label's row is drawn towards the other rows. Left free, it comes
    to describe ambiguous items of the common labels, and then takes them."""
    counts = counts + 1 + 2 * share
    if alike is not None:
        cells, rows = alike.ravel(), counts.sum(axis=1).repeat(counts.shape[1])
        rates = np.bincount(cells, counts.ravel()) / np.bincount(cells, rows)
        counts += ROW_PRIOR * _normalised(rates[alike], axis=1)
    return _normalised(counts, axis=1)


def _matrix_prior(labels: int) -> int:
    """How many answers the prior is worth in each row of a worker's matrix. With many labels, a
    weak prior lets each worker's few answers to a rare label confirm the model's own mistakes."""
    return SMALL_MATRIX_PRIOR if labels <= FEW_LABELS else LARGE_MATRIX_PRIOR


def _matrices(
    counts: Floats, share: Floats, alike: Integers | None, of_kind: Floats
) -> tuple[Floats, Floats]:
    """Each worker's matrix from their `counts[label, answer, worker]`, and how many workers now
    seem to be of each kind."""
    seen, weight = counts.sum(axis=1, keepdims=True), _matrix_prior(len(counts))
    # Past a point, more answers describe the worker, and say no more about their kind.
    typical = counts * (weight + 1) / (weight + seen)
    kinds, expected = _kinds(_crowd(typical.sum(axis=2), share, alike))
    fits = np.log(kinds).T @ typical.reshape(len(kinds), -1)
    kind = _softmax(fits + np.log(of_kind + expected)[:, None])
    prior = weight * (kinds @ kind).reshape(counts.shape)
    return (counts + prior) / (seen + weight), kind.sum(axis=1)


def _kinds(crowd: Floats) -> tuple[Floats, Floats]:
    """Each kind's confusion matrix, as [label and answer, kind], and its prior count."""
    answers = crowd.shape[1]
    leans = np.column_stack([np.ones(answers), 1 + (LEAN - 1) * np.eye(answers)])
    matrices = _normalised(crowd[:, :, None, None] ** SKILLS[:, None] * leans[:, None], axis=1)
    matrices = (1 - LAPSES) * matrices + LAPSES / answers  # No slip is impossible for anyone.
    expected = np.outer(np.exp(-((SKILLS - 1) ** 2)), [answers] + [1] * answers).ravel()
    return matrices.reshape(crowd.size, -1), KIND_PRIOR * _normalised(expected, axis=0)


def _spread_vague_answers(log_likelihood: Floats, meaning: Floats) -> Floats:
    """A vague answer counts equally for the labels that it names, and at most half as much for
    the rest."""
    for vague in np.flatnonzero(meaning.sum(axis=0) > 1):
        named, column = meaning[:, vague] > 0, log_likelihood[:, vague]
        column[named] = level = column[named].mean(axis=0)
        column[~named] = np.minimum(column[~named], level - np.log(2))
    return log_likelihood


def _self_support(
    matrices: Floats,
    counts: Floats,
    posterior: Floats,
    is_plain: Flags,
    item: Integers,
    worker: Integers,
    answer: Integers,
    task: Integers | None,
) -> Floats:
    """The leave-one-out correction, [label, item]: the part of a score that is there only because
    the task's own answers shaped their workers' matrices. Left in, a rare mistake looks typical."""
    labels, answers, workers = counts.shape
    support = np.zeros_like(posterior)
    judgment = np.arange(len(item)) if task is None else _numbered(task * workers + worker)
    # A judgment's answers that are alike have the same correction.
    alike = _numbered(judgment * answers + answer)
    one = np.zeros(alike.max(initial=-1) + 1, int)
    one[alike] = np.arange(len(alike))
    judgment, worker, answer = judgment[one], worker[one], answer[one]
    for label, totals in enumerate(counts.sum(axis=1) + _matrix_prior(labels)):
        own_alike = np.bincount(alike, posterior[label, item])
        kept = 1 - own_alike / (matrices[label] * totals)[answer, worker]
        kept /= 1 - np.bincount(judgment, own_alike)[judgment] / totals[worker]
        corrections = np.log(kept) * is_plain[answer]
        support[label] = -np.bincount(item, corrections[alike], posterior.shape[1])
    return support


def _numbered(keys: Integers) -> Integers:
    return pd.factorize(keys, size_hint=len(keys) // 8)[0]


def _discounted(scores: Floats, judgments: Integers) -> Floats:
    """Turn scores into probabilities, tempered because a hard item misleads many workers at once.
    Ten judgments are worth less than ten independent ones. No label changes."""
    return _softmax(scores / (1 + SHARED_ERROR * np.maximum(judgments - 1, 0)))


def _softmax(scores: Floats) -> Floats:
    """Over the first axis."""
    weights = scores - scores.max(axis=0)
    return _normalised(np.exp(weights, out=weights), axis=0)


def _normalised(weights: Floats, axis: int) -> Floats:
    weights /= weights.sum(axis=axis, keepdims=True)
    return weights
