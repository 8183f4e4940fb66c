"""Checking the server's submissions against Prolific's own record of them."""

from collections.abc import Collection, Sequence

from ibc_build.aggregation.judgments import VOID, SubmissionStatus
from ibc_build.platforms.prolific import SubmissionExport
from ibc_build.server.submissions import Submission
from ibc_build.study.choices import Others
from ibc_build.util.errors import InputError

_NOT_FROM_AN_EXPORT = (
    SubmissionStatus.UNCHECKED,
    SubmissionStatus.UNLISTED,
    SubmissionStatus.VOUCHED,
)


def check(
    everyone: Sequence[Submission],
    exports: Sequence[SubmissionExport],
    allowed: Collection[str],
    others: Others | None,
) -> dict[int, SubmissionStatus]:
    """The status of each submission that the exports settle, by its id.

    A submission is unlisted if it began before its study's export was downloaded, and yet is not in
    it. `others` decides on submissions from another Prolific study, or from outside Prolific.
    """
    statuses: dict[int, SubmissionStatus] = {}
    downloaded: dict[str, float] = {}
    for export in sorted(exports, key=lambda export: export.downloaded):
        found = {each: status for each in everyone if (status := _status_in(each, export))}
        if not found:
            problem = "no submission here is one of this server's. Give this study's export."
            raise InputError(problem, export.file)
        statuses |= {each.id: status for each, status in found.items()}
        downloaded |= {each.study: export.downloaded for each in found}

    undecided = []
    for each in everyone:
        if each.id in statuses or each.listing not in _NOT_FROM_AN_EXPORT:
            continue
        if each.prolific and each.study in downloaded:
            if each.began < downloaded[each.study]:
                statuses[each.id] = SubmissionStatus.UNLISTED
        elif others == "keep" or (not each.prolific and each.worker.casefold() in allowed):
            statuses[each.id] = SubmissionStatus.VOUCHED
        elif others == "drop" and not each.listing:
            statuses[each.id] = SubmissionStatus.UNLISTED
        elif not each.listing:
            undecided.append(each.worker)
    if undecided:
        raise InputError(
            f"{len(undecided)} submissions came from no Prolific study that you gave an export of: "
            f"{', '.join(undecided[:20])}. Give their export too. Or add --others keep if you "
            "invited them yourself, or --others drop if their ids are made up."
        )
    return statuses


def _status_in(submission: Submission, export: SubmissionExport) -> SubmissionStatus | None:
    """A link without a SESSION_ID is matched by its participant alone."""
    sessions = export.statuses.get(submission.worker.casefold(), {})
    if submission.session:
        return sessions.get(submission.session.casefold())
    return min(sessions.values(), key=lambda status: status in VOID, default=None)
