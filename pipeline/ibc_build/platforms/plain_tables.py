"""A study's judgments from any tool, as a table of `task, step, worker, answer`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import JUDGMENTS, MODEL_PREFIX, Kind, Source
from ibc_build.io.tables import id_column, places, read_header, read_table, text_column
from ibc_build.platforms.crowdflower.report import simulated_rows
from ibc_build.platforms.labelstudio import is_export
from ibc_build.platforms.reports import PlatformReport
from ibc_build.util.errors import InputError

COLUMNS = ["task", "step", "worker", "answer"]
_JUDGMENT = ["worker", "task", "judgment"]


def is_plain_table(path: Path, encoding: str) -> bool:
    """A pipe can be read only once, and is taken for a platform's report."""
    if not path.is_file() or is_export(path):
        return False
    header = read_header(path, [*COLUMNS, "_worker_id", "_id", "task_id", "answer_1"], encoding)
    return "_worker_id" not in header and len({*COLUMNS} & {*header}) > 1


def kinds_in(table: pd.DataFrame, name: str, source: Path) -> pd.Series[str]:
    """A column that says who gave each row."""
    kinds = text_column(table, name).str.lower()
    if len(others := kinds[~kinds.isin(list(Kind))]):
        problem = f"{name} is {others.iloc[0]!r}. Write one of {', '.join(Kind)}."
        raise InputError(problem, source, others.index[0])
    return kinds


def read_plain_table(
    path: Path,
    phrases: Mapping[str, Sequence[str]],
    choices: Sequence[str],
    kind: Kind | None,
    encoding: str = "utf-8",
) -> PlatformReport:
    """Read the answers, in the table's order. Its column `kind`, or else `kind`, says who gave
    them. In that column, each worker that is a model is a different one."""
    table = read_table(path, COLUMNS, f"A table needs the columns {', '.join(COLUMNS)}.", encoding)
    kinds = _kinds(table, kind, path)
    worker = id_column(table, "worker", path)
    rows = pd.DataFrame(
        {
            "task": text_column(table, "task").str.lower(),
            "step": pd.to_numeric(text_column(table, "step"), errors="coerce"),
            "worker": worker.mask(
                kinds == Kind.MODEL, MODEL_PREFIX + worker.str.removeprefix(MODEL_PREFIX)
            ),
            "answer": text_column(table, "answer").str.lower(),
            "kind": kinds.mask(simulated_rows(table), str(Kind.SIMULATED)),
            "place": places(path, table.index),
        }
    )
    rows["steps"] = rows["task"].map({task: len(steps) for task, steps in phrases.items()})
    fits = rows["step"].between(1, rows["steps"]) & (rows["step"] % 1 == 0) & (worker != "")
    is_unread = fits & ~rows["answer"].isin([*choices, ""])
    problems = [
        f"{where}: no worker is named, or this study has no step {step!r} of a task {task!r}. "
        "Copy both from tasks.parquet, and count steps from 1."
        for where, step, task in zip(
            rows["place"][~fits],
            text_column(table, "step")[~fits],
            rows["task"][~fits],
            strict=True,
        )
    ] + [
        f"{where}: answer is {answer!r}, not one of {', '.join(choices)}. "
        "Correct it and aggregate again."
        for where, answer in rows.loc[is_unread, ["place", "answer"]].to_numpy()
    ]
    rows = rows.assign(answer=rows["answer"].mask(is_unread, ""))[fits]
    answers = _whole_judgments(rows.astype({"step": int, "steps": int}))
    answers = answers.assign(
        time=pd.Series(pd.NaT, answers.index, dtype="datetime64[us, UTC]"),
        simulated=answers["kind"] == Kind.SIMULATED,
        source=str(Source.TABLE),
        expected="",
        country="",
        listing="",
        flagged=False,
        attempt=1,
        seconds=np.nan,
    )
    return PlatformReport(answers[[*JUDGMENTS.names, "place"]], problems, int((~fits).sum()))


def _kinds(table: pd.DataFrame, kind: Kind | None, path: Path) -> pd.Series[str]:
    if "kind" in table:
        kinds = kinds_in(table, "kind", path)
        if kind and len(others := kinds[kinds != kind]):
            problem = f"kind is {others.iloc[0]!r}, but you gave the table as {str(kind)!r}."
            raise InputError(f"{problem} Leave out --kind and --model.", path, others.index[0])
        return kinds
    if not kind:
        raise InputError(
            "say whether people or a model gave these answers: --kind human, or --model NAME. "
            "If both did, add a column kind that says human or model.",
            path,
        )
    return pd.Series(str(kind), table.index, dtype="str")


def _whole_judgments(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for every step of each judgment, with an empty answer where the table has none. A
    worker's second answer to a step belongs to their second judgment."""
    rows["judgment"] = (rows.groupby(["worker", "task", "step"]).cumcount() + 1).astype("str")
    first = rows.drop_duplicates(_JUDGMENT)
    steps = first.loc[first.index.repeat(first["steps"]), [*_JUDGMENT, "kind"]]
    steps["step"] = steps.groupby(_JUDGMENT).cumcount() + 1
    given = rows[[*_JUDGMENT, "step", "answer", "place"]]
    return steps.merge(given, how="left").fillna({"answer": "", "place": ""})
