"""From a platform's report to judgments. IP addresses, regions and cities are not read."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import JUDGMENTS, Kind, Source
from ibc_build.io.spreadsheets import ROUNDED_NUMBER, YES
from ibc_build.io.tables import text_column
from ibc_build.platforms.crowdflower.report import simulated_rows, stream_full_report
from ibc_build.platforms.labelstudio import is_export, is_part, read_export
from ibc_build.util.errors import InputError

_UNKNOWN_COUNTRY = ("-", "--", "?", "N/A", "NA", "NAN", "NONE", "NULL", "UNKNOWN")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_TIME_FORMATS = [
    *(f"%m/%d/{year} {clock}" for year in ("%Y", "%y") for clock in _CLOCKS),
    "ISO8601",
]


@dataclass(frozen=True)
class PlatformReport:
    answers: pd.DataFrame
    """The columns of `JUDGMENTS`, and each answer's `place`: its file and line."""
    problems: list[str]
    """What could not be used, each with its file and line."""
    foreign_rows: int
    """How many rows have no task of this study."""


def group_reports(files: Sequence[Path]) -> list[list[Path]]:
    """Each file is a report, but Label Studio's files of one annotation make one together."""
    parts = {file: None for file in files if is_export(file) and is_part(file)}
    return [[file] for file in files if file not in parts] + ([list(parts)] if parts else [])


def read_report(
    files: Sequence[Path],
    phrases: Mapping[str, Sequence[str]],
    choices: Sequence[str],
    encoding: str = "utf-8",
) -> PlatformReport:
    """Read a report's answers. `phrases` has the steps of each of the study's tasks, by id."""
    tables: Iterable[pd.DataFrame]
    if is_export(files[0]):
        source, tables = Source.LABEL_STUDIO, [read_export(files, encoding)]
    else:
        source = Source.CROWDFLOWER
        tables = stream_full_report(files[0], ["task_id", "answer_1"], encoding)
    rows, steps, problems, foreign = [], [], list[str](), 0
    for table in tables:  # In parts, since a report repeats every phrase for every worker.
        rows.append(judgments := _judgments(table))
        misfits = _misfits(table, judgments, phrases)
        fitting = judgments["task"].drop(list(misfits))
        lengths = pd.Series([len(phrases[task]) for task in fitting.tolist()], fitting.index, int)
        answers, unread = _by_step(table, lengths, choices)
        faults = sorted([*misfits.items(), *unread], key=itemgetter(0))
        problems += (f"{judgments['place'][line]}: {fault}" for line, fault in faults)
        steps.append(answers)
        foreign += len(misfits)
    answers, judgments = pd.concat(steps, ignore_index=True), pd.concat(rows)
    simulated = bool(judgments["simulated"].any())
    judgments = judgments.assign(
        simulated=simulated,
        kind=str(Kind.SIMULATED if simulated else Kind.HUMAN),
        source=str(source),
        attempt=1,
        listing="",
        seconds=_seconds_each(judgments, answers["line"].value_counts(), source),
    )
    answers = answers.join(judgments, "line")
    return PlatformReport(answers[[*JUDGMENTS.names, "place"]], problems, foreign)


def _judgments(table: pd.DataFrame) -> pd.DataFrame:
    """What each row says of its judgment as a whole. `seconds` are those of its whole page."""
    country = text_column(table, "_country").str.upper()
    judgments = pd.DataFrame(
        {
            "judgment": platform_ids(table, "_id"),
            "task": platform_ids(table, "task_id").str.lower(),
            "worker": platform_ids(table, "_worker_id"),
            "time": times_given(table),
            "country": country.mask(country.isin(_UNKNOWN_COUNTRY), ""),
            "flagged": text_column(table, "_tainted").str.lower().isin(YES),
            "simulated": simulated_rows(table),
            "place": text_column(table, "_place"),
        }
    )
    if "_seconds" in table:
        return judgments.assign(seconds=table["_seconds"].astype(float))
    took = judgments["time"] - _times(text_column(table, "_started_at"))
    return judgments.assign(seconds=took.dt.total_seconds())


def platform_ids(table: pd.DataFrame, name: str) -> "pd.Series[str]":
    """The ids as the platform wrote them, though pandas may have made 17 into 17.0."""
    ids = text_column(table, name).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    rounded = ids[ids.str.fullmatch(ROUNDED_NUMBER)]
    _refuse(rounded, f"{name} was rounded by a spreadsheet", table)
    return ids


def _refuse(cells: "pd.Series[str]", problem: str, table: pd.DataFrame) -> None:
    if len(cells):
        remedy = "Give the report as it was downloaded."
        raise InputError(f"{problem}: {cells.iloc[0]!r}. {remedy}", table["_place"][cells.index[0]])


