"""Reading a full report, which has a row for each judgment."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import places, read_header, stream_table, text_column
from ibc_build.util.errors import InputError

SIMULATED_CHANNEL = "simulated"
_CHARACTERS_AT_ONCE = 10_000_000
"""A row has a hundred columns, which make a small part slow."""


def read_full_report(path: Path, columns: Sequence[str], encoding: str = "utf-8") -> pd.DataFrame:
    """The report's rows, which must have a worker and these columns, each with its `_place`."""
    return pd.concat(stream_full_report(path, columns, encoding))


def stream_full_report(
    path: Path, columns: Sequence[str], encoding: str, is_used: Callable[[str], object] = bool
) -> Iterator[pd.DataFrame]:
    """The same, some rows at a time. A column may be left out unless it `is_used`."""
    required = ["_worker_id", "_id", *columns]
    # A pipe can be read only once, so its header is not looked at first.
    header = read_header(path, required, encoding) if path.is_file() else required
    if not set(required) <= set(header):
        refuse_aggregated(header, path)
        if "annotator" in header:
            raise InputError("this is Label Studio's CSV. Export the project as JSON.", path)
    remedy = "Give the job's full report, as it was downloaded."
    only = [*required, *filter(is_used, header)] if path.is_file() else None
    for part in stream_table(path, required, remedy, encoding, only, _CHARACTERS_AT_ONCE):
        yield part.assign(_place=places(path, part.index))


def refuse_aggregated(columns: Sequence[str], path: Path) -> None:
    if "_unit_state" in columns or "_trusted_judgments" in columns:
        problem = "this is the aggregated report, which has no workers. Download the full report."
        raise InputError(problem, path)


def simulated_rows(report: pd.DataFrame) -> pd.Series[bool]:
    """Which rows are simulated. Two columns say so, in case a user drops one."""
    channels, marks = (text_column(report, name).str.lower() for name in ("_channel", "simulated"))
    return (channels == SIMULATED_CHANNEL) | marks.isin(YES)
