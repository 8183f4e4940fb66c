"""Simulated workers at the real desk, on a made-up clock: what a budget would buy."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random

from ibc_build.server import admission, records
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import Stage
from ibc_build.simulation import crowd

_MOST_FAILURES_IN_A_ROW = 200
_SECONDS_TO_READ = {admission.EntryPage.CONSENT: 30, Stage.INSTRUCTIONS: 60, Stage.RETRY: 30}


@dataclass(frozen=True)
class Quality:
    accuracy: float = 0.85
    spammers: float = 0.1
    seconds: float = 4
    """For an answer."""


def rehearse(
    database: sqlite3.Connection,
    job: Job,
    truth: Mapping[str, Sequence[str]],
    quality: Quality,
    rng: Random,
) -> Iterator[Sessions]:
    """Send in one worker after another until the study is full. Yields the desk after each."""
    scheme, sessions = job.settings.scheme, Sessions(database, job, rng)
    now, failures, refit_at = 0.0, 0, 4.0
    for number in count(1):
        yield sessions
        if job.learns and number >= refit_at:
            sessions = Sessions(database, job.knowing(records.read_answers(database)), rng)
            refit_at = 1.5 * number
        kind = "spammer" if rng.random() < quality.spammers else "careful"
        worker = crowd.Worker(kind, "", rng.random() < crowd.TRY_IN_QUIZ, quality.accuracy)
        visitor, now = admission.Visitor(f"w{number}", "device", prolific=True), now + 3600
        while (place := admission.current_page(sessions, visitor, now)).turn:
            form = {}
            if place.submission and place.page in (Stage.QUIZ, Stage.TASK):
                task, answers = sessions.assignment(place.submission)
                form["answer"] = worker.answer(
                    truth[task][len(answers)], place.page == Stage.QUIZ, scheme, rng
                )
            shown, now = now, now + _SECONDS_TO_READ.get(place.page, quality.seconds)
            admission.reply(sessions, visitor, place.turn, form, shown, now)
        failures = 0 if sessions.trusts(visitor.worker) else failures + 1
        if isinstance(place.page, admission.EntryPage) or failures > _MOST_FAILURES_IN_A_ROW:
            return
