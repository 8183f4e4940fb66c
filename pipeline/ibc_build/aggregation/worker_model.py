"""The Bayesian model of a study's workers, which judges each node of a path on its own votes.

A chain over neighbouring nodes would count a worker twice where they carry an answer along, and
would smooth away the polarity switches that the treebank is for.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.aggregation import dawid_skene
from ibc_build.aggregation.categories import combined, positions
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
    nodes: pd.DataFrame
    """The `task` and `step` of each node that has a vote."""
    probabilities: pd.DataFrame
    """A row for each of those, and a column for each label."""

    @classmethod
    def fit(
        cls, votes: pd.DataFrame, answers: pd.DataFrame, key: pd.DataFrame, scheme: Scheme
    ) -> WorkerModel:
        """Fit on the `votes`, and on the same workers' gold answers, taken from `answers`."""
        labels, names = pd.Index(scheme.labels), pd.Index(scheme.answers)
        own = names.get_indexer(labels)
        meaning = np.array([labels.isin(scheme.stands_for(each)) for each in names], float).T
        steps = steps_between(values_of(scheme))[own]
        given = _with_gold(votes, answers, key[key["correct"].isin(labels)])
        _, firsts, item = np.unique(combined(given, NODE), return_index=True, return_inverse=True)
        nodes, (worker, workers) = given[NODE].take(firsts), pd.factorize(given["worker"])
        gold_label = np.append(positions(key["correct"], labels), UNKNOWN)
        gold_label = gold_label[positions(nodes["task"], pd.Index(key["task"]))]
        answer, task = positions(given["answer"], names), combined(given, ["task"])
        model, posterior = dawid_skene.fit(item, worker, answer, meaning, gold_label, task, steps)
        is_voted, numbers = gold_label == UNKNOWN, {name: n for n, name in enumerate(workers)}
        table = pd.DataFrame(posterior.T[is_voted], columns=labels)
        return cls(scheme.answers, own, numbers, model, nodes[is_voted], table)

    def confidence(self, judgments: Sequence[Judgment]) -> Floats:
        """For each step of one task, the probability of the likeliest label that someone chose."""
        worker = np.array([[self.workers.get(each.worker, UNKNOWN)] for each in judgments])
        answer = np.array(
            [[self.answers.index(a) if a else UNKNOWN for a in each.answers] for each in judgments]
        )
        chosen = (answer == self.answer_of_label[:, None, None]).any(axis=1)
        return np.asarray((self.model.probabilities(worker, answer) * chosen).max(axis=0))


def _with_gold(votes: pd.DataFrame, answers: pd.DataFrame, key: pd.DataFrame) -> pd.DataFrame:
    """The votes that could be read, and their workers' first answers to the `key`'s questions."""
    columns, on_gold = [*NODE, "worker", "answer"], answers[answers["task"].isin(key["task"])]
    gold = nth_tries(on_gold[on_gold["worker"].isin(votes["worker"].unique())], 1)
    gold = gold[pd.MultiIndex.from_frame(gold[NODE]).isin(key.set_index(NODE).index)]
    given = pd.concat([votes[columns], gold[columns]], ignore_index=True)
    return given[given["answer"] != ""]
