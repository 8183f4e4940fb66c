"""Checking the server's submissions against Prolific's own record of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ibc_build.aggregation.judgments import VOID
from ibc_build.aggregation.judgments import SubmissionStatus as Status
from ibc_build.platforms.prolific import Listing, SubmissionList
from ibc_build.server.submissions import Stage, Submission
from ibc_build.study.choices import Others
from ibc_build.util.errors import InputError

# A submission moves from left to right, so an older export never undoes what a newer one said.
_PROGRESS: dict[str, int] = {
    status: rank
    for rank, statuses in enumerate([
        [Status.UNCHECKED], [Status.UNKNOWN], [Status.UNLISTED, Status.VOUCHED], [Status.ACTIVE],
        [Status.TIMED_OUT], [Status.LISTED], [Status.RETURNED, Status.REJECTED],
        [Status.SCREENED_OUT], [Status.PARTIALLY_APPROVED], [Status.APPROVED],
    ])
    for status in statuses
}  # fmt: skip
_SENT_WITH_A_CODE = (Status.LISTED, Status.APPROVED, Status.SCREENED_OUT)
_WITH_A_CODE = (Stage.FINISHED, Stage.SCREENED_OUT)


@dataclass
class Reconciliation:
    """Each is by the id of the server's submission."""

    statuses: dict[int, Status] = field(default_factory=dict)
    matches: dict[int, Listing] = field(default_factory=dict)
    duplicates: dict[int, int] = field(default_factory=dict)
    """A worker typed their id, and later came by Prolific's link. Prolific has one submission for
    both, so the first one's time is paid with the second."""


def check(
    everyone: Sequence[Submission],
    lists: Sequence[SubmissionList],
    decisions: Mapping[str, Status],
    allowed: Collection[str],
    others: Others | None,
) -> Reconciliation:
    """What Prolific's lists, and then the researcher's `decisions` by id, say of each submission.

    `others` decides on those from another Prolific study or from outside Prolific, unless they
    have been decided on before.
    """
    latest = sorted((e for one in lists for e in one.listings), key=lambda e: _PROGRESS[e.status])
    found = _match(everyone, latest)
    is_live = any(one.file is None for one in lists)
    for each in everyone:
        if listing := found.matches.get(each.id):
            is_news = is_live and listing.status != Status.UNKNOWN
            if is_news or _PROGRESS[listing.status] >= _progress(each):
                found.statuses[each.id] = listing.status
    _decide(everyone, decisions, found.statuses)

    complete_until, undecided = _coverage(everyone, lists), []
    for each in everyone:
        if each.listing or each.id in found.statuses:
            continue
        if each.prolific and each.study in complete_until:
            if each.began < complete_until[each.study]:
                found.statuses[each.id] = Status.UNLISTED
        elif not lists:
            continue
        elif others == "keep" or (not each.via_prolific and each.worker.casefold() in allowed):
            found.statuses[each.id] = Status.VOUCHED
        elif others == "drop":
            found.statuses[each.id] = Status.UNLISTED
        else:
            undecided.append(each.worker)
    if undecided:
        raise InputError(
            f"{len(undecided)} submissions came from no Prolific study that was checked: "
            f"{', '.join(undecided[:20])}. Give their export too. Or add --keep ID if you invited "
            "someone yourself, or --drop ID if an id is made up. --others decides on them all."
        )
    return found


def _progress(submission: Submission) -> int:
    """One that was sent without our code may yet be reported as timed out."""
    is_doubtful = submission.listing == Status.LISTED and submission.stage not in _WITH_A_CODE
    return _PROGRESS[Status.TIMED_OUT if is_doubtful else submission.listing]


def _match(everyone: Sequence[Submission], listings: Iterable[Listing]) -> Reconciliation:
    """No listing is matched twice. One without a SESSION_ID is matched by its participant alone."""
    free: defaultdict[str, dict[str, Listing]] = defaultdict(dict)
    for listing in listings:
        free[listing.participant][listing.id] = listing
    found, matched = Reconciliation(), dict[str, int]()
    for each in sorted(everyone, key=lambda each: not each.session):
        theirs = free[each.worker.casefold()]
        best = max(theirs.values(), key=_likelihood, default=None)
        if match := theirs.pop(each.session.casefold() or (best.id if best else ""), None):
            found.matches[each.id] = match
            matched.setdefault(each.worker, each.id)
        elif not each.session and each.worker in matched and not each.listing:
            found.duplicates[each.id] = matched[each.worker]
            status = found.matches[matched[each.worker]].status
            found.statuses[each.id] = status if status in VOID else Status.TIMED_OUT
    return found


def _likelihood(listing: Listing) -> tuple[bool, int]:
    return listing.status not in VOID, _PROGRESS[listing.status]


def _decide(
    everyone: Sequence[Submission], decisions: Mapping[str, Status], statuses: dict[int, Status]
) -> None:
    for worker, decision in decisions.items():
        theirs = [each for each in everyone if each.worker.casefold() == worker]
        if not theirs:
            raise InputError(f"there is no worker {worker!r}. pay.csv has the ids.")
        open_to_decision = [
            each.id
            for each in theirs
            if _PROGRESS[statuses.get(each.id, each.listing)] <= _PROGRESS[decision]
        ]
        if not open_to_decision:
            raise InputError(f"Prolific lists {worker!r}, so approve or reject them there.")
        statuses |= dict.fromkeys(open_to_decision, decision)


def _coverage(everyone: Sequence[Submission], lists: Sequence[SubmissionList]) -> dict[str, float]:
    """For each Prolific study that the lists speak for, a time up to which they are complete.

    A file's date proves nothing, since copying changes it. Its content does: an export in which a
    worker has sent their code was made after that worker's last page here.
    """
    until: dict[str, float] = {}
    for one in lists:
        matches = _match(everyone, one.listings).matches
        found = [(each, matches[each.id].status) for each in everyone if each.id in matches]
        if one.file and not found:
            problem = "no submission here is one of this server's. Give this study's export."
            raise InputError(problem, one.file)
        times = [one.made_after]
        for each, status in found if one.file else ():
            if status in _SENT_WITH_A_CODE and each.stage in _WITH_A_CODE:
                times.append(each.seen)
            elif status in VOID and each.session:
                times.append(each.began)
        for study in {e.study for e, _ in found} if one.file else {e.study for e in everyone}:
            until[study] = max(until.get(study, 0), *times)
    return until
