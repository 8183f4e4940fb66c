"""From sentences' scores to groups' positions, by a nested random-effects model.

    group ─ author ─ document ─ sentence

The variance at each level is estimated from all groups together, so a group with one document
still gets an interval that allows for documents.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri, softmax, stdtrit

from ibc_build.util.arrays import Floats

LEVELS = ["group", "author", "document"]
FEWEST_TO_SHRINK = 4
"""Fewer groups than this say too little about how far groups differ."""
UPPER_TAIL = 0.975


def from_scores(sentences: pd.DataFrame, limits: tuple[float, float]) -> pd.DataFrame:
    """Each group's shrunk mean. `sentences` has the `LEVELS`, a `score` and a `weight`."""
    units = sentences[sentences["weight"] > 0].assign(variance=0.0, doubt=0.0)
    if units.empty:
        return pd.DataFrame(columns=["position", "low", "high"], dtype=float)
    for depth in 3, 2, 1:
        units = pool(units, LEVELS[:depth])
    groups = units.set_index("group")
    if len(groups) >= FEWEST_TO_SHRINK and (groups["variance"] > 1e-18).all():
        score, variance = shrink(groups["score"].to_numpy(), groups["variance"].to_numpy())
        doubt = groups["doubt"] * variance / groups["variance"]
        groups = groups.assign(score=score, variance=variance, doubt=doubt)
    return intervals(groups).clip(*limits)


def pool(units: pd.DataFrame, parent: Sequence[str]) -> pd.DataFrame:
    """The weighted mean `score` of each parent's units, with its `weight` and `variance`.

    Units of one parent differ by more than their own variances explain. That excess is estimated by
    the method of moments (DerSimonian and Kacker 2007), and is added to each.

    `doubt` is how roughly the variance is known: variance / sqrt(degrees of freedom).
    """
    number = units.groupby(list(parent), sort=False).ngroup().to_numpy()
    score, weight, own = (units[name].to_numpy() for name in ("score", "weight", "variance"))
    total = np.bincount(number, weight)
    share = weight / total[number]
    mean = np.bincount(number, share * score)
    freedom, leverage = len(units) - len(total), weight * (1 - share)
    excess = weight @ (score - mean[number]) ** 2 - leverage @ own
    between = max(excess / leverage.sum(), 0) if freedom and leverage.any() else 0
    added = between * np.bincount(number, share**2)
    doubt = np.bincount(number, share**2 * units["doubt"].to_numpy())
    return units.drop_duplicates(list(parent))[list(parent)].assign(
        score=mean,
        weight=total,
        variance=np.bincount(number, share**2 * own) + added,
        doubt=np.hypot(doubt, added / np.sqrt(max(freedom, 1))),
    )


def shrink(means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Pull noisy means towards the common one. Returns the posterior means and variances.

    This is the normal hierarchical model with flat priors on the centre and spread of the true
    means (Gelman et al., Bayesian Data Analysis, section 5.4). The spread is summed over a grid.
    """
    reach = np.ptp(means) + np.sqrt(variances.max())
    spread = reach * np.geomspace(1e-4, 3, 200)[:, None]  # [spread, 1], against [group]
    precision = 1 / (variances + spread**2)
    total = precision.sum(axis=1, keepdims=True)
    centre = (precision * means).sum(axis=1, keepdims=True) / total
    fit = (np.log(precision) - precision * (means - centre) ** 2).sum(axis=1, keepdims=True)
    chance = softmax((fit - np.log(total)) / 2 + np.log(spread))
    pull = variances * precision
    given_spread = means + pull * (centre - means)
    posterior = (chance * given_spread).sum(axis=0)
    doubt = variances * (1 - pull) + pull**2 / total + (given_spread - posterior) ** 2
    return posterior, (chance * doubt).sum(axis=0)


def intervals(groups: pd.DataFrame) -> pd.DataFrame:
    """Student's 95% intervals, with Satterthwaite's degrees of freedom. Where nothing shows how
    scores vary, as with one sentence a group, the interval has no bounds."""
    score, variance, doubt = groups["score"], groups["variance"], groups["doubt"]
    quantile = np.where(doubt > 0, stdtrit((variance / doubt) ** 2, UPPER_TAIL), ndtri(UPPER_TAIL))
    margin = (variance**0.5 * quantile).where(variance > 1e-18, np.inf)
    return pd.DataFrame({"position": score, "low": score - margin, "high": score + margin})
