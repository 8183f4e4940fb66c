"""People's answers on a random sample, made more precise by a model's scores on everything.

    position = people's mean in the sample - λ (model's mean in the sample - its mean on all)

A model's bias cancels in the bracket. This is prediction-powered inference with power tuning
(Angelopoulos et al. 2023), which surveys call the regression estimator. The population is the
finite one that was sampled, and the variance is that of a stratified draw without replacement.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ibc_build.evaluation.positions.pooling import UPPER_TAIL

FEWEST_ANSWERED = 10
"""A group needs this many sampled sentences that people put on the scale."""


def corrected(
    population: pd.DataFrame, sample: pd.DataFrame, limits: tuple[float, float]
) -> pd.DataFrame:
    """The position of each group that has enough answers.

    `population` has each sentence's `group`, and the model's `score` and `weight`. `sample` shares
    its index, and has the `stratum`, the `inclusion` probability, and people's `answer` with its
    `answer_weight`. Those are NaN if nobody answered.

    Unanswered sentences may be unlike the rest, so the interval allows for any answer to them.
    """
    sums = population.assign(total=population["score"] * population["weight"]).groupby("group")
    centre = sums["total"].transform("sum") / sums["weight"].transform("sum")
    guide = (population["weight"] * (population["score"] - centre)).fillna(0)
    sample = sample.assign(group=population["group"], guide=guide)
    answered = sample["answer"].notna()
    response = answered.groupby(sample["stratum"]).transform("mean")
    table = _estimate(sample.assign(inclusion=sample["inclusion"] * response)[answered], limits)
    if not answered.all():
        low, high = (
            _estimate(sample.fillna({"answer": end, "answer_weight": 1}), limits) for end in limits
        )
        table["low"] = np.minimum(table["low"], low["low"].reindex(table.index))
        table["high"] = np.maximum(table["high"], high["high"].reindex(table.index))
    return table.clip(*limits)


def _estimate(sample: pd.DataFrame, limits: tuple[float, float]) -> pd.DataFrame:
    """`guide` is the model's weighted score, which sums to zero over each group's population."""
    group, stands_for = sample["group"], 1 / sample["inclusion"]
    answer, weight = sample["answer"], sample["answer_weight"]

    def total(values: pd.Series[float]) -> pd.Series[float]:
        return (stands_for * values).groupby(group).transform("sum")

    mean = total(weight * answer) / total(weight)
    surprise = (weight * (answer - mean)).fillna(0)
    drift = total(sample["guide"]) / total(weight)
    guide = (sample["guide"] - weight * drift).fillna(0)
    random_part = stands_for * (stands_for - 1)
    spread = (random_part * guide**2).sum()
    power = np.clip((random_part * guide * surprise).sum() / spread, 0, 1) if spread else 0

    errors = random_part**0.5 * (surprise - power * guide) / total(weight)
    keys, drawn = [group, sample["stratum"]], sample.groupby("stratum")["group"].transform("size")
    centring = errors * errors.groupby(keys).transform("sum") / drawn
    count = (weight > 0).groupby(group).sum()
    variance = (errors**2 - centring).groupby(group).sum() * count / (count - 1)
    # Answers that all agree do not prove that the rest would, so allow for one that differs.
    least = (random_part / total(weight) ** 2).groupby(group).max() * (np.ptp(limits) / 2) ** 2
    margin = stdtrit(count - 1, UPPER_TAIL) * np.maximum(variance, least) ** 0.5
    position = (mean - power * drift).groupby(group).first()
    table = pd.DataFrame(
        {"position": position, "low": position - margin, "high": position + margin}
    )
    return table[count >= FEWEST_ANSWERED]
