"""Choosing which candidates become tasks: at random, or the best buys of a random pool."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Floats, Integers

TOPICS = 20
_SMALLEST_FAIR_SHARE = 0.05
SHORTLIST = 1.5
"""Parsing is slow, so only this many sentences for each task have their steps counted."""

type Quotas = Mapping[str, int]
"""How many candidates to take from each side."""


def quotas(spare: pd.DataFrame, tasks: pd.DataFrame, count: int, sides: Sequence[str]) -> Quotas:
    """What brings `tasks` to `count`, or as near as the `spare` candidates keep the sides equal."""
    have, left = ({s: int((table["side"] == s).sum()) for s in sides} for table in (tasks, spare))
    most = min(have[side] + left[side] for side in sides)
    shares = (len(range(first, count, len(sides))) for first in range(len(sides)))
    return {
        side: max(min(share, most) - have[side], 0)
        for side, share in zip(sides, shares, strict=True)
    }


def at_random(spare: pd.DataFrame, wanted: Quotas, rng: np.random.Generator) -> pd.DataFrame:
    """A simple random sample of each side, with each row's `inclusion` probability."""
    samples = []
    for side, size in wanted.items():
        members = spare[spare["side"] == side]
        sample = members.sample(min(size, len(members)), random_state=rng)
        samples.append(sample.assign(inclusion=len(sample) / max(len(members), 1)))
    return pd.concat(samples).sort_values("id")


def best_buys(
    pool: pd.DataFrame,
    vectors: Floats,
    wanted: Quotas,
    count_steps: Callable[[pd.DataFrame], Integers],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """On each side, the rows that are likeliest to take a side, with a preference for short paths.

    `pool` has each sentence's `side`, `author` and the probability that it is `sided`. `vectors`
    say what each is about. Once an author or a topic has had twice an equal share, its further
    sentences count for less and less.

    A task is paid by the step, but its steps also bring labels. So a sentence's worth is divided
    by the square root of their number.
    """
    sided, chosen = pool["sided"].to_numpy(), []
    for side, size in wanted.items():
        rows = np.flatnonzero(pool["side"] == side)
        rows = rows[_best(sided[rows], len(rows))]
        authors = pd.factorize(pool["author"].iloc[rows].str.casefold())[0]
        topics = _topics(vectors[rows], size, rng)
        worth = sided[rows] * _crowding(authors, size) * _crowding(topics, size)
        shortlist = _best(worth, round(SHORTLIST * size))
        steps = count_steps(pool.iloc[rows[shortlist]])
        chosen += rows[shortlist[_best(worth[shortlist] / np.sqrt(steps), size)]].tolist()
    return pool.iloc[chosen].sort_values("id")


def _best(values: Floats, count: int) -> Integers:
    return np.argsort(-values, kind="stable")[:count]


def _crowding(groups: Integers, size: int) -> Floats:
    """For sentences from best to worst: 1 within their group's fair share of `size`, then less.

    >>> _crowding(np.array([0, 0, 0, 0, 1, 2, 3]), 4).round(2).tolist()
    [1.0, 1.0, 0.44, 0.25, 1.0, 1.0, 1.0]
    """
    fair = max(size * max(2 / max(len(set(groups)), 1), _SMALLEST_FAIR_SHARE), 1)
    place = pd.Series(groups).groupby(groups).cumcount().to_numpy() + 1
    return np.minimum(fair / place, 1) ** 2


def _topics(vectors: Floats, size: int, rng: np.random.Generator) -> Integers:
    """Each sentence's cluster. The clusters are those of the first `2 * size`, the contenders."""
    from sklearn.cluster import KMeans

    contenders = np.unique(vectors[: 2 * size], axis=0)
    if len(contenders) < 2 * TOPICS:
        return np.zeros(len(vectors), int)
    clusters = KMeans(TOPICS, n_init=1, max_iter=20, random_state=rng.integers(2**31))
    return np.asarray(clusters.fit(contenders).predict(vectors))
