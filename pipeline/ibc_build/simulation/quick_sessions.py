"""The server's sessions, without the work that only real workers need.

Simulated workers come one at a time, and nothing is ever rolled back or restarted. So answers can
stay in Python's memory, and what is settled need not be counted again. No rule is changed: a test
checks that plain `Sessions` give the very same answers and costs.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ibc_build.aggregation.categories import categorical
from ibc_build.aggregation.judgments import Kind, Source
from ibc_build.server import pay
from ibc_build.server.assignments import Assignment, AssignmentKind, Assignments, GoldAnswers
from ibc_build.server.database import scalar
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import ENDS, Submission, submissions
from ibc_build.util.arrays import ranges


class RememberedAssignments(Assignments):
    """The database has only who was given what, which is all that the queue asks of it."""

    def __init__(self, database: sqlite3.Connection):
        super().__init__(database)
        self._current: dict[int, Assignment] = {}
        self._answers: dict[int, list[str]] = {}
        self._kinds = defaultdict[int, list[str]](list)
        self._seen = defaultdict[str, set[str]](set)
        self._gold = defaultdict[str, GoldAnswers](tuple)
        self._gold_attempts: dict[int | None, int] = {}

    def add(self, submission: Submission, task: str, kind: AssignmentKind) -> int:
        id = super().add(submission, task, kind)
        self._current[submission.id] = Assignment(task, self._answers.setdefault(id, []))
        self._seen[submission.worker].add(task)
        if kind != "quiz":
            self._kinds[submission.id].append(kind)
        if kind != "task":
            attempt = "SELECT attempt FROM assignments WHERE id = ?"
            self._gold_attempts[id] = scalar(self._database, attempt, id)
        return id

    def add_answer(
        self, submission: Submission, step: int, answer: str, now: float, seconds: float, book: int
    ) -> None:
        task, answers = self._current[submission.id]
        answers.append(answer)
        if attempt := self._gold_attempts.get(submission.assignment):
            self._gold[submission.worker] += ((attempt, task, step, answer),)

    def current(self, submission: Submission) -> Assignment:
        return self._current[submission.id]

    def answers_to(self, ids: Collection[int]) -> Mapping[int, list[str]]:
        return self._answers

    def kinds(self, submission: Submission) -> Sequence[str]:
        return self._kinds[submission.id]

    def seen_by(self, worker: str) -> Collection[str]:
        return self._seen[worker]

    def gold_answers(self, worker: str) -> GoldAnswers:
        return self._gold[worker]

    def table(self) -> pd.DataFrame:
        """Every answer in order, with the columns of `JUDGMENTS` that voting reads."""
        query = "SELECT id AS judgment, task, worker, attempt FROM assignments ORDER BY id"
        judgments = pd.read_sql(query, self._database, dtype={"task": "str", "worker": "str"})
        judgments = judgments.assign(source=str(Source.SERVER), kind=str(Kind.HUMAN), flagged=False)
        judgments = judgments.assign(expected="", country="", listing="", seconds=np.nan)
        steps = np.array(list(map(len, self._answers.values())), int)
        rows = categorical(judgments.astype({"attempt": int})).loc[judgments.index.repeat(steps)]
        answers = pd.array(list(chain.from_iterable(self._answers.values())), "str")
        step = ranges(np.ones_like(steps), steps)
        return categorical(rows.reset_index(drop=True).assign(step=step, answer=answers))


class QuickSessions(Sessions):
    _settled, _last_settled = pay.Totals(), 0
    _at_work: Submission | None = None

    def latest(self, worker: str) -> Submission:
        return self._at_work or super().latest(worker)

    def update(self, submission: Submission, **values: Any) -> None:
        """A submission is stored once it has ended."""
        self._at_work = self.latest(submission.worker)._replace(**values)
        if self._at_work.stage in ENDS:
            _, *columns = self._at_work._asdict().items()  # All but the id
            super().update(submission, **dict(columns))
            self._at_work = None

    def recount(self, task: str) -> None:
        """Nobody else is at work, and a worker's tasks are all counted again when they leave."""

    def ledger(self, returning: Submission | None = None) -> pay.Ledger:
        latest = submissions(self.database, "id > ?", self._last_settled)
        if latest and all(each.stage in ENDS for each in latest):
            self._settled = self._settled.plus(latest, self.rules)
            self._last_settled, latest = latest[-1].id, []
        return pay.Ledger.of(latest, self.job.settings, *self._steps, self._settled)
