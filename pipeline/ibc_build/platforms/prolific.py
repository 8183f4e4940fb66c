"""Prolific's record of a study's submissions, from an export or from its API."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation.judgments import SubmissionStatus
from ibc_build.io.tables import id_column, read_table, text_column
from ibc_build.platforms.prolific_api import Prolific, RemoteStudy, RemoteSubmission
from ibc_build.util.errors import InputError

_IDS = ("participant id", "submission id")
_TIMES = ("started at", "completed at", "reviewed at")
_STATUSES = {
    "RESERVED": SubmissionStatus.ACTIVE,
    "ACTIVE": SubmissionStatus.ACTIVE,
    "AWAITING REVIEW": SubmissionStatus.LISTED,
    "APPROVED": SubmissionStatus.APPROVED,
    "PARTIALLY APPROVED": SubmissionStatus.PARTIALLY_APPROVED,
    "SCREENED OUT": SubmissionStatus.SCREENED_OUT,
    "TIMED OUT": SubmissionStatus.TIMED_OUT,
    "RETURNED": SubmissionStatus.RETURNED,
    "REJECTED": SubmissionStatus.REJECTED,
    "UNKNOWN": SubmissionStatus.UNKNOWN,
}


class Listing(NamedTuple):
    """One submission. Its ids are in lower case."""

    participant: str
    id: str
    status: SubmissionStatus
    study: str = ""
    return_requested: bool = False


@dataclass(frozen=True)
class SubmissionList:
    listings: list[Listing]
    made_after: float
    """A time at which the list had not yet been made, or 0 if nothing shows one."""
    file: Path | None = None
    """None if it is from the API, and so is up to date."""


def read_export(file: Path, encoding: str = "utf-8") -> SubmissionList:
    """Prolific's demographic export, without its demographics."""
    remedy = "Give the demographic export from the study's page on Prolific."
    table = read_table(file, [*_IDS, "status"], remedy, encoding)
    columns = *(id_column(table, name, file) for name in _IDS), text_column(table, "status")
    listings = []
    for line, worker, session, status in zip(table.index, *columns, strict=True):
        if not (parsed := _status(status)):
            problem = f"the status {status!r} is not one of {', '.join(_STATUSES)}."
            raise InputError(f"{problem} Correct it.", file, line)
        listings.append(Listing(worker.casefold(), session.casefold(), parsed))
    cells = [cell for name in _TIMES if name in table for cell in text_column(table, name)]
    times = pd.to_datetime(cells, format="ISO8601", utc=True, errors="coerce").dropna()
    return SubmissionList(listings, times.max().timestamp() if len(times) else 0, file)


def fetch(
    prolific: Prolific, studies: Collection[str], sessions: Collection[str]
) -> tuple[dict[str, RemoteStudy], list[Listing]]:
    """Those of the `studies` that the account has, and their submissions.

    Each of the `sessions` that is in none of them is looked up too, and adds its own study.
    """
    found = {id: study for id in studies if (study := prolific.study(id))}
    listed = {each.id.casefold(): each for id in found for each in prolific.submissions(id)}
    for session in sessions:
        if session.casefold() not in listed and (each := prolific.submission(session)):
            listed[session.casefold()] = each
            if each.study_id not in found and (study := prolific.study(each.study_id)):
                found[each.study_id] = study
    return found, [_listing(each) for each in listed.values() if each.study_id in found]


def _listing(remote: RemoteSubmission) -> Listing:
    status = _status(remote.status) or SubmissionStatus.UNKNOWN
    ids = remote.participant.casefold(), remote.id.casefold()
    return Listing(*ids, status, remote.study_id, bool(remote.return_requested))


def _status(text: str) -> SubmissionStatus | None:
    return _STATUSES.get(text.upper().replace("-", " ").replace("_", " "))
