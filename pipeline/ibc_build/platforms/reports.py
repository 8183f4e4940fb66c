"""From a platform's report to judgments. IP addresses, regions and cities are not read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.aggregation.categories import categorical, concat
from ibc_build.aggregation.judgments import JUDGMENTS, Kind, Source
from ibc_build.io.spreadsheets import ROUNDED_NUMBER, YES
from ibc_build.io.tables import per_distinct, text_column
from ibc_build.platforms.crowdflower.report import simulated_rows, stream_full_report
from ibc_build.platforms.labelstudio import is_export, is_part, read_export
from ibc_build.platforms.misfits import find_misfits, numbered, our_phrases
from ibc_build.util.arrays import Integers, ranges
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError

_UNKNOWN_COUNTRY = ("-", "--", "?", "N/A", "NA", "NAN", "NONE", "NULL", "UNKNOWN")
_USED = re.compile(
    r"_(country|tainted|channel|created_at|started_at|seconds)|simulated|(answer|phrase)_\d+(_gold)?"
)
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_TIME_FORMATS = [
    *(f"%m/%d/{year} {clock}" for year in ("%Y", "%y") for clock in _CLOCKS),
    "ISO8601",
]


@dataclass(frozen=True)
class PlatformReport:
    answers: pd.DataFrame
    """The columns of `JUDGMENTS`, and each answer's `place`: its file and line. Text may be
    `categorical`."""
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
        tables = stream_full_report(files[0], ["task_id", "answer_1"], encoding, _USED.fullmatch)
    # In parts, since a report repeats every phrase for every worker.
    parts = map_batches(partial(_read_part, phrases, choices), tables, most_threads=1)
    rows, steps, problems, foreign = zip(*parts, strict=True)
    judgments = _timed(pd.concat(rows, ignore_index=True))
    simulated = bool(judgments["simulated"].any())
    judgments = judgments.assign(
        simulated=simulated,
        kind=str(Kind.SIMULATED if simulated else Kind.HUMAN),
        source=str(source),
        attempt=np.int32(1),
        listing="",
        place=text_column(judgments, "_place"),
        seconds=_seconds_each(judgments, source),
    )
    row = np.arange(len(judgments)).repeat(judgments["steps"])
    repeated = categorical(judgments.filter([*JUDGMENTS.names, "place"])).take(row)
    answers = pd.concat([repeated.reset_index(drop=True), concat(steps)], axis=1)
    return PlatformReport(
        answers[[*JUDGMENTS.names, "place"]], list(chain(*problems)), sum(foreign)
    )


def _read_part(
    phrases: Mapping[str, Sequence[str]], choices: Sequence[str], table: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[str], int]:
    """Some rows' judgments, answers and problems, and how many of them fit no task."""
    judgments = _judgments(table)
    given, ours = _Steps.of(table, "answer_{}"), our_phrases(judgments["task"], phrases)
    misfits = find_misfits(table, judgments, given.last(), ours, phrases)
    lengths = ours["steps"].mask(table.index.isin(misfits), 0)
    answers, unread = _by_step(given, _Steps.of(table, "answer_{}_gold"), lengths, choices)
    faults = sorted([*misfits.items(), *unread], key=itemgetter(0))
    problems = [f"{judgments['_place'][line]}: {fault}" for line, fault in faults]
    return judgments.assign(steps=lengths), answers, problems, len(misfits)


def _judgments(table: pd.DataFrame) -> pd.DataFrame:
    """What each row says of its judgment as a whole."""
    country = text_column(table, "_country").str.upper()
    judgments = pd.DataFrame(
        {
            "judgment": platform_ids(table, "_id"),
            "task": platform_ids(table, "task_id").str.lower(),
            "worker": platform_ids(table, "_worker_id"),
            "country": country.mask(country.isin(_UNKNOWN_COUNTRY), ""),
            "flagged": text_column(table, "_tainted").str.lower().isin(YES),
            "simulated": simulated_rows(table),
        }
    )
    return judgments.join(table.filter(["_place", "_created_at", "_started_at", "_seconds"]))


def _timed(judgments: pd.DataFrame) -> pd.DataFrame:
    """With the `time` of each, and the `seconds` of its whole page."""
    time = times_given(judgments)
    if "_seconds" in judgments:
        return judgments.assign(time=time, seconds=judgments["_seconds"].astype(float))
    took = time - _times(text_column(judgments, "_started_at"))
    return judgments.assign(time=time, seconds=took.dt.total_seconds())