def _by_step(
    table: pd.DataFrame, steps: "pd.Series[int]", choices: Sequence[str]
) -> tuple[pd.DataFrame, list[tuple[int, str]]]:
    """A row for each `step` of each `line` in `steps`, with its `answer` and the `expected` one.

    An answer that is not one of the `choices` is emptied, and listed with its line.
    """
    parts = []
    for step in range(1, steps.to_numpy().max(initial=1) + 1):
        answer, gold = f"answer_{step}", f"answer_{step}_gold"
        rows = table.filter([answer, gold]).loc[steps.index[steps >= step]]
        cells = {"answer": text_column(rows, answer), "expected": text_column(rows, gold)}
        parts.append(pd.DataFrame({"line": rows.index, "step": step, **cells}))
    answers = pd.concat(parts).sort_values("line", kind="stable", ignore_index=True)
    given, expected = answers["answer"].str.lower(), answers["expected"].str.lower()
    is_read = given.isin(choices)
    remedy = f"not one of {', '.join(choices)}. Correct it and aggregate again."
    unread = [
        (line, f"answer_{step} is {answer!r}, {remedy}")
        for line, step, answer, _ in answers[~is_read].to_numpy()
    ]
    return answers.assign(answer=given.where(is_read, ""), expected=expected), unread


def _misfits(
    table: pd.DataFrame, judgments: pd.DataFrame, phrases: Mapping[str, Sequence[str]]
) -> dict[int, str]:
    """Why each row that is no judgment of one of the study's tasks is not, by line."""
    tasks = judgments["task"]
    is_unnamed = (judgments[["task", "worker", "judgment"]] == "").any(axis=1)
    last = pd.Series(0, table.index)
    for step in _numbered(table, "answer"):
        last = last.mask(text_column(table, f"answer_{step}") != "", step)
    shown = {step: text_column(table, f"phrase_{step}") for step in _numbered(table, "phrase")}
    # A task's rows are mostly alike, so each different one is checked once.
    rows = pd.concat([tasks, last, *shown.values()], axis=1, ignore_index=True)
    kind = rows.groupby(list(rows.columns), sort=False).ngroup()
    reasons = [
        _mismatch(task, answered, dict(zip(shown, cells, strict=True)), phrases.get(task))
        for task, answered, *cells in rows[~kind.duplicated()].to_numpy().tolist()
    ]
    why = pd.Series(np.array(reasons, object)[kind], table.index).dropna()
    unnamed = "task_id, _worker_id or _id is empty. Download it again."
    misfits = {line: f"{why[line]}. Check --study." for line in why.index}
    return misfits | dict.fromkeys(table.index[is_unnamed], unnamed)


def _numbered(table: pd.DataFrame, field: str) -> list[int]:
    """The numbers of columns such as `answer_1` and `answer_2`, in order."""
    found = (re.fullmatch(rf"{field}_(\d+)", name) for name in table.columns)
    return sorted(int(each[1]) for each in found if each)


def _mismatch(
    task: str, last: int, shown: dict[int, str], ours: Sequence[str] | None
) -> str | None:
    """Why a row whose `last` answer is to that step does not fit the study's task, if so."""
    if ours is None:
        return f"task {task!r} is not in this study"
    if last > len(ours):
        return f"there is an answer_{last}, but task {task} has {len(ours)} steps"
    for step, phrase in enumerate(ours, 1):
        cell = shown.get(step) or phrase
        theirs = html.unescape(cell)
        if phrase not in (cell, theirs) and _ascii_letters(theirs) != _ascii_letters(phrase):
            return f"phrase_{step} is {theirs!r}, but this study's is {phrase!r}"
    return None


def _ascii_letters(text: str) -> str:
    """The part of a phrase that survives a trip through a spreadsheet."""
    return re.sub("[^a-z]", "", text.encode("ascii", "ignore").decode().lower())


def _times(cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    times = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us, UTC]")
    for form in _TIME_FORMATS:
        if len(unread := cells[times.isna()]):
            times = times.fillna(pd.to_datetime(unread, format=form, errors="coerce", utc=True))
    return times


def times_given(table: pd.DataFrame) -> "pd.Series[pd.Timestamp]":
    cells = text_column(table, "_created_at")
    times = _times(cells)
    unread = cells[times.isna() & (cells != "")]
    _refuse(unread, "_created_at is not like 3/24/2016 17:57:02, with the month first", table)
    return times


def _seconds_each(
    judgments: pd.DataFrame, steps: "pd.Series[int]", source: Source
) -> "pd.Series[float]":
    """Platforms time a whole page, so its answers share that time evenly. A page is one judgment
    in Label Studio, and on CrowdFlower all that a worker sent at once."""
    steps = steps.reindex(judgments.index)
    if source == Source.CROWDFLOWER:
        steps = steps.groupby([judgments["worker"], judgments["time"]]).transform("sum")
    return judgments["seconds"] / steps
