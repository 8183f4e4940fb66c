"""Admission: who may start a submission, and which page each visitor sees next."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ibc_build.aggregation.judgments import SubmissionStatus, worker_hash
from ibc_build.server import pay
from ibc_build.server.database import scalar, update
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import ENDS, Stage, Submission, submissions


class Visitor(NamedTuple):
    worker: str
    device: str
    """From their signed cookie. All the rest is from the URL, which anyone can write."""
    prolific: bool = False
    study: str = ""
    session: str = ""


class EntryPage(StrEnum):
    """The pages that a visitor gets when they have no submission to go on with."""

    CONSENT = "consent"
    REJOIN = "rejoin"
    FULL = "full"
    BUSY = "busy"
    PAUSED = "paused"
    NO_ROOM = "no_room"
    TAKEN_PART = "taken_part"
    NOT_INVITED = "not_invited"
    OTHER_DEVICE = "other_device"
    UNVERIFIED = "unverified"


@dataclass(frozen=True)
class CurrentPage:
    page: Stage | EntryPage
    turn: str = ""
    """Identifies the form on this page, if it has one. A reply to an older form is ignored."""
    submission: Submission | None = None


def current_page(sessions: Sessions, visitor: Visitor, now: float) -> CurrentPage:
    worker, job, database = visitor.worker, sessions.job, sessions.database
    if job.allowed is not None and worker.casefold() not in job.allowed:
        return CurrentPage(EntryPage.NOT_INVITED)
    theirs = submissions(database, "worker = (SELECT id FROM workers WHERE id = ?)", worker)
    if not theirs:
        withdrawn = worker_hash(worker) in job.withdrawn
        return CurrentPage(EntryPage.TAKEN_PART) if withdrawn else _admission(sessions, worker, now)
    device = scalar(database, "SELECT device FROM workers WHERE id = ?", worker)
    if not device:
        return CurrentPage(EntryPage.REJOIN, EntryPage.REJOIN)
    if device != visitor.device:
        return CurrentPage(EntryPage.OTHER_DEVICE)
    latest = theirs[-1]
    if latest.stage not in ENDS:
        if latest.listing == SubmissionStatus.UNLISTED:
            return CurrentPage(EntryPage.UNVERIFIED)
        # While they were idle, the money for the rest of their batch was free for others.
        if latest.away and (ledger := sessions.ledger(returning=latest)).promised > ledger.budget:
            return CurrentPage(EntryPage.NO_ROOM)
        return CurrentPage(latest.stage, f"{latest.id}.{latest.turn}", latest)
    if any(visitor.session in ("", each.session) for each in theirs):
        # Even from an old link, since its code could be entered for the latest submission.
        return CurrentPage(latest.stage, submission=latest)
    # This is a new submission, so on Prolific the old code would be paid again for no work.
    can_be_tested = sessions.qualification.hidden_question(latest.worker)
    if latest.stage == Stage.FINISHED and sessions.trusts(latest.worker) and can_be_tested:
        return _admission(sessions, latest.worker, now)
    return CurrentPage(EntryPage.TAKEN_PART)


def next_batch(sessions: Sessions, visitor: Visitor, ended: Submission, now: float) -> str | None:
    """A session id for one more batch, if they may take one and Prolific will not give them it."""
    if ended.prolific or ended.stage != Stage.FINISHED:
        return None
    count = "SELECT count(*) FROM submissions WHERE worker = ?"
    session = f"batch-{scalar(sessions.database, count, ended.worker) + 1}"
    page = current_page(sessions, visitor._replace(session=session), now).page
    return session if page == EntryPage.CONSENT else None


def _admission(sessions: Sessions, worker: str, now: float) -> CurrentPage:
    if is_paused(sessions):
        return CurrentPage(EntryPage.PAUSED)
    if not sessions.rules.new_workers_per_hour or sessions.queue.task_for(worker) is None:
        return CurrentPage(EntryPage.FULL)
    recent = "SELECT count(*) FROM submissions WHERE began > ?"
    if scalar(sessions.database, recent, now - 3600) >= sessions.rules.new_workers_per_hour:
        return CurrentPage(EntryPage.BUSY)
    ledger = sessions.ledger()
    if ledger.spent + ledger.batch_cost > ledger.budget:
        return CurrentPage(EntryPage.FULL)
    # A worker who found no task left after the quiz would still get the whole reward.
    if not ledger.can_admit or (sessions.rules.reward and not sessions.has_work_to_spare()):
        return CurrentPage(EntryPage.BUSY)
    return CurrentPage(EntryPage.CONSENT, sessions.job.consent_version)


def reply(
    sessions: Sessions, visitor: Visitor, turn: str, form: dict[str, str], shown: float, now: float
) -> bool:
    """Handle a form whose page was `shown` at that time. False if the form is out of date."""
    current, database = current_page(sessions, visitor, now), sessions.database
    if not current.turn or current.turn != turn:
        return False
    if submission := current.submission:
        is_known = "SELECT 1 FROM submissions WHERE worker = ? AND session = ?"
        if visitor.session and not scalar(database, is_known, submission.worker, visitor.session):
            submission = _supersede(sessions, submission, visitor, now)
        sessions.accept(submission, form, now)
        return True
    database.execute(
        """INSERT INTO workers (id, device) VALUES (?, ?)
        ON CONFLICT (id) DO UPDATE SET device = excluded.device""",
        [
            (sessions.job.allowed or {}).get(visitor.worker.casefold(), visitor.worker),
            visitor.device,
        ],
    )
    worker = scalar(database, "SELECT id FROM workers WHERE id = ?", visitor.worker)
    if current.page == EntryPage.CONSENT:
        version, text = sessions.job.consent_version, sessions.rules.consent
        database.execute("INSERT OR IGNORE INTO consents VALUES (?, ?)", [version, text])
        reading = min(max(now - shown, 0), pay.MOST_SECONDS_TO_READ)
        start = {"worker": worker, "consent": version, "stage": Stage.INSTRUCTIONS}
        _begin(sessions, visitor, **start, began=now, seen=now, seconds=reading)
    return True


def _supersede(sessions: Sessions, old: Submission, visitor: Visitor, now: float) -> Submission:
    """Move a worker's progress and time to a new submission, which is the one that Prolific will
    pay. This happens when the old one has timed out there."""
    names = "worker", "consent", "stage", "seen", "seconds", "turn", "assignment", "away", "notice"
    new = _begin(sessions, visitor, **{name: getattr(old, name) for name in names}, began=now)
    emptied = {"assignment": None, "seconds": 0, "turn": 0}
    update(sessions.database, "submissions", old.id, stage=Stage.SUPERSEDED, **emptied)
    sessions.database.execute(
        "UPDATE assignments SET submission = ? WHERE worker = ? AND submission = ?",
        [new.id, old.worker, old.id],
    )
    sessions.queue.review(new.worker, trusted=True)
    return new


def _begin(sessions: Sessions, visitor: Visitor, **values: object) -> Submission:
    values |= {"prolific": visitor.prolific, "study": visitor.study, "session": visitor.session}
    values |= sessions.rules.model_dump(include={"hourly_rate", "reward", "screen_out_reward"})
    insert = f"INSERT INTO submissions ({', '.join(values)}) VALUES (:{', :'.join(values)})"
    added = sessions.database.execute(insert, values)
    return submissions(sessions.database, "id = ?", added.lastrowid)[0]


def is_paused(sessions: Sessions) -> bool:
    return bool(scalar(sessions.database, "SELECT 1 FROM pauses"))


def set_paused(sessions: Sessions, paused: bool, now: float) -> None:
    """Turn newcomers away, or let them in again. Those at work go on either way."""
    sessions.database.execute("DELETE FROM pauses")
    if paused:
        sessions.database.execute("INSERT INTO pauses VALUES (?)", [now])


def release(sessions: Sessions, worker: str) -> None:
    """Let the next device that opens the worker's link continue their work."""
    update(sessions.database, "workers", worker, device=None)
