import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from ibc_build.confound import svm


def test_margins_are_those_of_a_linear_svm_that_saw_neither_the_fold_nor_the_other_period():
    rng = np.random.default_rng(0)
    labels, training, folds = rng.random(60) < 0.3, np.arange(60) < 40, np.arange(60) % 5
    points = rng.poisson(0.5 + 0.1 * labels[:, None], (60, 5000)).astype(float)
    margins = svm.margins(points @ points[training].T, labels, folds, training)
    for fold in range(5):
        seen = training & (folds != fold)
        plain = SVC(kernel="linear", C=1 / points[seen].var(axis=0).sum(), class_weight="balanced")
        expected = plain.fit(points[seen], labels[seen]).decision_function(points[folds == fold])
        assert margins[folds == fold] == pytest.approx(expected, abs=0.01)


def test_an_author_has_one_fold_and_each_fold_has_each_side_in_each_period():
    rows = [(period, side, f"{side}{n}") for period in "ab" for side in "ab" for n in range(5)]
    speakers = pd.DataFrame(rows, columns=["government", "side", "author"])
    speakers["fold"] = svm.speaker_folds(speakers, np.random.default_rng(0))
    assert set(speakers.groupby("author")["fold"].nunique()) == {1}
    assert set(speakers.groupby(["government", "side"])["fold"].nunique()) == {5}


def test_a_score_counts_speakers_and_not_their_documents():
    margins, labels = np.array([2, 1, -1, 1, -2, -3.0]), np.array([1, 1, 1, 0, 0, 0], bool)
    twice = svm.SpeakerAccuracy.of(margins, labels, pd.Series(list("aabbcc")))
    once = svm.SpeakerAccuracy.of(margins, labels, pd.Series(list("abcdef")))
    assert (twice.speakers, twice.accuracy, twice.baseline) == (3, 4 / 6, 0.5)
    assert twice.auc == pytest.approx(7.5 / 9)
    assert twice.interval[0] < once.interval[0]


def test_raw_counts_are_learnt_when_a_few_speakers_say_far_more_than_the_rest():
    rng = np.random.default_rng(0)
    labels, folds, everyone = np.arange(100) % 2 == 0, np.arange(100) % 5, np.ones(100, bool)
    rates = np.tile(1 / np.arange(1, 301), (100, 1))
    rates[labels, 20:60] *= 1.6
    lengths = 100 * rng.lognormal(1, 1.5, (100, 1))
    counts = rng.poisson(rates * lengths).astype(float)
    kernel = counts @ counts.T
    scaled, raw = (svm.margins(kernel, labels, folds, everyone, raw) > 0 for raw in (False, True))
    assert (scaled == labels).mean() < 0.7 < 0.85 < (raw == labels).mean()
