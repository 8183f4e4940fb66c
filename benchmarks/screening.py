"""How many simulated workers of each kind go uncounted, at each batch size.

python benchmarks/screening.py [FIRST_SEED [RUNS]]

Everyone passes the quiz, or would on retaking it. One sentence in five is hidden gold, and each
task has three workers. A cheat then guesses, and misses all hidden gold. A shirker gets the gold
right, and answers neutral to all but the obvious quarter of the phrases that take a side.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

from ibc_build.aggregation.disagreement import disagreeing
from ibc_build.aggregation.worker_scores import GoldMarks, WorkerStatus, clearly_failing
from ibc_build.study.settings import WorkerSettings

CROWD = ["careful"] * 42 + ["cheat"] * 9 + ["shirker"] * 9
HALF_SHIRK = ["careful"] * 30 + ["shirker"] * 30
ACCURACY, OBVIOUS, NEUTRAL, HIDDEN_GOLD = 0.85, 0.25, 3, 40
STUDIES = {
    "paths": (CROWD, 3, 0.55, False),
    "paths, few sided": (CROWD, 3, 0.25, False),
    "paths, errors carried": (CROWD, 3, 0.55, True),
    "paths, half shirk": (HALF_SHIRK, 3, 0.55, False),
    "sentences": (CROWD, 1, 0.8, False),
}
"""The workers, a task's steps, the share that take a side, and whether a slip lasts a path."""


def passes_gold(kind: str, batch: int, rng: np.random.Generator) -> bool:
    """As on the server: two attempts at the quiz, and a stop for whoever is clearly failing."""
    rules, right = WorkerSettings(), ACCURACY if kind == "careful" else 1
    quiz = next((q for q in rng.random((2, 8)) < right if q.sum() >= 6), [False] * 8)
    hidden = (rng.random(min(batch // 5, HIDDEN_GOLD)) < right) & (kind != "cheat")
    marks = [bool(mark) for mark in (*quiz, *hidden)]
    stop = next((n for n in range(9, len(marks)) if clearly_failing(marks[:n], rules)), None)
    return GoldMarks(marks[:stop], [], 0).status(rules) == WorkerStatus.TRUSTED


def uncounted(
    batch: int, crowd: list[str], steps: int, sided: float, carried: bool, seed: int
) -> pd.Series:
    rng, kinds, each = np.random.default_rng(seed), np.array(crowd), batch - batch // 5
    passed = np.array([passes_gold(kind, batch, rng) for kind in kinds])
    # The tasks of those who fail the gold go to others, so only the rest share tasks.
    teams = len(left := np.flatnonzero(passed)) // 3
    seats = [np.array_split(rng.permutation(left), teams) for _ in range(each)]
    sizes = [len(team) for turn in seats for team in turn]
    worker = np.concatenate([team for turn in seats for team in turn]).repeat(steps)
    task = np.arange(len(sizes)).repeat(sizes).repeat(steps)
    node = task * steps + np.tile(np.arange(steps), sum(sizes))
    nodes = len(sizes) * steps
    truth = np.where(rng.random(nodes) < sided, rng.integers(2, size=nodes), NEUTRAL)[node]
    slip = rng.integers(1, 4, len(node)) * (rng.random(len(node)) > ACCURACY)
    slip = slip[::steps].repeat(steps) if carried else slip
    shirked = np.where((rng.random(nodes) < OBVIOUS)[node], truth, NEUTRAL)
    answer = np.where(kinds[worker] == "careful", (truth + slip) % 4, shirked)
    answer = np.where(kinds[worker] == "cheat", rng.integers(4, size=len(node)), answer)
    out = disagreeing(task, node, worker, answer, np.arange(4) == NEUTRAL)
    passed[: len(out)] &= ~out
    return pd.Series(~passed).groupby(kinds).mean()


def main(first_seed: str = "2000", runs: str = "20") -> None:
    seeds = range(int(first_seed), int(first_seed) + int(runs))
    figures = {
        (name, batch): sum(uncounted(batch, *study, seed) for seed in seeds) / len(seeds)
        for (name, study), batch in product(STUDIES.items(), (10, 20, 50, 200))
    }
    print((100 * pd.DataFrame(figures).T).round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
