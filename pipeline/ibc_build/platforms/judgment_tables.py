"""Any table of judgments: a plain one, a CrowdFlower full report or a Label Studio export."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.io.files import kind
from ibc_build.io.rows import column_name
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import MissingColumnError, read_table, text_column
from ibc_build.platforms.crowdflower.report import (
    read_full_report,
    refuse_aggregated,
    simulated_rows,
)
from ibc_build.platforms.labelstudio import read_export
from ibc_build.platforms.reports import platform_ids, times_given
from ibc_build.util.errors import InputError

_REMEDY = "Name yours with --task-column, --worker-column and --label-column."
_ON_PLATFORMS = {"task": "_unit_id", "worker": "_worker_id"}


@dataclass(frozen=True)
class JudgmentTable:
    table: pd.DataFrame
    """Each judgment's `task`, `worker`, `label` and `gold` label, the earliest first."""
    gold_judgments: int
    missed_gold: int
    """By the platform's own marks."""
    simulated: bool

    @classmethod
    def of(cls, table: pd.DataFrame, task: str, worker: str, label: str) -> "JudgmentTable":
        """The column of gold labels is named after that of labels, as CrowdFlower names it."""
        columns = {"task": task, "worker": worker, "label": label, "gold": f"{label}_gold"}
        text = pd.DataFrame({name: text_column(table, column) for name, column in columns.items()})
        golden, missed = (_marked(table, name) for name in ("_golden", "_missed"))
        return cls(text, golden, missed, bool(simulated_rows(table).any()))


def read_judgment_table(
    path: Path, task: str, worker: str, label: str, encoding: str
) -> JudgmentTable:
    task, worker, label = map(column_name, (task, worker, label))
    if kind(path) == ".json":
        table = read_export(path, encoding)
        if label == "label" and len(questions := table.attrs["questions"]) == 1:
            [label] = questions
        elif label not in table.attrs["questions"]:
            raise MissingColumnError(
                label, table.attrs["questions"], "Name the question with --label-column.", path
            )
    else:
        try:
            table = read_table(path, [task, worker, label], _REMEDY, encoding)
        except MissingColumnError as error:
            refuse_aggregated(error.found, path)
            if "_worker_id" not in error.found:
                raise
            if label not in error.found:
                raise MissingColumnError(
                    label, [n for n in error.found if n[:1] != "_"], _REMEDY, path
                ) from None
            table = read_full_report(path, [label], encoding)
    if "_place" in table:
        task, worker = (_on_platform(name, table, path) for name in (task, worker))
        table = _once_each(table)
    ballots = JudgmentTable.of(table, task, worker, label)
    given = ballots.table
    if len(
        nameless := given.index[
            (given["label"] != "") & (given[["task", "worker"]] == "").any(axis=1)
        ]
    ):
        raise InputError(
            f"there is a label, but {task} or {worker} is empty. Fill it in, or remove the row.",
            path,
            nameless[0],
        )
    return ballots


def _on_platform(name: str, table: pd.DataFrame, path: Path) -> str:
    """A report's own `task` or `worker` column would be the job's data, and not an id."""
    usual = _ON_PLATFORMS.get(name, name)
    if usual not in table:
        raise MissingColumnError(usual, list(table.columns), _REMEDY, path)
    return usual


def _once_each(report: pd.DataFrame) -> pd.DataFrame:
    ids = platform_ids(report, "_id")
    order = pd.DataFrame({"time": times_given(report), "digits": ids.str.len(), "id": ids})
    return report.loc[order[~ids.duplicated() | (ids == "")].sort_values(list(order.columns)).index]


def _marked(table: pd.DataFrame, name: str) -> int:
    return int(text_column(table, name).str.lower().isin(YES).sum()) if name in table else 0
