"""`vote`: a label for each task of any table of judgments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.aggregation import dawid_skene, majority_vote
from ibc_build.aggregation.agreement import Alpha
from ibc_build.io.files import AnyPath, paths
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.tables import write_csv
from ibc_build.platforms.judgment_tables import JudgmentTable, read_judgment_table
from ibc_build.study.choices import VotingMethod
from ibc_build.util.errors import InputError, check_choice

COLUMNS = ["task", "label", "confidence", "judgments", "tie"]
MOST_CELLS = 20_000_000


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
    """None if there are too many different labels."""
    look_alikes: list[str]
    """Labels that differ from another only in case. They count as one."""
    simulated: bool


@dataclass(frozen=True)
class Vote:
    table: pd.DataFrame
    tally: VoteSummary


def vote(
    judgments: AnyPath | Sequence[AnyPath] | pd.DataFrame,
    *,
    output: AnyPath | None = None,
    method: VotingMethod = VotingMethod.MAJORITY,
    task_column: str = "task",
    worker_column: str = "worker",
    label_column: str = "label",
    keep_rejected: bool = False,
    encoding: str = "utf-8",
) -> Vote:
    """Label each task, and write the table to `output` if that is given.

    Judgments that their platform rejected are left out, unless `keep_rejected`.
    """
    check_choice("method", method, VotingMethod)
    if output:
        check_overwrite(Path(output), ".csv", [",".join(COLUMNS)], "voted labels")
    source = judgments if isinstance(judgments, pd.DataFrame) else paths(judgments)
    table = read_judgment_table(source, task_column, worker_column, label_column, encoding)
    result = count(table, method, keep_rejected)
    if output:
        write_csv(Path(output), result.table)
    return result


def count(source: JudgmentTable, method: VotingMethod, keep_rejected: bool = False) -> Vote:
    filled = source.table["label"] != ""
    if not filled.any():
        raise InputError("no judgment has a label. Check --label-column.")
    left_out = filled & source.table["rejected"] & (not keep_rejected)
    counted = filled & ~left_out
    given = source.table if counted.all() else source.table[counted]
    if given.empty:
        raise InputError("the platform rejected every judgment. --keep-rejected counts them.")
    given, look_alikes = _one_spelling(given)
    (task, tasks), (worker, workers) = (pd.factorize(given[name]) for name in ("task", "worker"))
    gold = _gold(given) if method == "bayes" else pd.Series(dtype="str")
    labels = pd.Index(sorted({*given["label"].unique(), *gold.unique()}), dtype="str")
    label = labels.get_indexer(pd.Index(given["label"]))
    gold_label = labels.get_indexer(pd.Index(gold.reindex(tasks)))
    first = ~pd.Series(task * len(workers) + worker).duplicated().to_numpy()
    task, worker, label = task[first], worker[first], label[first]

    size = len(labels)
    fits = size * len(tasks) <= MOST_CELLS
    if method == "majority":
        winner, confidence, tie = majority_vote.plurality(task, label)
    elif fits and size * (size + 8) * max(len(workers), 8 * size) <= MOST_CELLS:
        _, probabilities = dawid_skene.fit(task, worker, label, np.eye(size), gold_label)
        # Where few judgments overlap, the commonest label would otherwise overrule them.
        allowed = np.broadcast_to(gold_label != dawid_skene.UNKNOWN, probabilities.shape).copy()
        allowed[label, task] = True
        probabilities = probabilities.round(9) - ~allowed
        winner, confidence = probabilities.argmax(axis=0), probabilities.max(axis=0)
        tie = (probabilities == confidence).sum(axis=0) > 1
    else:
        raise InputError(
            f"{size:,} different labels are too many for bayes with {len(tasks):,} tasks and "
            f"{len(workers):,} workers. Check --label-column, or use --method majority."
        )
    columns = tasks, labels[winner], confidence.round(4), np.bincount(task), tie
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    agreement = None
    if fits:
        counts = np.bincount(task * size + label, minlength=len(tasks) * size).reshape(-1, size)
        agreement = Alpha.of(counts)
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
        agreement=agreement,
        look_alikes=look_alikes,
        simulated=source.simulated,
    )
    return Vote(table.assign(simulated=True) if source.simulated else table, tally)


def _one_spelling(given: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Merge labels that differ only in case into the commonest spelling, and list them."""
    uses = given["label"].value_counts().to_dict()
    spellings = sorted({*given["label"].unique(), *given["gold"].unique()})
    usual = {s.casefold(): s for s in sorted(spellings, key=lambda spelling: uses.get(spelling, 0))}
    others = {each: usual[each.casefold()] for each in spellings if usual[each.casefold()] != each}
    if others:
        given = given.replace({"label": others, "gold": others})
    return given, sorted({*others, *others.values()})


def _gold(given: pd.DataFrame) -> "pd.Series[str]":
    """The gold label of each task that has one. A cell with several answers is ignored."""
    gold = given[given["gold"] != ""].drop_duplicates(["task", "gold"])
    if len(second := gold[gold["task"].duplicated()]):
        line, task, label = next(second[["task", "gold"]].itertuples())
        raise InputError(
            f"on line {line}, task {task!r} has a second gold label, {label!r}. Give it one."
        )
    is_one = ~gold["gold"].str.contains("\n") | gold["gold"].isin(given["label"].unique())
    return gold[is_one].set_index("task")["gold"]
