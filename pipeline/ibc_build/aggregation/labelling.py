"""From the votes on a study's paths to the labels of its treebank."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ibc_build.aggregation import scales
from ibc_build.aggregation.assessment import Assessment, assess
from ibc_build.aggregation.categories import positions
from ibc_build.aggregation.judgments import Kind, by_task
from ibc_build.aggregation.majority_vote import AGREED, CORRECTED, SPLIT, TIE, majority
from ibc_build.aggregation.nodes import count_votes, node_rows, nodes_of
from ibc_build.study.choices import LabelsFrom
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings, VoteSettings

MIXED = "mixed"
"""What a label rests on if people and a model voted. Otherwise it is their `Kind`."""


class Labelling(NamedTuple):
    workers: pd.DataFrame
    votes: pd.DataFrame
    """People's answers that count."""
    nodes: pd.DataFrame
    """A row for every step of every task that is not gold, with its vote counts and label."""
    assessment: Assessment
    counts: pd.DataFrame
    """People's votes for each answer at each of the `nodes`."""


def label_tasks(
    answers: pd.DataFrame, tasks: pd.DataFrame, key: pd.DataFrame, settings: Settings
) -> Labelling:
    """Score the workers, and label each node by the votes of those who are trusted."""
    assessed, nodes = assess(answers, tasks, key, settings), nodes_of(tasks[~tasks["gold"]])
    counts = count_votes(assessed.votes, nodes, settings.scheme.answers)
    voted = _vote(nodes, counts, assessed)
    return Labelling(assessed.workers, assessed.votes, voted, assessed, counts)


def label_rules(assessed: Assessment) -> VoteSettings:
    """The rules for a label. If models give the labels, there are only as many votes as models."""
    rules = assessed.settings.vote
    if rules.labels_from != LabelsFrom.MODELS:
        return rules
    models = max(assessed.label_votes["worker"].nunique(), 1)
    return rules.model_copy(update={"judgments": models, "min_votes": min(rules.min_votes, models)})


def _vote(nodes: pd.DataFrame, counts: pd.DataFrame, assessed: Assessment) -> pd.DataFrame:
    """Add each node's vote counts, label, and the `probability` of that or the likeliest label."""
    rules, scheme = label_rules(assessed), assessed.settings.scheme
    if rules.labels_from != LabelsFrom.PEOPLE:
        counts = count_votes(assessed.label_votes, nodes, scheme.answers)
    model = assessed.worker_model
    probabilities = model.probabilities.set_axis(node_rows(model.nodes, nodes)).reindex(nodes.index)
    outcomes = majority(counts, rules.min_votes)
    if rules.method == "bayes":
        outcomes = outcomes.assign(**_likeliest(counts, probabilities, rules, scheme))
    elif scheme.is_scale:
        outcomes = outcomes.assign(**_median(counts, rules, scheme))
    probability = _of_label(probabilities, outcomes["label"]).fillna(probabilities.max(axis=1))
    outcomes["probability"] = probability.round(4)
    if scheme.is_scale:
        averages = scales.mean_and_median(counts.to_numpy(), scales.values_of(scheme))
        outcomes = outcomes.assign(**averages).round({"mean": 4})
    outcomes = outcomes.assign(**_basis(nodes, outcomes, assessed))
    return pd.concat([nodes, counts.add_prefix("votes_"), outcomes], axis=1)


def _likeliest(
    counts: pd.DataFrame, probabilities: pd.DataFrame, rules: VoteSettings, scheme: Scheme
) -> dict[str, Any]:
    """The Bayesian labels. One needs the minimum probability, at least one worker who chose it,
    and the study's `fewest_judgments`."""
    label = probabilities.fillna(0).idxmax(axis=1).astype("str")
    votes = _of_label(counts, label).astype(int)
    judged = counts.sum(axis=1) >= rules.fewest_judgments
    agreed = judged & (votes > 0) & (probabilities.max(axis=1) >= rules.min_probability)
    doubts = counts.drop(columns=list(scheme.labels)).sum(axis=1).astype(int)
    unsure = judged & ~agreed & (2 * doubts > counts.sum(axis=1))
    return {
        "label": np.select([agreed, unsure], [label, scheme.unsure or ""], ""),
        "outcome": np.where(agreed | unsure, AGREED, SPLIT),
        "votes": votes.mask(unsure, doubts),
    }


