"""Voting on any table of judgments, in which a task is one item with one label."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ibc_build.aggregation import dawid_skene, majority_vote, scales
from ibc_build.aggregation.agreement import Alpha, by_level
from ibc_build.aggregation.alt_test import AltTest, alt_tests
from ibc_build.aggregation.spellings import as_on_scale, one_spelling
from ibc_build.study.choices import VotingMethod
from ibc_build.study.scheme import assumed
from ibc_build.util.arrays import Flags, Floats, Integers
from ibc_build.util.errors import InputError

COLUMNS = ["task", "label", "confidence", "judgments", "tie"]
MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class JudgmentTable:
    table: pd.DataFrame
    """Each judgment's `task`, `worker`, `label` and `gold` label, whether the platform
    `rejected` it, and whether it is `by_model`. The earliest is first."""
    header_rows: int
    """How many rows were a survey tool's further headers."""
    gold_judgments: int
    missed_gold: int
    """How many of those the platform marked as missed."""
    simulated: bool


@dataclass(frozen=True)
class VoteSummary:
    method: str
    judgments: int
    blank_judgments: int
    rejected_judgments: int
    """Those left out because the platform marked them as tainted or rejected."""
    header_rows: int
    """A survey tool's further header rows, which are skipped."""
    repeated_judgments: int
    """A worker's later judgments of a task, which are not votes."""
    votes: int
    tasks: int
    workers: int
    labels: int
    ties: int
    gold_judgments: int
    missed_gold: int
    agreement: Alpha | None
    """Ordinal on a scale, and otherwise nominal. None if there are too many different labels."""
    agreement_by_level: dict[str, Alpha]
    outside_scale: list[str]
    """The labels that `order` lacks."""
    model_judgments: int
    """These are tested, and are not votes."""
    models: dict[str, AltTest]
    look_alikes: list[str]
    """Labels that differ from another only in case. They count as one."""
    simulated: bool


@dataclass(frozen=True)
class Vote:
    table: pd.DataFrame
    tally: VoteSummary


def count(
    source: JudgmentTable,
    method: VotingMethod,
    scale: Mapping[str, float],
    epsilon: float,
    keep_rejected: bool,
) -> Vote:
    filled = source.table["label"] != ""
    if not filled.any():
        raise InputError("no judgment has a label. Check --label-column.")
    left_out = filled & source.table["rejected"] & (not keep_rejected)
    counted = filled & ~left_out
    given = source.table if counted.all() else source.table[counted]
    if given.empty:
        raise InputError("the platform rejected every judgment. --keep-rejected counts them.")
    given, look_alikes = one_spelling(as_on_scale(given, scale) if scale else given)
    by_models = given[given["by_model"]]
    if (given := given[~given["by_model"]] if len(by_models) else given).empty:
        raise InputError("models gave every judgment, so there is nobody to test them against.")
    (task, tasks), (worker, workers) = (pd.factorize(given[name]) for name in ("task", "worker"))
    gold = _gold(given) if method == "bayes" else pd.Series(dtype="str")
    labels = pd.Index(sorted({*given["label"].unique(), *gold.unique(), *scale}), dtype="str")
    label = labels.get_indexer(pd.Index(given["label"]))
    first = ~pd.Series(task * len(workers) + worker).duplicated().to_numpy()
    task, worker, label = task[first], worker[first], label[first]

    size, values = len(labels), np.array([scale.get(each, np.nan) for each in labels])
    counts = None
    if size * len(tasks) <= MOST_CELLS:
        counts = np.bincount(task * size + label, minlength=len(tasks) * size).reshape(-1, size)
    if method == "majority" and not scale:
        winner, confidence, tie = majority_vote.plurality(task, label)
    elif counts is None or (method == "bayes" and _is_too_large(size, len(workers))):
        raise InputError(
            f"{size:,} different labels are too many for {'--order' if scale else 'bayes'} with "
            f"{len(tasks):,} tasks and {len(workers):,} workers. Check --label-column, or use "
            "--method majority without --order."
        )
    elif method == "majority":
        winner, _, tie = scales.median_vote(counts, values, assumed(labels, scale).midpoint)
        confidence = counts[np.arange(len(tasks)), winner] / counts.sum(axis=1)
    else:
        gold_label = labels.get_indexer(pd.Index(gold.reindex(tasks)))
        winner, confidence, tie = _likeliest(task, worker, label, gold_label, values)
    columns = tasks, labels[winner], confidence.round(4), np.bincount(task), tie
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    if scale and counts is not None:
        table = table.assign(**scales.mean_and_median(counts, values)).round({"mean": 4})
    agreement = {} if counts is None else by_level(counts, values)
    tally = VoteSummary(
        method,
        judgments=len(filled),
        blank_judgments=int((~filled).sum()),
        rejected_judgments=int(left_out.sum()),
        header_rows=source.header_rows,
        repeated_judgments=len(given) - len(task),
        votes=len(task),
        tasks=len(tasks),
        workers=len(workers),
        labels=size,
        ties=int(tie.sum()),
        gold_judgments=source.gold_judgments,
        missed_gold=source.missed_gold,
        agreement=next(iter(agreement.values()), None),
        agreement_by_level=agreement,
        outside_scale=[each for each in labels if each not in scale] if scale else [],
        model_judgments=len(by_models),
        models=_test_models(given[first], by_models, scale, epsilon) if len(by_models) else {},
        look_alikes=look_alikes,
        simulated=source.simulated,
    )
    return Vote(table.assign(simulated=True) if source.simulated else table, tally)