def platform_ids(table: pd.DataFrame, name: str) -> pd.Series[str]:
    """The ids as the platform wrote them, though pandas may have made 17 into 17.0."""
    ids = text_column(table, name).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    rounded = ids[ids.str.fullmatch(ROUNDED_NUMBER)]
    _refuse(rounded, f"{name} was rounded by a spreadsheet", table)
    return ids


def _refuse(cells: pd.Series[str], problem: str, table: pd.DataFrame) -> None:
    if len(cells):
        remedy = "Give the report as it was downloaded."
        raise InputError(f"{problem}: {cells.iloc[0]!r}. {remedy}", table["_place"][cells.index[0]])


class _Steps(NamedTuple):
    """A field that has a column for each step, such as `answer_1` and `answer_2`."""

    codes: Integers
    """[row, step], from step 0. Each is a position in `texts`, and 0 is an empty cell."""
    texts: pd.Series[str]

    @classmethod
    def of(cls, table: pd.DataFrame, field: str) -> _Steps:
        steps = numbered(table, field)
        columns = (table[field.format(step)].astype("str") for step in steps)
        found, distinct = pd.factorize(
            pd.concat([pd.Series([""]), *columns]), use_na_sentinel=False
        )
        same, texts = pd.factorize(text_column(pd.DataFrame({field: distinct}), field))
        codes = np.zeros((len(table), max(steps, default=0) + 2), np.int32, order="F")
        codes[:, steps] = same[found[1:]].reshape(len(steps), len(table)).T
        return cls(codes, pd.Series(texts))

    def at(self, row: Integers, step: Integers) -> Integers:
        return np.asarray(self.codes[row, np.minimum(step, self.codes.shape[1] - 1)])

    def last(self) -> Integers:
        """The last step that is filled in each row."""
        return np.asarray(((self.codes > 0) * np.arange(self.codes.shape[1])).max(axis=1))


def _by_step(
    given: _Steps, gold: _Steps, lengths: pd.Series[int], choices: Sequence[str]
) -> tuple[pd.DataFrame, list[tuple[int, str]]]:
    """A row for each `step` of each line in `lengths`, with its `answer` and the `expected` one.

    An answer that is not one of the `choices` is emptied, and listed with its line.
    """
    row = np.arange(len(lengths)).repeat(lengths)
    step = ranges(np.ones(len(lengths), int), lengths.to_numpy())
    code, spelled = given.at(row, step), given.texts.str.lower()
    is_read = spelled.isin(choices)
    remedy = f"not one of {', '.join(choices)}. Correct it and aggregate again."
    unread = [
        (lengths.index[int(row[n])], f"answer_{step[n]} is {given.texts[code[n]]!r}, {remedy}")
        for n in np.flatnonzero(~is_read.to_numpy()[code])
    ]
    answer = pd.Categorical(spelled.where(is_read, ""))[code]
    expected = pd.Categorical(gold.texts.str.lower())[gold.at(row, step)]
    return pd.DataFrame({"step": np.int32(step), "answer": answer, "expected": expected}), unread


def _times(cells: pd.Series[str]) -> pd.Series[pd.Timestamp]:
    return per_distinct(cells, _read_times)  # The rows of a page share their times.


def _read_times(cells: pd.Series[str]) -> pd.Series[pd.Timestamp]:
    times = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us, UTC]")
    for form in _TIME_FORMATS:
        if len(unread := cells[times.isna()]):
            times = times.fillna(pd.to_datetime(unread, format=form, errors="coerce", utc=True))
    return times


def times_given(table: pd.DataFrame) -> pd.Series[pd.Timestamp]:
    cells = text_column(table, "_created_at")
    times = _times(cells)
    unread = cells[times.isna() & (cells != "")]
    _refuse(unread, "_created_at is not like 3/24/2016 17:57:02, with the month first", table)
    return times


def _seconds_each(judgments: pd.DataFrame, source: Source) -> pd.Series[float]:
    """Platforms time a whole page, so its answers share that time evenly. A page is one judgment
    in Label Studio, and on CrowdFlower all that a worker sent at once."""
    steps = judgments["steps"]
    if source == Source.CROWDFLOWER:
        steps = steps.groupby([judgments["worker"], judgments["time"]]).transform("sum")
    return judgments["seconds"] / steps
