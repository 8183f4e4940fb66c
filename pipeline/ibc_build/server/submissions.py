"""A submission is one worker's way from consent to a completion code."""

import re
import sqlite3
from enum import StrEnum
from typing import NamedTuple


class Stage(StrEnum):
    """Where a submission stands. Each but the last has a page in templates/pages."""

    INSTRUCTIONS = "instructions"
    QUIZ = "quiz"
    FEEDBACK = "feedback"
    RETRY = "retry"
    PASSED = "passed"
    TASK = "task"
    POLITICS = "politics"
    FINISHED = "finished"
    SCREENED_OUT = "screened_out"
    SUPERSEDED = "superseded"
    """Prolific sent the worker again before they had finished, and they went on in a new one."""


ENDS = (Stage.FINISHED, Stage.SCREENED_OUT, Stage.SUPERSEDED)


class Notice(StrEnum):
    """Something unexpected that a page explains. Each is a key of the catalogue."""

    TAKEN_BACK = "taken_back"
    RAN_OUT = "ran_out"
    STOPPED = "stopped"
    REPEATED = "repeated"
    TOO_SOON = "too_soon"
    CONSENT_CHANGED = "consent_changed"


class Submission(NamedTuple):
    """A row of the `submissions` table. database.py describes its columns."""

    id: int
    worker: str
    prolific: bool
    study: str
    session: str
    consent: str
    stage: Stage
    began: float
    seen: float
    seconds: float
    hourly_rate: float
    reward: float
    screen_out_reward: float
    turn: int
    assignment: int | None
    away: bool
    listing: str
    notice: str = ""

    @property
    def via_prolific(self) -> bool:
        """Whether they came by Prolific's link, or typed an id of the form that Prolific gives."""
        return bool(self.prolific or re.fullmatch("[0-9a-fA-F]{24}", self.worker or ""))

    @property
    def is_active(self) -> bool:
        return self.stage not in ENDS and not self.away


def submissions(
    database: sqlite3.Connection, where: str = "1", *values: object
) -> list[Submission]:
    """The submissions that meet an SQL condition, the oldest first."""
    columns = ", ".join(Submission._fields)
    rows = database.execute(f"SELECT {columns} FROM submissions WHERE {where} ORDER BY id", values)
    return list(map(Submission._make, rows))