def _is_too_large(labels: int, workers: int) -> bool:
    return labels * (labels + 8) * max(workers, 8 * labels) > MOST_CELLS


def _likeliest(
    task: Integers, worker: Integers, label: Integers, gold: Integers, values: Floats
) -> tuple[Integers, Floats, Flags]:
    """Each task's Bayesian label, its probability, and whether another is as probable."""
    steps = scales.steps_between(values)
    _, probabilities = dawid_skene.fit(task, worker, label, np.eye(len(values)), gold, steps=steps)
    # Where few judgments overlap, the commonest label would otherwise overrule them.
    allowed = np.broadcast_to(gold != dawid_skene.UNKNOWN, probabilities.shape).copy()
    allowed[label, task] = True
    probabilities = probabilities.round(9) - ~allowed
    confidence = probabilities.max(axis=0)
    return probabilities.argmax(axis=0), confidence, (probabilities == confidence).sum(axis=0) > 1


def _test_models(
    people: pd.DataFrame, models: pd.DataFrame, scale: Mapping[str, float], epsilon: float
) -> dict[str, AltTest]:
    labels = sorted({*people["label"].unique(), *models["label"].unique(), *scale})
    if len(labels) * max(len(people), len(labels)) > 5 * MOST_CELLS:
        raise InputError(
            f"{len(labels):,} different labels are too many to test models on {len(people):,} "
            "judgments. Check --label-column."
        )
    people, models = (
        each.assign(step=1, answer=each["label"])
        for each in (people, models.drop_duplicates(["task", "worker"]))
    )
    values = np.array([scale.get(each, np.nan) for each in labels])
    is_side = assumed(map(str.lower, labels)).takes_position
    sides = [each for each in labels if is_side(each.lower())]
    return alt_tests(people, models, epsilon, labels, values, sides)


def _gold(given: pd.DataFrame) -> pd.Series[str]:
    """The gold label of each task that has one. A cell with several answers is ignored."""
    gold = given[given["gold"] != ""].drop_duplicates(["task", "gold"])
    if len(second := gold[gold["task"].duplicated()]):
        line, task, label = next(second[["task", "gold"]].itertuples())
        raise InputError(
            f"on line {line}, task {task!r} has a second gold label, {label!r}. Give it one."
        )
    is_one = ~gold["gold"].str.contains("\n") | gold["gold"].isin(given["label"].unique())
    return gold[is_one].set_index("task")["gold"]
