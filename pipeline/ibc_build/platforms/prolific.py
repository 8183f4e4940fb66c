"""Prolific's export of a study's submissions. Its demographic columns are not kept."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ibc_build.aggregation.judgments import SubmissionStatus
from ibc_build.io.tables import id_column, read_table, text_column
from ibc_build.util.errors import InputError

_IDS = ("participant id", "submission id")
_STATUSES = {
    "ACTIVE": SubmissionStatus.LISTED,
    "AWAITING REVIEW": SubmissionStatus.LISTED,
    "PARTIALLY APPROVED": SubmissionStatus.LISTED,
    "APPROVED": SubmissionStatus.APPROVED,
    "SCREENED OUT": SubmissionStatus.SCREENED_OUT,
    "TIMED OUT": SubmissionStatus.TIMED_OUT,
    "RETURNED": SubmissionStatus.RETURNED,
    "REJECTED": SubmissionStatus.REJECTED,
}


@dataclass(frozen=True)
class SubmissionExport:
    file: Path
    downloaded: float
    """The file's date, since nothing in it says when it was made."""
    statuses: dict[str, dict[str, SubmissionStatus]]
    """By participant and then by submission, with the ids in lower case."""


def read_export(file: Path, encoding: str = "utf-8") -> SubmissionExport:
    remedy = "Give the demographic export from the study's page on Prolific."
    table = read_table(file, [*_IDS, "status"], remedy, encoding)
    columns = *(id_column(table, name, file) for name in _IDS), text_column(table, "status")
    statuses: defaultdict[str, dict[str, SubmissionStatus]] = defaultdict(dict)
    for line, worker, session, status in zip(table.index, *columns, strict=True):
        parsed = _STATUSES.get(status.upper().replace("-", " ").replace("_", " "))
        if parsed is None:
            problem = f"the status {status!r} is not one of {', '.join(_STATUSES)}."
            raise InputError(f"{problem} Correct it.", file, line)
        statuses[worker.casefold()][session.casefold()] = parsed
    return SubmissionExport(file, file.stat().st_mtime, dict(statuses))
