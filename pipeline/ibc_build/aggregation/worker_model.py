"""The Bayesian model of a study's workers, which judges each node of a path on its own votes.

A chain over neighbouring nodes would count a worker twice where they carry an answer along, and
would smooth away the polarity switches that the treebank is for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.aggregation import dawid_skene
from ibc_build.aggregation.dawid_skene import UNKNOWN, ConfusionMatrices
from ibc_build.aggregation.judgments import NODE, Judgment, nth_tries
from ibc_build.study.scheme import NEUTRAL, Scheme
from ibc_build.util.arrays import Floats

# The labels are the two sides and neutral. "Unsure" is an answer, and means one side or the other.
_MEANING = np.array([[1, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 1]], dtype=float)
_ANSWER_OF_LABEL = np.array([0, 1, 3])


@dataclass(frozen=True)
class WorkerModel:
    answers: Sequence[str]
    workers: dict[str, int]
    model: ConfusionMatrices
    probabilities: pd.DataFrame
    """A row for each node that has a vote, and a column for each label."""

    @classmethod
    def fit(
        cls, votes: pd.DataFrame, answers: pd.DataFrame, key: pd.DataFrame, scheme: Scheme
    ) -> "WorkerModel":
        """Fit on the `votes`, and on the same workers' gold answers, taken from `answers`."""
        labels = pd.Index([*scheme.sides, NEUTRAL])
        is_theirs = answers["task"].isin(key["task"]) & answers["worker"].isin(votes["worker"])
        gold = nth_tries(answers[is_theirs], 1).merge(key[key["correct"].isin(labels)])
        given = pd.concat([votes, gold]).query("answer != ''")
        item = given.groupby(NODE).ngroup().to_numpy()
        nodes = given.groupby(NODE)["correct"].first()
        worker, names = pd.factorize(given["worker"])
        answer = pd.Index(scheme.answers).get_indexer(pd.Index(given["answer"]))
        gold_label = labels.get_indexer(pd.Index(nodes))
        task, _ = pd.factorize(given["task"])
        model, posterior = dawid_skene.fit(item, worker, answer, _MEANING, gold_label, task)
        table = pd.DataFrame(posterior.T, nodes.index, labels)[gold_label == UNKNOWN]
        return cls(scheme.answers, {name: n for n, name in enumerate(names)}, model, table)

    def confidence(self, judgments: Sequence[Judgment]) -> Floats:
        """For each step of one task, the probability of the likeliest label that someone chose."""
        worker = np.array([[self.workers.get(each.worker, UNKNOWN)] for each in judgments])
        answer = np.array(
            [[self.answers.index(a) if a else UNKNOWN for a in each.answers] for each in judgments]
        )
        chosen = (answer == _ANSWER_OF_LABEL[:, None, None]).any(axis=1)
        return np.asarray((self.model.probabilities(worker, answer) * chosen).max(axis=0))
