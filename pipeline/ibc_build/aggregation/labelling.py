"""From the votes on a study's paths to the labels of its treebank."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ibc_build.aggregation import adaptive, majority_vote
from ibc_build.aggregation.judgments import NODE, by_task
from ibc_build.aggregation.statistics import depth
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.study.scheme import UNSURE
from ibc_build.study.settings import Settings, VoteSettings
from ibc_build.treebank.columns import spans
from ibc_build.treebank.trees import Tree


def nodes_of(tasks: pd.DataFrame, trees: Mapping[str, Tree]) -> pd.DataFrame:
    """A row for every step of every task."""
    rows = [
        (task, step, *span, step == len(path), depth(trees[task], span))
        for task, path in zip(tasks["id"], map(spans, tasks["path"]), strict=True)
        for step, span in enumerate(path, 1)
    ]
    return pd.DataFrame(rows, columns=[*NODE, "start", "end", "root", "depth"])


def label_nodes(
    ballots: pd.DataFrame, nodes: pd.DataFrame, crowd: WorkerModel, settings: Settings
) -> pd.DataFrame:
    """The `nodes`, each with its vote counts and their outcome.

    `probability` is the model's for the node's label, or for the likeliest if it has none.
    """
    rules, nodes = settings.vote, nodes.set_index(NODE)
    counts = majority_vote.tally(ballots, NODE, settings.scheme.answers).reindex(
        nodes.index, fill_value=0
    )
    chances = crowd.probabilities.reindex(nodes.index)
    outcomes = majority_vote.majority(counts, rules.min_votes)
    if rules.method == "bayes":
        outcomes = outcomes.assign(**_likeliest(counts, chances, rules))
    outcomes["probability"] = (
        _of_label(chances, outcomes["label"]).fillna(chances.max(axis=1)).round(4)
    )
    return pd.concat([nodes, counts.add_prefix("votes_"), outcomes], axis=1).reset_index()


def _likeliest(counts: pd.DataFrame, chances: pd.DataFrame, rules: VoteSettings) -> dict[str, Any]:
    """A label needs the minimum probability, and at least one worker who chose it. Unless the
    budget is adaptive, a node also needs as many judgments as a majority would."""
    label = chances.fillna(0).idxmax(axis=1).astype("str")
    votes = _of_label(counts, label).astype(int)
    judged = counts.sum(axis=1) >= rules.fewest_judgments
    agreed = judged & (votes > 0) & (chances.max(axis=1) >= rules.min_probability)
    unsure = judged & ~agreed & (2 * counts[UNSURE] > counts.sum(axis=1))
    return {
        "label": np.select([agreed, unsure], [label, UNSURE], ""),
        "outcome": np.where(agreed | unsure, majority_vote.AGREED, majority_vote.SPLIT),
        "votes": votes.mask(unsure, counts[UNSURE]),
    }


def _of_label(table: pd.DataFrame, label: "pd.Series[str]") -> "pd.Series[float]":
    """Each row's cell in the column that `label` names, if there is one."""
    return table.where(label.to_numpy()[:, None] == table.columns.to_numpy()).max(axis=1)


def correct(nodes: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """The nodes with the researcher's `correction` in place of the label, where there is one."""
    given = (
        nodes[NODE]
        .merge(corrections[[*NODE, "correction"]], how="left", on=NODE)["correction"]
        .fillna("")
    )
    counts = nodes.filter(like="votes_").rename(columns=lambda name: name.removeprefix("votes_"))
    changed = given != ""
    return nodes.assign(
        label=given.where(changed, nodes["label"]),
        outcome=nodes["outcome"].mask(changed, majority_vote.CORRECTED),
        votes=_of_label(counts, given).fillna(nodes["votes"]).astype(int),
        probability=nodes["probability"].mask(changed),
    )


def judgments_needed(
    ballots: pd.DataFrame, tasks: pd.DataFrame, crowd: WorkerModel, rules: VoteSettings
) -> pd.DataFrame:
    """Each `task` that is unfinished, with its `judgments_needed`."""
    needed, judged = adaptive.rule(rules, lambda: crowd.confidence), by_task(ballots)
    rows = ((task, needed(judged.get(task, ()))) for task in sorted(tasks["id"]))
    return pd.DataFrame([row for row in rows if row[1]], columns=["task", "judgments_needed"])


def build_treebank(tasks: pd.DataFrame, nodes: pd.DataFrame, rules: VoteSettings) -> pd.DataFrame:
    """The tasks whose root has a label, each with its labels. "Unsure" is not a label."""
    labelled = nodes[~nodes["label"].isin(["", UNSURE])][::-1]
    fields = [
        "start",
        "end",
        "label",
        "votes",
        "judgments",
        *["probability"] * (rules.method == "bayes"),
    ]
    labels = defaultdict(list)
    for task, label in zip(labelled["task"], labelled[fields].to_dict("records"), strict=True):
        labels[task].append({name: cell for name, cell in label.items() if pd.notna(cell)})
    kept = tasks[tasks["id"].isin(labelled.loc[labelled["root"], "task"])]
    return kept.assign(labels=kept["id"].map(labels).astype(object))
