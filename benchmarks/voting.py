"""Voting on public sets of judgments: accuracy, calibration, the adaptive budget and speed.

python benchmarks/voting.py CROWD_FOLDER [PYTHON_WITH_CROWD_KIT]

Each subfolder has judgments.csv (task, worker, label) and truth.csv (task, label). The truth is
used for scoring only.
"""

import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ibc_build as ibc
from ibc_build.aggregation import dawid_skene
from ibc_build.aggregation.adaptive import until_confident
from ibc_build.aggregation.judgments import Judgment
from ibc_build.study.settings import VoteSettings

REPLAYS, REFITS = 5, 20
DAWID_SKENE = """
import sys, timeit, pandas, crowdkit.aggregation as peer
tables = [pandas.read_csv(file, dtype=str).astype(object) for file in sys.argv[1:]]
run = lambda: [peer.DawidSkene(n_iter=100).fit_predict(table) for table in tables]
print(min(timeit.repeat(run, number=1, repeat=2)))
"""


def majority_accuracy(judgments: pd.DataFrame, truth: pd.Series) -> float:
    """A tie gets a share of the credit, so that no rule for breaking it helps or hurts."""
    counts = pd.crosstab(judgments["task"], judgments["label"])
    leads = counts.eq(counts.max(axis=1), axis=0)
    shares = leads.div(leads.sum(axis=1), axis=0).stack()
    return shares.reindex(list(truth.items()), fill_value=0).mean()


def scored(judgments: pd.DataFrame, truth: pd.Series) -> pd.DataFrame:
    voted = ibc.vote(judgments, method="bayes").table.set_index("task").loc[truth.index]
    return voted.assign(right=voted["label"] == truth)


def adaptive(three: pd.DataFrame, rules: VoteSettings) -> pd.DataFrame:
    """The judgments that the server would ask for, of tasks that come in the order given.

    As there, the model is refitted now and then, and a task that falls into doubt is reopened.
    """
    task, worker, label = (pd.factorize(three[name])[0] for name in ("task", "worker", "label"))
    rows = pd.Series(np.arange(len(three))).groupby(task).agg(list).tolist()
    taken, meaning = [0] * len(rows), np.eye(label.max() + 1)
    for refit in range(1, REFITS + 2):
        used = [row for each, count in zip(rows, taken, strict=True) for row in each[:count]]
        model, _ = dawid_skene.fit(
            task[used], worker[used], label[used], meaning, np.full(len(rows), -1)
        )
        newcomer = model.log_likelihood.shape[2] - 1

        def confidence(given: list[Judgment], model=model, newcomer=newcomer) -> np.ndarray:
            at = np.array([each.answers for each in given])
            chances = model.probabilities(np.minimum(worker[at], newcomer), label[at])
            return chances[label[at[:, 0]]].max(axis=0)

        for number, each in enumerate(rows[: len(rows) * refit // REFITS]):
            given = [Judgment("", [row]) for row in each]
            while taken[number] < len(each) and until_confident(
                rules, confidence, given[: taken[number]]
            ):
                taken[number] += 1
    return three.iloc[
        [row for each, count in zip(rows, taken, strict=True) for row in each[:count]]
    ]


def replay(judgments: pd.DataFrame, truth: pd.Series, seed: int) -> dict[str, float]:
    three = judgments.sample(frac=1, random_state=seed).groupby("task").head(3)
    order = three["task"].drop_duplicates().sample(frac=1, random_state=seed)
    three = order.to_frame().merge(three)
    asked = adaptive(three, VoteSettings())
    return {
        "majority of 3": majority_accuracy(three, truth),
        "bayes on 3": scored(three, truth)["right"].mean(),
        "adaptive": scored(asked, truth)["right"].mean(),
        "saved": 1 - len(asked) / len(three),
    }


def main(folder: str, peer: str | None = None) -> None:
    files = sorted(Path(folder).glob("*/judgments.csv"))
    tables, figures, labels = [pd.read_csv(file, dtype=str) for file in files], {}, []
    for file, table in zip(files, tables, strict=True):
        truth = pd.read_csv(file.with_name("truth.csv"), dtype=str).set_index("task")["label"]
        votes = table.drop_duplicates(["task", "worker"])
        labels.append(scored(table, truth))
        figures[file.parent.name] = {
            "majority": majority_accuracy(votes, truth),
            "bayes": labels[-1]["right"].mean(),
            "confidence": labels[-1]["confidence"].mean(),
            **pd.DataFrame([replay(votes, truth, seed) for seed in range(REPLAYS)]).mean(),
        }
    table = 100 * pd.DataFrame(figures).T
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(2).to_string())
    pooled = pd.concat(labels)
    bins = pd.cut(pooled["confidence"], [0, 0.6, 0.8, 0.9, 0.99, 1])
    print(
        pooled.groupby(bins).agg(
            n=("right", "size"), said=("confidence", "mean"), right=("right", "mean")
        )
    )

    vote = partial(ibc.vote, method="bayes")
    ours = min(timeit.repeat(lambda: list(map(vote, tables)), number=1))
    print(f"ibc-build: {ours:.3f} s for all sets, with alpha")
    if peer:
        theirs = float(subprocess.check_output([peer, "-W", "ignore", "-c", DAWID_SKENE, *files]))
        print(f"crowd-kit's Dawid-Skene: {theirs:.2f} s, {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
