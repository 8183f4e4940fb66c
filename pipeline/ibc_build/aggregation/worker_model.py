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
from ibc_build.aggregation.scales import steps_between, values_of
from ibc_build.study.scheme import Scheme
from ibc_build.util.arrays import Floats, Integers


@dataclass(frozen=True)
class WorkerModel:
    answers: Sequence[str]
    answer_of_label: Integers
    workers: dict[str, int]
    model: ConfusionMatrices
    probabilities: pd.DataFrame
    """A row for each node that has a vote, and a column for each label."""

    @classmethod
    def fit(
        cls, votes: pd.DataFrame, answers: pd.DataFrame, key: pd.DataFrame, scheme: Scheme
    ) -> "WorkerModel":
        """Fit on the `votes`, and on the same workers' gold answers, taken from `answers`."""
        labels, names = pd.Index(scheme.labels), pd.Index(scheme.answers)
        own = names.get_indexer(labels)
        meaning = np.array([labels.isin(scheme.stands_for(each)) for each in names], float).T
        steps = steps_between(values_of(scheme))[own]
        voters = votes["worker"].unique()
        is_theirs = answers["task"].isin(key["task"]) & answers["worker"].isin(voters)
        gold = nth_tries(answers[is_theirs], 1).merge(key[key["correct"].isin(labels)])
        given = pd.concat([votes[[*NODE, "worker", "answer"]], gold], join="inner")
        given = given[given["answer"] != ""]
        by_node = given.groupby(NODE)
        item, nodes = by_node.ngroup().to_numpy(), by_node.size().index
        worker, workers = pd.factorize(given["worker"])
        answer = names.get_indexer(pd.Index(given["answer"]))
        gold_label = labels.get_indexer(pd.Index(key.set_index(NODE)["correct"].reindex(nodes)))
        task, _ = pd.factorize(given["task"])
        model, posterior = dawid_skene.fit(item, worker, answer, meaning, gold_label, task, steps)
        table = pd.DataFrame(posterior.T, nodes, labels)[gold_label == UNKNOWN]
        return cls(scheme.answers, own, {name: n for n, name in enumerate(workers)}, model, table)

    def confidence(self, judgments: Sequence[Judgment]) -> Floats:
        """For each step of one task, the probability of the likeliest label that someone chose."""
        worker = np.array([[self.workers.get(each.worker, UNKNOWN)] for each in judgments])
        answer = np.array(
            [[self.answers.index(a) if a else UNKNOWN for a in each.answers] for each in judgments]
        )
        chosen = (answer == self.answer_of_label[:, None, None]).any(axis=1)
        return np.asarray((self.model.probabilities(worker, answer) * chosen).max(axis=0))
