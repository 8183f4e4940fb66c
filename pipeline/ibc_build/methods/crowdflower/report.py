"""Reading a full report. Addresses and places other than the country are left behind here."""

import html
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.core.errors import InputError, place
from ibc_build.core.judgments import JUDGMENTS
from ibc_build.core.spreadsheets import YES
from ibc_build.core.tables import MissingColumnError, read_table, text_column

SIMULATED_CHANNEL = "simulated"

_TIME_FORMATS = [
    *(f"%m/%d/{year} %H:%M{seconds}" for year in ("%Y", "%y") for seconds in (":%S", "")),
    "ISO8601",
]


@dataclass(frozen=True)
class Report:
    answers: pd.DataFrame
    """The columns of `JUDGMENTS`: a row for each step of each judgment."""
    problems: list[str]
    """What could not be used, each with its file and line."""


def read_full_report(path: Path, columns: Sequence[str], encoding: str = "utf-8") -> pd.DataFrame:
    """The report's rows, which must have a worker and these columns."""
    try:
        remedy = "Give the job's full report, as it was downloaded."
        return read_table(path, ["_worker_id", *columns], remedy, encoding)
    except MissingColumnError as error:
        if "_unit_state" in error.found or "_trusted_judgments" in error.found:
            problem = (
                "this is the aggregated report, which has no workers. Download the full report."
            )
            raise InputError(problem, path) from None
        raise


def read_report(
    path: Path,
    phrases: Mapping[str, Sequence[str]],
    choices: Sequence[str],
    encoding: str = "utf-8",
) -> Report:
    """The answers in a report on our tasks, whose `phrases` are given by id."""
    table = read_full_report(path, ["task_id", "answer_1"], encoding)
    country = text_column(table, "_country").str.upper()
    judgments = pd.DataFrame(
        {
            "judgment": text_column(table, "_id"),
            "task": text_column(table, "task_id").str.lower(),
            "worker": text_column(table, "_worker_id"),
            "time": _times(text_column(table, "_created_at"), path),
            "country": country.where(country.str.fullmatch("[A-Z]{3}"), ""),
            "flagged": text_column(table, "_tainted").str.lower().isin(YES),
            "simulated": text_column(table, "_channel").str.lower() == SIMULATED_CHANNEL,
        }
    )
    given, shown = _by_step(table, "answer"), _by_step(table, "phrase")
    rows, problems = [], []
    for line, task, worker in judgments[["task", "worker"]].itertuples():
        if problem := _mismatch(task, worker, given[line], shown[line], phrases.get(task)):
            problems.append(f"{place(path, line)}: {problem}")
            continue
        for step in range(1, len(phrases[task]) + 1):
            answer = given[line].get(step, "")
            if answer.lower() in choices:
                rows.append((line, step, answer.lower()))
            else:
                problems.append(
                    f"{place(path, line)}: answer_{step} is {answer!r}, "
                    f"not one of {', '.join(choices)}. Correct it and aggregate again."
                )
    steps = pd.DataFrame(rows, columns=["line", "step", "answer"])
    return Report(steps.join(judgments, on="line")[JUDGMENTS.names], problems)


def _by_step(table: pd.DataFrame, field: str) -> dict[int, dict[int, str]]:
    """For each line, the cells of `field_1`, `field_2` and so on that are not empty."""
    cells: dict[int, dict[int, str]] = {line: {} for line in table.index}
    for name in table.columns:
        if found := re.fullmatch(rf"{field}_(\d+)", name):
            column = text_column(table, name)
            filled = column[column != ""]
            for line, cell in zip(filled.index.tolist(), filled.tolist(), strict=True):
                cells[line][int(found[1])] = cell
    return cells


def _mismatch(
    task: str, worker: str, given: dict[int, str], shown: dict[int, str], ours: Sequence[str] | None
) -> str | None:
    """Why a judgment cannot be one of this task."""
    if ours is None:
        return f"task {task!r} is not in this study. Check --study."
    if not worker:
        return "_worker_id is empty. Download the report again."
    if (last := max(given, default=0)) > len(ours):
        return f"there is an answer_{last}, but task {task} has {len(ours)} steps. Check --study."
    for step, phrase in enumerate(ours, 1):
        theirs = html.unescape(shown.get(step, phrase))
        if theirs != phrase and _ascii_letters(theirs) != _ascii_letters(phrase):
            return f"phrase_{step} is {theirs!r}, but this study's is {phrase!r}. Check --study."
    return None


def _ascii_letters(text: str) -> str:
    """The part of a phrase that survives a trip through a spreadsheet."""
    return re.sub("[^a-z]", "", text.encode("ascii", "ignore").decode().lower())


def _times(cells: "pd.Series[str]", path: Path) -> "pd.Series[pd.Timestamp]":
    times = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us, UTC]")
    for form in _TIME_FORMATS:
        times = times.fillna(
            pd.to_datetime(cells[times.isna()], format=form, errors="coerce", utc=True)
        )
    for line, cell in cells[times.isna() & (cells != "")].items():
        raise InputError(
            f"_created_at is {cell!r}, not a time like 3/24/2016 17:57:02 with the month first. "
            "Give the report as it was downloaded.",
            path,
            int(str(line)),
        )
    return times
