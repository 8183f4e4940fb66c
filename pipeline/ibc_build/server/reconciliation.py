"""Checking the server's submissions against Prolific's own record of them."""

from collections.abc import Collection, Sequence
from typing import Literal

from ibc_build.aggregation.judgments import VOID, SubmissionStatus
from ibc_build.platforms.prolific import SubmissionExport
from ibc_build.server.submissions import Submission
from ibc_build.util.errors import InputError

Others = Literal["keep", "drop"]


def check(
    everyone: Sequence[Submission],
    exports: Sequence[SubmissionExport],
    allowed: Collection[str],
    others: Others | None,
) -> dict[int, SubmissionStatus]:
    """The listings that the exports give, by submission.

    One that they lack is unlisted if they are of its study, and it began before their download.
    They cannot speak for `others`: those of another Prolific study, or not from Prolific.
    """
    listings: dict[int, SubmissionStatus] = {}
    downloaded: dict[str, float] = {}
    for export in sorted(exports, key=lambda export: export.downloaded):
        found = {each: listing for each in everyone if (listing := _listing(each, export))}
        if not found:
            problem = "no submission here is one of this server's. Give this study's export."
            raise InputError(problem, export.file)
        listings |= {each.id: listing for each, listing in found.items()}
        downloaded |= {each.study: export.downloaded for each in found}

    undecided = []
    for each in everyone:
        if each.id in listings or each.listing not in (
            SubmissionStatus.UNCHECKED,
            SubmissionStatus.UNLISTED,
            SubmissionStatus.VOUCHED,
        ):
            continue
        if each.prolific and each.study in downloaded:
            if each.began < downloaded[each.study]:
                listings[each.id] = SubmissionStatus.UNLISTED
        elif others == "keep" or (not each.prolific and each.worker.casefold() in allowed):
            listings[each.id] = SubmissionStatus.VOUCHED
        elif others == "drop" and not each.listing:
            listings[each.id] = SubmissionStatus.UNLISTED
        elif not each.listing:
            undecided.append(each.worker)
    if undecided:
        raise InputError(
            f"{len(undecided)} submissions came from no Prolific study that you gave an export of: "
            f"{', '.join(undecided[:20])}. Give their export too. Or add --others keep if you "
            "invited them yourself, or --others drop if their ids are made up."
        )
    return listings


def _listing(submission: Submission, export: SubmissionExport) -> SubmissionStatus | None:
    """A link without a SESSION_ID is matched by its participant alone."""
    sessions = export.listings.get(submission.worker.casefold(), {})
    if submission.session:
        return sessions.get(submission.session.casefold())
    return min(sessions.values(), key=lambda listing: listing in VOID, default=None)
