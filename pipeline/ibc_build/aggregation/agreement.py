"""Krippendorff's alpha for nominal labels (Krippendorff 2004, chapter 11).

    alpha = 1 - (the share of pairs of votes on one node that differ)
              / (the share of all pairs of votes that differ)

It is 1 where workers always agree, and 0 where they agree as often as by chance.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Floats, Integers

RESAMPLES = 200


@dataclass(frozen=True)
class Alpha:
    nodes: int
    """How many nodes have two votes or more."""
    alpha: float | None
    interval: tuple[float, float] | None
    """95%, from resampling whole tasks: the same workers judge all the nodes of one."""

    @classmethod
    def of(cls, counts: Integers, task: Integers | None = None) -> "Alpha":
        """`counts[node, label]` are the votes. `task` numbers each node's task, if shared."""
        paired = counts.sum(axis=1) > 1
        if (estimate := alpha(counts)) is None:
            return cls(int(paired.sum()), None, None)
        by_task = pd.DataFrame(_sums(counts[paired]))
        if task is not None:
            by_task = by_task.groupby(task[paired]).sum()
        # Tasks with the same sums are interchangeable, and there are few kinds however many tasks.
        alike = pd.util.hash_pandas_object(by_task, index=False)
        kinds = by_task[~alike.duplicated()].to_numpy()
        sizes = alike.value_counts(sort=False).to_numpy()
        draws = np.random.default_rng(0).multinomial(len(by_task), sizes / len(by_task), RESAMPLES)
        resampled = _alphas(draws.astype(float) @ kinds)
        low, high = np.nanquantile(np.append(resampled, estimate), [0.025, 0.975]).tolist()
        return cls(int(paired.sum()), estimate, (low, high) if len(by_task) > 1 else None)


def alpha(counts: Integers) -> float | None:
    """Alpha of `counts[node, label]`. None if no node has two votes, or all votes are the same.

    >>> round(alpha(np.array([[2, 0], [0, 2], [1, 1]])), 3)
    0.444
    """
    [value] = _alphas(_sums(counts[counts.sum(axis=1) > 1]).sum(axis=0, keepdims=True))
    return None if np.isnan(value) else float(value)


def _sums(counts: Integers) -> Floats:
    """A row for each node: its disagreeing pairs (weighted so that each vote counts once), then its
    vote counts. Alpha depends only on the column totals."""
    votes = counts.sum(axis=1)
    return np.column_stack([(votes**2 - (counts**2).sum(axis=1)) / (votes - 1), counts])


def _alphas(totals: Floats) -> Floats:
    differing, by_label = totals[:, 0], totals[:, 1:]
    votes = by_label.sum(axis=1)
    with np.errstate(invalid="ignore"):
        return np.asarray(1 - differing * (votes - 1) / (votes**2 - (by_label**2).sum(axis=1)))
