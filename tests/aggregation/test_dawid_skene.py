from itertools import product

import numpy as np
import pytest

from ibc_build.aggregation import dawid_skene as ds
from ibc_build.aggregation.majority_vote import plurality
from ibc_build.aggregation.scales import steps_between


def unit(weights):
    return np.array(weights) / np.sum(weights)


def softmax(scores):
    return unit(np.exp(np.array(scores) - max(scores)))


def slow_matrices(counts, meaning, steps, of_kind):
    """`counts[worker][label, answer]`. Each kind of worker is built and weighed one at a time."""
    labels, answers = meaning.shape
    weight = ds.SMALL_MATRIX_PRIOR if len(counts[0]) <= ds.FEW_LABELS else ds.LARGE_MATRIX_PRIOR
    typical = [[r * (weight + 1) / (weight + r.sum()) for r in c] for c in counts]
    crowd = np.sum(typical, axis=0) + 1 + 2 * meaning / meaning.sum(axis=0)
    if labels > ds.FEW_LABELS or not np.isnan(steps).all():
        cells = list(product(range(labels), range(answers)))
        group = {c: (np.fmax(steps[c], 0), meaning[c], sum(meaning[:, c[1]])) for c in cells}
        rates = np.zeros_like(crowd)
        for cell in cells:
            alike = [other for other in cells if group[other] == group[cell]]
            rates[cell] = sum(crowd[c] for c in alike) / sum(crowd[c[0]].sum() for c in alike)
        crowd = crowd + [ds.ROW_PRIOR * unit(row) for row in rates]
    kinds, expected = [], []
    for skill, favourite in product(ds.SKILLS, [None, *range(answers)]):
        lean = [ds.LEAN if answer == favourite else 1 for answer in range(answers)]
        rows = np.array([unit(unit(row) ** skill * lean) for row in crowd])
        kinds.append((1 - ds.LAPSES) * rows + ds.LAPSES / answers)
        expected.append(np.exp(-((skill - 1) ** 2)) * (answers if favourite is None else 1))
    prior, matrices, now = np.log(of_kind + ds.KIND_PRIOR * unit(expected)), [], 0
    for theirs, like in zip(counts, typical, strict=True):
        weights = softmax([(np.log(kind) * like).sum() for kind in kinds] + prior)
        matrices.append(theirs + weight * np.tensordot(weights, kinds, 1))
        now = now + weights
    return matrices, now


def slow_fit(rows, meaning, gold, steps):
    """The model as its module describes it. `rows` are (task, item, worker, answer)."""
    (labels, answers), workers = meaning.shape, max(row[2] for row in rows) + 2
    of_item = [[row for row in rows if row[1] == item] for item in range(len(gold))]
    free = [item for item in range(len(gold)) if gold[item] == ds.UNKNOWN]

    def with_gold(beliefs):
        return [beliefs[i] if i in free else np.eye(labels)[gold[i]] for i in range(len(gold))]

    def count(rows):
        counts = np.zeros((workers, labels, answers))
        for _, item, worker, answer in rows:
            counts[worker, :, answer] += belief[item]
        return counts

    def log_chances(matrix, answer):
        logs, named = np.log([unit(row)[answer] for row in matrix]), meaning[:, answer] > 0
        if named.sum() > 1:
            level = logs[named].mean()
            return np.where(named, level, np.minimum(logs, level - np.log(2)))
        return logs

    votes = [sum(unit(meaning[:, row[3]]) for row in theirs) for theirs in of_item]
    new, of_kind = [unit(each + 0.25 / labels) for each in votes], 0
    by_votes = sum(new[item] for item in free)
    for _ in range(ds.ROUNDS):
        belief = with_gold(new)
        matrices, of_kind = slow_matrices(count(rows), meaning, steps, of_kind)
        by_model = sum(belief[item] for item in free)
        prior = np.log(ds.VOTE_ANCHOR * by_votes + (1 - ds.VOTE_ANCHOR) * by_model + 1)
        new = [
            softmax(prior + sum(log_chances(matrices[w], a) for *_, w, a in theirs))
            for theirs in of_item
        ]
    final = []
    for theirs in of_item:
        own, scores = count([row for row in rows if row[0] == theirs[0][0]]), prior
        for *_, w, a in theirs:
            scores = scores + log_chances(matrices[w] - own[w] * (sum(meaning[:, a]) == 1), a)
        final.append(softmax(scores / (1 + ds.SHARED_ERROR * (len(theirs) - 1))))
    return np.array(with_gold(final)).T


@pytest.mark.parametrize(
    ("meaning", "values"),
    [
        (np.array([[1.0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]]), [np.nan] * 4),
        (np.eye(5), [np.nan] * 5),
        (np.eye(4), [1, 2, 3, np.nan]),
    ],
)
def test_the_fit_equals_a_slow_and_obvious_one(meaning, values):
    rng, (labels, answers) = np.random.default_rng(0), meaning.shape
    rows = [
        (task, 2 * task + step, worker, rng.integers(answers) if rng.random() < 0.4 else task % 2)
        for task in range(6)
        for worker in rng.permutation(4)[: rng.integers(1, 5)]
        for step in range(2)
    ]
    task, item, worker, answer = np.array(rows).T
    gold, steps = np.array([1, *[ds.UNKNOWN] * 11]), steps_between(np.array(values))[:labels]
    _, fast = ds.fit(item, worker, answer, meaning, gold, task, steps)
    assert fast == pytest.approx(slow_fit(rows, meaning, gold, steps), abs=1e-9)


def test_a_rare_label_does_not_take_the_ambiguous_items_of_a_common_one():
    rng = np.random.default_rng(0)
    truth, item = np.append(np.arange(297) % 4, [4] * 3), np.repeat(np.arange(300), 20)
    is_drawn = (item % 12 == 3) & (rng.random(6000) < 0.35)
    answer = np.where(rng.random(6000) < 0.2, rng.integers(5, size=6000), truth[item] + is_drawn)
    worker = rng.random((300, 100)).argsort()[:, :20].ravel()
    _, chances = ds.fit(item, worker, answer, np.eye(5), np.full(300, ds.UNKNOWN))
    by_majority = (plurality(item, answer)[0] == truth).mean()
    assert (chances.argmax(axis=0) == truth).mean() > by_majority - 0.02


def test_on_a_scale_a_neighbour_is_a_likelier_slip_than_a_far_point_even_for_a_rare_label():
    rng = np.random.default_rng(0)
    truth, item = rng.integers(4, size=100), np.repeat(np.arange(100), 3)
    answer = np.clip(truth[item] + rng.choice([-1, 0, 0, 0, 1], 300), 0, 6)
    steps, gold = steps_between(np.arange(7.0)), np.full(100, ds.UNKNOWN)
    model, _ = ds.fit(item, np.arange(300) % 3, answer, np.eye(7), gold, steps=steps)
    assert model.log_likelihood[6, 5, -1] > model.log_likelihood[6, 1, -1] + 1
