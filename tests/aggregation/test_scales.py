from statistics import fmean, median

import numpy as np
import pytest

from ibc_build.aggregation.scales import mean_and_median, median_vote

ANSWERS, VALUES = "5o1234", np.array([5, np.nan, 1, 2, 3, 4])


@pytest.mark.parametrize(
    ("votes", "answer", "support"),
    [
        ("12235", "2", 4),
        ("122335", "3", 4),
        ("12", "2", 2),
        ("45", "4", 2),
        ("135", "3", 1),
        ("1oo", "o", 2),
        ("123oo", "2", 3),
        ("24", None, 1),
        ("1o", None, 1),
    ],
)
def test_the_median_vote(votes, answer, support):
    result = median_vote(np.array([[votes.count(each) for each in ANSWERS]]), VALUES, 3)
    assert (None if result.tie[0] else ANSWERS[result.answer[0]]) == answer
    assert result.support[0] == support


def test_means_and_medians_are_those_of_the_votes_on_the_scale():
    counts = np.random.default_rng(0).poisson(0.5, (200, 6))
    votes = [[value for value in VALUES.repeat(row) if not np.isnan(value)] for row in counts]
    for name, average in {"mean": fmean, "median": median}.items():
        expected = [average(each) if each else np.nan for each in votes]
        assert mean_and_median(counts, VALUES)[name] == pytest.approx(expected, nan_ok=True)
