"""Any table of judgments: a plain one, a CrowdFlower full report or a Label Studio export."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ibc_build.aggregation.judgments import Kind
from ibc_build.aggregation.table_vote import JudgmentTable
from ibc_build.io.rows import column_name
from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import (
    MissingColumnError,
    id_column,
    places,
    read_header,
    read_table,
    text_column,
)
from ibc_build.platforms.crowdflower.report import (
    read_full_report,
    refuse_aggregated,
    simulated_rows,
)
from ibc_build.platforms.labelstudio import is_export, read_export
from ibc_build.platforms.plain_tables import kinds_in
from ibc_build.platforms.reports import platform_ids, times_given
from ibc_build.util.errors import InputError

_REMEDY = "Name yours with --task-column, --worker-column and --label-column."
_DATA_FRAME = Path("the DataFrame")
_IMPORT_ID = '{"ImportId"'
_ON_PLATFORMS = {"task": "_unit_id", "worker": "_worker_id"}


def read_judgment_table(
    source: pd.DataFrame | Sequence[Path],
    task: str,
    worker: str,
    label: str,
    kind: str | None,
    encoding: str,
) -> JudgmentTable:
    """Take the named columns. Gold labels are in `LABEL_gold`, as CrowdFlower names it."""
    task, worker, label = (column_name(str(name)) for name in (task, worker, label))
    if isinstance(source, pd.DataFrame):
        origin, table = _DATA_FRAME, _from_frame(source, task, worker, label)
    elif source and all(map(is_export, source)):
        origin, table = source[0], read_export(source, encoding)
        label = _question(table.attrs["questions"], label, origin)
    elif len(source) != 1:
        raise InputError("give one table of judgments, or only files from Label Studio.")
    elif _is_full_report(origin := source[0], task, worker, label, encoding):
        table = read_full_report(origin, [label], encoding)
    else:
        table = read_table(origin, [task, worker, label], _REMEDY, encoding)
    if "_place" in table:
        task, worker = (_on_platform(name, table, origin) for name in (task, worker))
        table = _in_order_without_repeats(table)
    if (is_header := _is_survey_header(table, task, worker, label)).any():
        table = table[~is_header]
    kinds = _kinds(table, kind, origin)
    status = text_column(table, "assignmentstatus").str.lower()  # Mechanical Turk's
    given = pd.DataFrame(
        {
            "task": id_column(table, task, origin),
            "worker": id_column(table, worker, origin),
            "label": text_column(table, label),
            "gold": text_column(table, f"{label}_gold"),
            "rejected": _marked(table, "_tainted") | (status == "rejected"),
            "by_model": kinds == Kind.MODEL,
        }
    )
    nameless = (given["label"] != "") & (given[["task", "worker"]] == "").any(axis=1)
    if nameless.any():
        problem = f"there is a label, but {task} or {worker} is empty."
        raise InputError(
            f"{problem} Fill it in, or remove the row.", origin, given.index[nameless][0]
        )
    golden, missed = (int(_marked(table, name).sum()) for name in ("_golden", "_missed"))
    simulated = bool((simulated_rows(table) | (kinds == Kind.SIMULATED)).any())
    return JudgmentTable(given, int(is_header.sum()), golden, missed, simulated)


def _kinds(table: pd.DataFrame, name: str | None, origin: Path) -> pd.Series[str]:
    """Who gave each row. Unnamed, a column `kind` counts if it holds nothing but kinds."""
    if name is None:
        kinds = text_column(table, "kind").str.lower()
        return kinds.where(pd.Series(kinds.isin(list(Kind)).all(), kinds.index), "")
    if column_name(name) not in table:
        raise MissingColumnError(name, list(table.columns), "Check --kind-column.", origin)
    return kinds_in(table, column_name(name), origin)


def _from_frame(frame: pd.DataFrame, task: str, worker: str, label: str) -> pd.DataFrame:
    """The table as it would be if it were read from a file, with its rows counted from 1."""
    names = [column_name(str(name)) for name in frame.columns]
    table = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    required = [task, worker, label]
    if not set(required) <= set(names):
        refuse_aggregated(names, _DATA_FRAME)
        if "_worker_id" in names:
            required = [label]
            table = table.assign(_place=places(_DATA_FRAME, table.index))
    for name in required:
        if name not in names:
            raise MissingColumnError(name, names, _REMEDY, _DATA_FRAME)
        if names.count(name) > 1:
            raise InputError(f"two columns are called {name!r}. Rename one.", _DATA_FRAME)
    return table.loc[:, ~table.columns.duplicated()]


def _question(questions: Sequence[str], label: str, path: Path) -> str:
    if label == "label" and len(questions) == 1:
        return questions[0]
    if label not in questions:
        raise MissingColumnError(label, questions, "Name the question with --label-column.", path)
    return label


def _is_survey_header(table: pd.DataFrame, task: str, worker: str, label: str) -> pd.Series[bool]:
    """Which rows belong to a header of several rows.

    StartDate                 ResponseId                Q1
    Start Date                Response ID               Which side?          Qualtrics
    {"ImportId":"startDate"}  {"ImportId":"_recordId"}  {"ImportId":"QID1"}  Qualtrics
                                                        Response             SurveyMonkey
    """
    tasks, workers = text_column(table, task), text_column(table, worker)
    is_import_id = tasks.str.startswith(_IMPORT_ID) | workers.str.startswith(_IMPORT_ID)
    is_header = is_import_id | (workers == "Response ID")
    for row in table[:1].astype("str").fillna("").to_dict("records"):
        echoes = sum(_letters(cell) == _letters(name) != "" for name, cell in row.items())
        is_subtitle = not row[worker] and row[label] in ("Response", "Open-Ended Response")
        if echoes > 1 or is_subtitle or is_import_id[:2].any():
            is_header.iloc[0] = True
    return is_header


def _letters(text: object) -> str:
    return "".join(filter(str.isalnum, str(text).lower()))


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


def _marked(table: pd.DataFrame, name: str) -> pd.Series[bool]:
    if name not in table:
        return pd.Series(False, index=table.index)
    return text_column(table, name).str.lower().str.removesuffix(".0").isin(YES)