def _median(counts: pd.DataFrame, rules: VoteSettings, scheme: Scheme) -> dict[str, Any]:
    """The labels on a scale. The median needs `min_votes` votes for it or its neighbours."""
    table = counts.to_numpy()
    answer, support, tie = scales.median_vote(table, scales.values_of(scheme), scheme.midpoint)
    outcome = np.select([support < rules.min_votes, tie], [SPLIT, TIE], AGREED)
    return {
        "label": np.where(outcome == AGREED, np.array(scheme.answers)[answer], ""),
        "outcome": outcome,
        "votes": table[np.arange(len(table)), answer],
    }


def _basis(nodes: pd.DataFrame, outcomes: pd.DataFrame, assessed: Assessment) -> dict[str, Any]:
    """What each label `rests_on`, and the `model_answer` where a model voted beside people."""
    votes, label = assessed.label_votes, outcomes["label"]
    by_model = votes["kind"] == Kind.MODEL
    kind = rests_on(votes["kind"][~by_model].unique()) or rests_on(votes["kind"].unique())
    basis = pd.Series(kind, label.index, dtype="str").where(label != "", "")
    if not assessed.partner:
        return {"rests_on": basis}
    said = votes["answer"][by_model].astype("str").set_axis(node_rows(votes[by_model], nodes))
    said = said.reindex(label.index, fill_value="")
    basis = basis.mask((said != "") & (basis == Kind.HUMAN), MIXED)
    is_alone = (said == label) & (outcomes["votes"] == 1) & (label != "")
    return {"rests_on": basis.mask(is_alone, str(Kind.MODEL)), "model_answer": said}


def rests_on(bases: Iterable[str]) -> str:
    """One word for what several votes or labels rest on.

    >>> rests_on(["human", "human"]), rests_on(["human", "model"]), rests_on(["model", "simulated"])
    ('human', 'mixed', 'simulated')
    """
    distinct = set(bases)
    if Kind.SIMULATED in distinct:
        return str(Kind.SIMULATED)
    return MIXED if len(distinct) > 1 else "".join(distinct)


def _of_label(table: pd.DataFrame, label: pd.Series[str]) -> pd.Series[float]:
    """Each row's cell in the column that `label` names, if there is one."""
    column = positions(label, table.columns)
    cells = table.to_numpy(float)[np.arange(len(table)), column]
    return pd.Series(np.where(column < 0, np.nan, cells), table.index)


def correct(nodes: pd.DataFrame, corrections: pd.DataFrame, by: Kind) -> pd.DataFrame:
    """The nodes with the researcher's `correction` in place of the label, where there is one."""
    if corrections.empty:
        return nodes
    given = corrections["correction"].set_axis(node_rows(corrections, nodes))
    given = given.reindex(nodes.index, fill_value="")
    counts = nodes.filter(regex="^votes_").rename(columns=lambda name: name.removeprefix("votes_"))
    changed = given != ""
    return nodes.assign(
        label=given.where(changed, nodes["label"]),
        outcome=nodes["outcome"].mask(changed, CORRECTED),
        votes=_of_label(counts, given).fillna(nodes["votes"]).astype(int),
        probability=nodes["probability"].mask(changed),
        rests_on=nodes["rests_on"].mask(changed, str(by)),
    )


def judgments_needed(labelled: Labelling, rules: VoteSettings) -> pd.DataFrame:
    """Each `task` that is unfinished, with its `judgments_needed`."""
    nodes, votes = labelled.nodes, labelled.votes
    # No rule asks for more than the full number of votes at every step.
    is_short = labelled.counts.sum(axis=1) < rules.judgments
    tasks = sorted(nodes["task"][is_short].unique().tolist())
    needed, judged = labelled.assessment.rule(rules), by_task(votes[votes["task"].isin(tasks)])
    rows = ((task, needed(judged.get(task, ()), task)) for task in tasks)
    return pd.DataFrame([row for row in rows if row[1]], columns=["task", "judgments_needed"])
