"""Krippendorff's alpha (Krippendorff 2004, chapter 11).

    alpha = 1 - (the mean distance between two votes on one node)
              / (the mean distance between any two votes)

It is 1 where workers always agree, and 0 where they agree as often as by chance. The level of
measurement sets the distance between two labels:

    nominal     1 if they differ
    ordinal     the squared difference of their mean ranks among all votes
    interval    the squared difference of their values
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Floats, Integers

RESAMPLES = 200

type Level = Literal["nominal", "ordinal", "interval"]


@dataclass(frozen=True)
class Alpha:
    nodes: int
    """How many nodes have two votes or more."""
    alpha: float | None
    interval: tuple[float, float] | None
    """95%, from resampling whole tasks: the same workers judge all the nodes of one."""
    level: Level = "nominal"

    @classmethod
    def of(
        cls,
        counts: Integers,
        task: Integers | None = None,
        level: Level = "nominal",
        values: Floats | None = None,
    ) -> Alpha:
        """`counts[node, label]` are the votes. `task` numbers each node's task, if shared.

        The other levels need the labels' `values`, and leave out labels whose value is NaN.
        """
        points = None
        if level != "nominal" and values is not None:
            points = np.unique(values[~np.isnan(values)])
            counts = counts @ (values[:, None] == points)
        paired = counts.sum(axis=1) > 1
        counts = counts[paired]
        if level == "ordinal":
            points = counts.sum(axis=0).cumsum() - counts.sum(axis=0) / 2
        sums = _sums(counts, points)
        [estimate] = _alphas(sums.sum(axis=0, keepdims=True), points).tolist()
        if np.isnan(estimate):
            return cls(len(counts), None, None, level)
        by_task = pd.DataFrame(sums, copy=False)
        if task is not None:
            by_task = by_task.groupby(task[paired]).sum()
        # Tasks with the same sums are interchangeable, and there are few kinds however many tasks.
        alike = pd.util.hash_pandas_object(by_task, index=False)
        kinds = by_task[~alike.duplicated()].to_numpy()
        sizes = alike.value_counts(sort=False).to_numpy()
        draws = np.random.default_rng(0).multinomial(len(by_task), sizes / len(by_task), RESAMPLES)
        resampled = _alphas(draws.astype(float) @ kinds, points)
        low, high = np.nanquantile(np.append(resampled, estimate), [0.025, 0.975]).tolist()
        return cls(len(counts), estimate, (low, high) if len(by_task) > 1 else None, level)


def by_level(counts: Integers, values: Floats, task: Integers | None = None) -> dict[str, Alpha]:
    """Alpha at each level that the labels allow. The first is the one to quote."""
    levels: list[Level] = [] if np.isnan(values).all() else ["ordinal", "interval"]
    levels.append("nominal")
    return {level: Alpha.of(counts, task, level, values) for level in levels}


def alpha(counts: Integers) -> float | None:
    """Nominal alpha of `counts[node, label]`. None if no node has two votes, or all are the same.

    >>> round(alpha(np.array([[2, 0], [0, 2], [1, 1]])), 3)
    0.444
    """
    return Alpha.of(counts).alpha


def _distances(counts: Integers | Floats, points: Floats | None) -> Floats:
    """For each row of vote counts, the sum of the distances between all its pairs of votes."""
    votes = counts.sum(axis=1)
    if points is None:
        return np.asarray(votes**2 - (counts**2).sum(axis=1))
    return np.asarray(((counts @ np.subtract.outer(points, points) ** 2) * counts).sum(axis=1))


def _sums(counts: Integers, points: Floats | None) -> Floats:
    """A row for each node: its distances (weighted so that each vote counts once), then its vote
    counts. Alpha depends only on the column totals."""
    return np.column_stack([_distances(counts, points) / (counts.sum(axis=1) - 1), counts])


def _alphas(totals: Floats, points: Floats | None) -> Floats:
    within, by_label = totals[:, 0], totals[:, 1:]
    with np.errstate(invalid="ignore"):
        return np.asarray(1 - within * (by_label.sum(axis=1) - 1) / _distances(by_label, points))
