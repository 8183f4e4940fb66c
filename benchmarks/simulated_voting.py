"""Bayesian voting against majority vote on simulated crowds, with five labels and 300 tasks.

python benchmarks/simulated_voting.py [FIRST_SEED]
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import ibc_build as ibc

LABELS, TASKS, WORKERS, SEEDS = 5, 300, 100, 10
SHARES = {"even": [1, 1, 1, 1, 1], "one rare": [25, 25, 25, 24, 1], "skewed": [60, 20, 12, 6, 2]}


def crowd(
    shares: list[int], ambiguous: float, spammers: float, each: int, seed: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Judgments and true labels. On an `ambiguous` task all workers are drawn to one wrong label,
    though less than to the right one. The Bayesian model does not expect that."""
    rng, prior = np.random.default_rng(seed), np.array(shares) / sum(shares)
    truth = rng.choice(LABELS, TASKS, p=prior)
    rival = (truth + rng.choice([1, 2, 3, 4], TASKS, p=[0.6, 0.2, 0.1, 0.1])) % LABELS
    pull = rng.uniform(0.2, 0.5, TASKS) * (rng.random(TASKS) < ambiguous)
    care = rng.beta(8, 2, WORKERS) * (rng.random(WORKERS) >= spammers)
    activity = rng.lognormal(0, 1, WORKERS)
    worker = np.concatenate(
        [rng.choice(WORKERS, each, replace=False, p=activity / activity.sum()) for _ in truth]
    )
    task = np.repeat(np.arange(TASKS), each)
    seen = np.where(rng.random(len(task)) < pull[task], rival[task], truth[task])
    label = np.where(rng.random(len(task)) < care[worker], seen, rng.choice(LABELS, len(task)))
    return pd.DataFrame({"task": task, "worker": worker, "label": label}), truth


def gain(judgments: pd.DataFrame, truth: np.ndarray) -> float:
    """How many points more accurate Bayesian voting is."""
    bayes, majority = (
        (ibc.vote(judgments, method=method).table["label"].astype(int) == truth).mean()
        for method in ("bayes", "majority")
    )
    return 100 * (bayes - majority)


def main(first_seed: str = "1000") -> None:
    seeds = range(int(first_seed), int(first_seed) + SEEDS)
    rows = [
        (name, ambiguous, spammers, each, gain(*crowd(shares, ambiguous, spammers, each, seed)))
        for (name, shares), ambiguous, spammers, each, seed in product(
            SHARES.items(), (0, 0.4), (0, 0.3), (3, 6, 20), seeds
        )
    ]
    table = pd.DataFrame(rows, columns=["labels", "ambiguous", "spammers", "judgments", "gain"])
    gains = table.groupby(list(table.columns[:-1]))["gain"].mean()
    print(gains.unstack().round(1).to_string())
    print(f"mean {gains.mean():.2f}, worst {gains.min():.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
