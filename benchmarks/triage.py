"""Triage's accuracy after 200 labels on MBIC, and its time to retrain on 56,000 candidates.

python benchmarks/triage.py MBIC_FOLDER CANDIDATES.parquet...

Each answer is the majority of MBIC's crowd. Accuracy is against the majority of its trained
annotators, on 30% of the sentences, which are never asked about.
"""

import sys
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.selection.active_learning.dualist import BIASED, Bags, Dualist
from ibc_build.selection.active_learning.labels import SENTENCE, ActiveLearner, TriageLabel

LABELS, RUNS, CANDIDATES = 200, 20, 56_000


def replay(folder: Path) -> None:
    tasks, judgments, truth = (
        pd.read_csv(folder / f"{n}.csv") for n in ("tasks", "judgments", "truth")
    )
    crowd = (judgments["label"] == "Biased").groupby(judgments["task"]).mean() >= 0.5
    answers = np.where(tasks["task"].map(crowd), BIASED, "neutral")
    truths = tasks["task"].map(truth.set_index("task")["label"] == "Biased")
    bags, runs = Bags.of(tasks["text"]), []
    for rng in map(np.random.default_rng, range(RUNS)):
        order = rng.permutation(len(tasks))
        test, pool = np.split(order, [len(order) * 3 // 10])
        test = test[truths[test].notna()]
        shuffled = Bags(bags.vocabulary, bags.counts[np.concatenate([pool, test])])
        asked: dict[int, str] = {}
        while len(asked) < LABELS:
            doubtful = Dualist.fit(shuffled, asked, {}).sentences_to_ask(len(tasks))
            row = next(row for row in doubtful if row < len(pool))
            asked[row] = answers[pool[row]]
        chosen = {
            "200 that triage asks for": asked,
            "200 at random": dict(enumerate(answers[pool[:LABELS]])),
            "all that are not tested": dict(enumerate(answers[pool])),
        }
        right = truths[test].to_numpy(bool)
        runs.append(
            {
                name: (Dualist.fit(shuffled, labels, {}).kept[len(pool) :] == right).mean()
                for name, labels in chosen.items()
            }
            | {"the commoner class": max(right.mean(), 1 - right.mean())}
        )
    print((100 * pd.DataFrame(runs)).agg(["mean", "sem"]).T.round(1))


def time_retraining(files: list[str]) -> None:
    candidates = pd.concat(map(pd.read_parquet, files)).drop_duplicates("id")[:CANDIDATES]
    learner = ActiveLearner(candidates, ())
    labels = [
        TriageLabel(SENTENCE, text, (BIASED, "neutral")[n % 2])
        for n, text in enumerate(learner.texts[:LABELS])
    ]

    def retrain() -> None:
        model = learner.fit(labels)
        model.sentences_to_ask(), model.words_to_ask()

    print(f"{len(candidates)} candidates: {max(timeit.repeat(retrain, number=1)):.2f} s at most")


if __name__ == "__main__":
    replay(Path(sys.argv[1]))
    time_retraining(sys.argv[2:])
