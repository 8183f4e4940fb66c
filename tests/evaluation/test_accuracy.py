from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from ibc_build.evaluation.accuracy import interval, paired_test


def rows(right, authors=""):
    return pd.DataFrame({"label": True, "predicted": np.array(right, bool), "author": authors})


@pytest.mark.parametrize(("right", "total"), [(0, 5), (63, 100), (7, 7)])
def test_the_interval_is_scipys(right, total):
    expected = binomtest(right, total).proportion_ci(method="wilson")
    ours = interval(np.arange(total) < right, np.arange(total))
    assert ours == pytest.approx(tuple(expected), abs=1e-6)


def test_the_interval_holds_the_truth_95_times_in_100_when_authors_differ():
    rng, authors = np.random.default_rng(0), np.repeat(np.arange(15), 40)
    samples = [rng.random(600) < rng.beta(3, 2, 15)[authors] for _ in range(500)]

    def coverage(groups):
        return np.mean([low < 0.6 < high for low, high in (interval(s, groups) for s in samples)])

    assert 0.93 < coverage(authors) < 0.98
    assert coverage(np.arange(600)) < 0.7


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (2, 9), (4, 0), (30, 30)])
def test_without_authors_the_paired_test_is_mcnemars(wins, losses):
    first = [1] * wins + [0] * losses
    ours = paired_test(rows([*first, 1, 0]), rows([*np.logical_not(first), 1, 0]))
    assert ours == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_with_authors_the_paired_test_matches_trying_every_reversal():
    rng = np.random.default_rng(1)
    authors, first, second = rng.integers(8, size=90), rng.random(90) < 0.7, rng.random(90) < 0.55
    leads = np.bincount(authors, 1.0 * first - second)
    totals = np.array(list(product([-1, 1], repeat=8))) @ leads
    ours = paired_test(rows(first, authors.astype(str)), rows(second, authors.astype(str)))
    assert ours == pytest.approx(np.mean(abs(totals) >= abs(leads.sum())))
