"""A model and a worker against three workers, replayed on real answers.

python benchmarks/model_and_worker.py ALTTEST_FOLDER

Each set has `task, worker, label, kind`. A task's workers are shuffled: three may be asked, and
labels are scored against a fourth. A model is tested on the test tasks alone, as in a study. Small
sets have too few of those, so the replay is repeated with its verdict on the whole set.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.aggregation import adaptive
from ibc_build.aggregation.alt_test import alt_tests
from ibc_build.aggregation.assessment import FEWEST_TESTED
from ibc_build.aggregation.judgments import Judgment, by_task
from ibc_build.study.settings import VoteSettings

REPLAYS = 5
SETS = ["cebab_aspects", "cebab_stars", "wax"]


def credit(votes: list[Judgment], fourth: str) -> float:
    """Whether the majority is the fourth worker's answer. A tie gets a share of the credit."""
    counts = Counter(each.answers[0] for each in votes)
    leaders = [label for label, n in counts.items() if n == max(counts.values())]
    return (fourth in leaders) / len(leaders)


def replay(table: pd.DataFrame, is_scale: bool, tested_on: str, seed: int) -> list[dict]:
    table = table.assign(task=table["task"] + f"-{seed}", step=1, answer=table["label"])
    everyone = table[table["kind"] == "human"].sample(frac=1, random_state=seed)
    people = everyone[everyone.groupby("task")["worker"].transform("size") > 3]
    turn, models = people.groupby("task").cumcount(), table[table["kind"] == "model"]
    three, fourth = people[turn < 3], people[turn == 3].set_index("task")["answer"].to_dict()
    rules, workers = VoteSettings(labels_from="mixed", test_share=0.1), by_task(three)
    test_tasks = [task for task in workers if adaptive.is_test_task(task, rules)]
    labels = sorted(table["label"].unique())
    values = np.array(labels, float) if is_scale else np.full(len(labels), np.nan)
    sample = three[three["task"].isin(test_tasks)] if tested_on == "test tasks" else everyone
    tests = alt_tests(sample, models, rules.epsilon, labels, values, [])
    rows = []
    for name, test in tests.items():
        passed = test.passed and test.tested_workers >= FEWEST_TESTED
        theirs = models[(models["worker"] == name) & ~models["task"].isin(test_tasks)]
        partner = by_task(theirs) if passed else {}
        needed, asked, gain = adaptive.rule(rules, None, partner), [], []
        for task, queue in workers.items():
            n = next(n for n in range(4) if not needed(queue[:n], task))
            votes = [*queue[:n], *(partner.get(task, ()) if n < 3 else ())]
            asked.append(n / 3)
            gain.append(credit(votes, fourth[task]) - credit(queue, fourth[task]))
        rows.append({"passed": passed, "judgments": np.mean(asked), "points": np.mean(gain)})
    return rows


def main(folder: str) -> None:
    tables = {name: pd.read_csv(Path(folder, f"{name}.csv.gz"), dtype=str) for name in SETS}
    runs = pd.DataFrame(
        {"tested on": tested_on, "set": name, **row}
        for name, table in tables.items()
        for tested_on in ("test tasks", "whole set")
        for seed in range(REPLAYS)
        for row in replay(table.dropna(), name == "cebab_stars", tested_on, seed)
    )
    runs[["judgments", "points"]] *= 100
    for by in ["tested on", "passed", "set"], ["tested on", "passed"]:
        figures = runs.groupby(by).agg(
            runs=("points", "size"),
            judgments=("judgments", "mean"),
            points=("points", "mean"),
            worst=("points", "min"),
        )
        print(figures.round(1).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
