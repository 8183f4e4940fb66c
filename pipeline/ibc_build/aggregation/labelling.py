"""From the votes on a study's paths to the labels of its treebank."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ibc_build.aggregation import adaptive
from ibc_build.aggregation.judgments import NODE, by_task
from ibc_build.aggregation.majority_vote import AGREED, CORRECTED, SPLIT, majority, tally
from ibc_build.aggregation.statistics import depth
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.aggregation.worker_scores import screen_workers
from ibc_build.study.scheme import UNSURE
from ibc_build.study.settings import Settings, VoteSettings
from ibc_build.treebank.columns import spans
from ibc_build.treebank.trees import Tree, read_tree


class Labelling(NamedTuple):
    workers: pd.DataFrame
    votes: pd.DataFrame
    """The answers that count."""
    nodes: pd.DataFrame
    """A row for every step of every task that is not gold, with its vote counts and label."""
    model: WorkerModel
    trees: dict[str, Tree]


def label_tasks(
    answers: pd.DataFrame, tasks: pd.DataFrame, key: pd.DataFrame, settings: Settings
) -> Labelling:
    """Score the workers, and label each node by the votes of those who are trusted."""
    workers, votes = screen_workers(answers, tasks, key, settings.workers)
    model, ordinary = WorkerModel.fit(votes, answers, key, settings.scheme), tasks[~tasks["gold"]]
    trees = dict(zip(ordinary["id"], map(read_tree, ordinary["tree"]), strict=True))
    rows = [
        (task, step, *span, step == len(path), depth(trees[task], span))
        for task, path in zip(ordinary["id"], map(spans, ordinary["path"]), strict=True)
        for step, span in enumerate(path, 1)
    ]
    nodes = pd.DataFrame(rows, columns=[*NODE, "start", "end", "root", "depth"])
    return Labelling(workers, votes, _vote(votes, nodes, model, settings), model, trees)


def _vote(
    votes: pd.DataFrame, nodes: pd.DataFrame, model: WorkerModel, settings: Settings
) -> pd.DataFrame:
    """Add each node's vote counts, label, and the `probability` of that or the likeliest label."""
    rules, nodes = settings.vote, nodes.set_index(NODE)
    counts = tally(votes, NODE, settings.scheme.answers).reindex(nodes.index, fill_value=0)
    probabilities = model.probabilities.reindex(nodes.index)
    outcomes = majority(counts, rules.min_votes)
    if rules.method == "bayes":
        outcomes = outcomes.assign(**_likeliest(counts, probabilities, rules))
    probability = _of_label(probabilities, outcomes["label"]).fillna(probabilities.max(axis=1))
    outcomes["probability"] = probability.round(4)
    return pd.concat([nodes, counts.add_prefix("votes_"), outcomes], axis=1).reset_index()


def _likeliest(
    counts: pd.DataFrame, probabilities: pd.DataFrame, rules: VoteSettings
) -> dict[str, Any]:
    """The Bayesian labels. One needs the minimum probability, at least one worker who chose it,
    and the study's `fewest_judgments`."""
    label = probabilities.fillna(0).idxmax(axis=1).astype("str")
    votes = _of_label(counts, label).astype(int)
    judged = counts.sum(axis=1) >= rules.fewest_judgments
    agreed = judged & (votes > 0) & (probabilities.max(axis=1) >= rules.min_probability)
    unsure = judged & ~agreed & (2 * counts[UNSURE] > counts.sum(axis=1))
    return {
        "label": np.select([agreed, unsure], [label, UNSURE], ""),
        "outcome": np.where(agreed | unsure, AGREED, SPLIT),
        "votes": votes.mask(unsure, counts[UNSURE]),
    }


def _of_label(table: pd.DataFrame, label: "pd.Series[str]") -> "pd.Series[float]":
    """Each row's cell in the column that `label` names, if there is one."""
    return table.where(label.to_numpy()[:, None] == table.columns.to_numpy()).max(axis=1)


def correct(nodes: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """The nodes with the researcher's `correction` in place of the label, where there is one."""
    matched = nodes[NODE].merge(corrections[[*NODE, "correction"]], how="left", on=NODE)
    given = matched["correction"].fillna("")
    counts = nodes.filter(like="votes_").rename(columns=lambda name: name.removeprefix("votes_"))
    changed = given != ""
    return nodes.assign(
        label=given.where(changed, nodes["label"]),
        outcome=nodes["outcome"].mask(changed, CORRECTED),
        votes=_of_label(counts, given).fillna(nodes["votes"]).astype(int),
        probability=nodes["probability"].mask(changed),
    )


def judgments_needed(labelled: Labelling, rules: VoteSettings) -> pd.DataFrame:
    """Each `task` that is unfinished, with its `judgments_needed`."""
    needed = adaptive.rule(rules, lambda: labelled.model.confidence)
    judged = by_task(labelled.votes)
    rows = ((task, needed(judged.get(task, ()))) for task in sorted(labelled.trees))
    return pd.DataFrame([row for row in rows if row[1]], columns=["task", "judgments_needed"])


def build_treebank(tasks: pd.DataFrame, nodes: pd.DataFrame, rules: VoteSettings) -> pd.DataFrame:
    """The tasks whose root has a label, each with its labels. "Unsure" is not a label."""
    labelled = nodes[~nodes["label"].isin(["", UNSURE])][::-1]
    fields = ["start", "end", "label", "votes", "judgments"]
    if rules.method == "bayes":
        fields.append("probability")
    labels = defaultdict(list)
    for task, label in zip(labelled["task"], labelled[fields].to_dict("records"), strict=True):
        labels[task].append({name: cell for name, cell in label.items() if pd.notna(cell)})
    kept = tasks[tasks["id"].isin(labelled.loc[labelled["root"], "task"])]
    return kept.assign(labels=kept["id"].map(labels).astype(object))
