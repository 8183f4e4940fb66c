"""Voting on an ordered scale.

`counts[node, answer]` are the votes, and `values[answer]` is an answer's place on the scale, or NaN
for one outside it, such as "not about this topic".
"""

from typing import NamedTuple

import numpy as np

from ibc_build.study.scheme import Scheme
from ibc_build.util.arrays import Flags, Floats, Integers


class MedianVote(NamedTuple):
    answer: Integers
    support: Integers
    """The votes for that answer or, on the scale, for a neighbour of it."""
    tie: Flags


def values_of(scheme: Scheme) -> Floats:
    return np.array([scheme.values.get(answer, np.nan) for answer in scheme.answers])


def steps_between(values: Floats) -> Floats:
    """[answer, answer]: how many points apart they are, or NaN if either is outside the scale."""
    rank = np.where(np.isnan(values), np.nan, values.argsort().argsort())
    return np.abs(np.subtract.outer(rank, rank))


def mean_and_median(counts: Integers, values: Floats) -> dict[str, Floats]:
    """Of each node's votes on the scale, or NaN if it has none.

    >>> mean_and_median(np.array([[1, 1, 2, 5]]), np.array([-1, 0, 1, np.nan]))
    {'mean': array([0.25]), 'median': array([0.5])}
    """
    votes = counts @ ~np.isnan(values)
    mean = counts @ np.nan_to_num(values) / np.where(votes > 0, votes, np.nan)
    low, high = _middle_votes(counts, values)
    return {"mean": mean, "median": np.where(votes > 0, (values[low] + values[high]) / 2, np.nan)}


def median_vote(counts: Integers, values: Floats, midpoint: float) -> MedianVote:
    """The median, unless an answer outside the scale has more votes than the whole scale.

    votes              answer
    1, 2, 2, 3, 5      2
    1, 2, 2, 3, 3, 5   3        of two middle votes, the one nearer the mean,
    1, 2               2        or else the one nearer the midpoint
    2, 4               a tie
    1, other, other    other
    1, other           a tie
    """
    low, high = _middle_votes(counts, values)
    between = (values[low] + values[high]) / 2
    pull = (mean_and_median(counts, values)["mean"] - between).round(9)
    pull = np.where(pull == 0, midpoint - between, pull)
    on_scale, outside = counts @ ~np.isnan(values), counts * np.isnan(values)
    most = outside.max(axis=1)
    answer = np.where(most > on_scale, outside.argmax(axis=1), np.where(pull > 0, high, low))
    tie = np.where(
        most > on_scale,
        (outside == most[:, None]).sum(axis=1) > 1,
        (most == on_scale) | ((pull == 0) & (low != high)),
    )
    is_near = (steps_between(values) <= 1) | np.eye(len(values), dtype=bool)
    return MedianVote(answer, (counts * is_near[answer]).sum(axis=1), tie)


def _middle_votes(counts: Integers, values: Floats) -> tuple[Integers, Integers]:
    """The two answers in the middle of each node's votes. With an odd number they are the same."""
    order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
    so_far = counts[:, order].cumsum(axis=1)
    half = so_far[:, -1:] / 2
    return order[(so_far >= half).argmax(axis=1)], order[(so_far > half).argmax(axis=1)]
