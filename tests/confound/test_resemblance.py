import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ibc_build.confound.resemblance import compare


def test_the_jackknife_is_that_of_leaving_each_author_out_by_hand():
    authors = pd.Series([*range(12), *range(7, 21)])
    first, labels = np.arange(26) < 12, (authors % 2 == 0).to_numpy()
    cosines = np.random.default_rng(0).random((12, 14))
    pairs = pd.DataFrame(
        [
            (a, b, cosines[i, j])
            for i, a in enumerate(range(12))
            for j, b in enumerate(range(7, 21))
        ],
        columns=["a", "b", "cosine"],
    ).query("a != b")

    def gap(pairs):
        means = pairs.groupby([pairs["a"] % 2, pairs["b"] % 2])["cosine"].mean()
        return (means[0, 0] + means[1, 1] - means[0, 1] - means[1, 0]) / 2

    without = [gap(pairs[(pairs["a"] != each) & (pairs["b"] != each)]) for each in range(21)]
    margin = stats.t.ppf(0.975, 5) * np.sqrt(20 * np.var(without))
    found = compare(cosines, labels, authors, first)
    assert found.own_side - found.same_status == pytest.approx(gap(pairs))
    assert found.interval == pytest.approx((gap(pairs) - margin, gap(pairs) + margin), abs=1e-5)
