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

_UNKNOWN_COUNTRY = ("-", "--", "?", "N/A", "NA", "NAN", "NONE", "NULL", "UNKNOWN")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_TIME_FORMATS = [
    *(f"%m/%d/{year} {clock}" for year in ("%Y", "%y") for clock in _CLOCKS),
    "ISO8601",
]


@dataclass(frozen=True)
class Report:
    answers: pd.DataFrame
    """The columns of `JUDGMENTS`, and each answer's `place` in the file."""
    problems: list[str]
    """What could not be used, each with its file and line."""


def read_full_report(path: Path, columns: Sequence[str], encoding: str = "utf-8") -> pd.DataFrame:
    """The report's rows, which must have a worker and these columns."""
    try:
        remedy = "Give the job's full report, as it was downloaded."
        return read_table(path, ["_worker_id", "_id", *columns], remedy, encoding)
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
            "judgment": _ids(table, "_id", path),
            "task": text_column(table, "task_id").str.lower(),
            "worker": _ids(table, "_worker_id", path),
            "time": _times(text_column(table, "_created_at"), path),
            "country": country.mask(country.isin(_UNKNOWN_COUNTRY), ""),
            "flagged": text_column(table, "_tainted").str.lower().isin(YES),
            "simulated": simulated_rows(table).any(),
        }
    )
    given, shown, gold = (_by_step(table, f) for f in ("answer_{}", "phrase_{}", "answer_{}_gold"))
    rows, problems = [], []
    for line, task, *ids in judgments[["task", "worker", "judgment"]].itertuples():
        where = place(path, line)
        if not all([task, *ids]):
            problems.append(f"{where}: task_id, _worker_id or _id is empty. Download it again.")
        elif mismatch := _mismatch(task, given[line], shown[line], phrases.get(task)):
            problems.append(f"{where}: {mismatch}. Check --study.")
        else:
            for step in range(1, len(phrases[task]) + 1):
                answer = given[line].get(step, "")
                if answer.lower() not in choices:
                    problems.append(
                        f"{where}: answer_{step} is {answer!r}, not one of {', '.join(choices)}. "
                        "Correct it and aggregate again."
                    )
                    answer = ""
                rows.append((line, where, step, answer.lower(), gold[line].get(step, "").lower()))
    steps = pd.DataFrame(rows, columns=["line", "place", "step", "answer", "expected"])
    return Report(steps.join(judgments, on="line")[[*JUDGMENTS.names, "place"]], problems)


def simulated_rows(report: pd.DataFrame) -> "pd.Series[bool]":
    """There are two marks, in case a column is dropped."""
    channels, marks = (text_column(report, name).str.lower() for name in ("_channel", "simulated"))
    return (channels == SIMULATED_CHANNEL) | marks.isin(YES)


def _ids(table: pd.DataFrame, name: str, path: Path) -> "pd.Series[str]":
    """The ids as the platform wrote them, though pandas may have made 17 into 17.0."""
    ids = text_column(table, name).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    rounded = ids[ids.str.fullmatch(r"\d(?:[.,]\d+)?[eE]\+\d+")]
    _refuse(rounded, f"{name} was rounded by a spreadsheet", path)
    return ids


def _refuse(cells: "pd.Series[str]", problem: str, path: Path) -> None:
    if len(cells):
        remedy = "Give the report as it was downloaded."
        raise InputError(f"{problem}: {cells.iloc[0]!r}. {remedy}", path, cells.index[0])


def _by_step(table: pd.DataFrame, field: str) -> dict[int, dict[int, str]]:
    """For each line, the cells that are not empty under `field` with 1, 2 and so on filled in."""
    cells: dict[int, dict[int, str]] = {line: {} for line in table.index}
    for name in table.columns:
        if found := re.fullmatch(field.format(r"(\d+)"), name):
            column = text_column(table, name)
            filled = column[column != ""]
            for line, cell in zip(filled.index.tolist(), filled.tolist(), strict=True):
                cells[line][int(found[1])] = cell
    return cells


def _mismatch(
    task: str, given: dict[int, str], shown: dict[int, str], ours: Sequence[str] | None
) -> str | None:
    """Why a judgment cannot be one of this task."""
    if ours is None:
        return f"task {task!r} is not in this study"
    if (last := max(given, default=0)) > len(ours):
        return f"there is an answer_{last}, but task {task} has {len(ours)} steps"
    for step, phrase in enumerate(ours, 1):
        theirs = html.unescape(shown.get(step, phrase))
        if theirs != phrase and _ascii_letters(theirs) != _ascii_letters(phrase):
            return f"phrase_{step} is {theirs!r}, but this study's is {phrase!r}"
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
    unread = cells[times.isna() & (cells != "")]
    _refuse(unread, "_created_at is not like 3/24/2016 17:57:02, with the month first", path)
    return times
