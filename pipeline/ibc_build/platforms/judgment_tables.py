"""Any table of judgments: a plain one, a CrowdFlower full report or a Label Studio export."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.io.files import kind
from ibc_build.io.rows import column_name
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import MissingColumnError, read_header, read_table, text_column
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
    """How many of those the platform marked as missed."""
    simulated: bool

    @classmethod
    def of(cls, table: pd.DataFrame, task: str, worker: str, label: str) -> "JudgmentTable":
        """Take the named columns. Gold labels are in `LABEL_gold`, as CrowdFlower names it."""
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
        questions = table.attrs["questions"]
        if label == "label" and len(questions) == 1:
            [label] = questions
        elif label not in questions:
            raise MissingColumnError(
                label, questions, "Name the question with --label-column.", path
            )
    elif _is_full_report(path, task, worker, label, encoding):
        table = read_full_report(path, [label], encoding)
    else:
        table = read_table(path, [task, worker, label], _REMEDY, encoding)
    if "_place" in table:
        task, worker = (_on_platform(name, table, path) for name in (task, worker))
        table = _in_order_without_repeats(table)
    judgments = JudgmentTable.of(table, task, worker, label)
    given = judgments.table
    nameless = (given["label"] != "") & (given[["task", "worker"]] == "").any(axis=1)
    if nameless.any():
        problem = f"there is a label, but {task} or {worker} is empty."
        raise InputError(
            f"{problem} Fill it in, or remove the row.", path, given.index[nameless][0]
        )
    return judgments


def _is_full_report(path: Path, task: str, worker: str, label: str, encoding: str) -> bool:
    """Whether the header is CrowdFlower's. A pipe can be read only once, and counts as plain."""
    named = [task, worker, label]
    if not path.is_file() or set(named) <= set(header := read_header(path, named, encoding)):
        return False
    refuse_aggregated(header, path)
    if "_worker_id" in header and label not in header:
        raise MissingColumnError(label, [n for n in header if n[:1] != "_"], _REMEDY, path)
    return "_worker_id" in header


def _on_platform(name: str, table: pd.DataFrame, path: Path) -> str:
    """The platform's id column for `name`. A report's own `task` or `worker` is job data."""
    usual = _ON_PLATFORMS.get(name, name)
    if usual not in table:
        raise MissingColumnError(usual, list(table.columns), _REMEDY, path)
    return usual


def _in_order_without_repeats(report: pd.DataFrame) -> pd.DataFrame:
    ids = platform_ids(report, "_id")
    order = pd.DataFrame({"time": times_given(report), "digits": ids.str.len(), "id": ids})
    return report.loc[order[~ids.duplicated() | (ids == "")].sort_values(list(order.columns)).index]


def _marked(table: pd.DataFrame, name: str) -> int:
    return int(text_column(table, name).str.lower().isin(YES).sum()) if name in table else 0
