"""The record of which paths each worker was given, and what they answered. It has no rules."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

import pandas as pd

from ibc_build.server.database import new_assignment_id, scalar
from ibc_build.server.submissions import Submission

type AssignmentKind = Literal["quiz", "gold", "task"]
type GoldAnswers = tuple[tuple[int, str, int, str], ...]
"""For each answer: the attempt at the quiz, the path, the step and the answer."""


class Assignment(NamedTuple):
    task: str
    answers: list[str]


class Assignments:
    def __init__(self, database: sqlite3.Connection):
        self._database = database

    def add(self, submission: Submission, task: str, kind: AssignmentKind) -> int:
        """Give a path to the submission's worker, and return the assignment's id."""
        id = new_assignment_id(self._database)
        self._database.execute(
            """INSERT INTO assignments (id, submission, worker, task, kind, attempt)
            SELECT ?, ?, id, ?, ?, attempt FROM workers WHERE id = ?""",
            [id, submission.id, task, kind, submission.worker],
        )
        return id

    def add_answer(
        self, submission: Submission, step: int, answer: str, now: float, seconds: float, book: int
    ) -> None:
        """Record an answer to the submission's assignment, given under the codebook `book`."""
        self._database.execute(
            """INSERT INTO answers (assignment, step, answer, time, seconds, codebook)
            VALUES (?, ?, ?, ?, ?, ?)""",
            [submission.assignment, step, answer, now, seconds, book],
        )

    def finish(self, submission: Submission) -> None:
        finish = "UPDATE assignments SET finished = 1 WHERE id = ?"
        self._database.execute(finish, [submission.assignment])

    def current(self, submission: Submission) -> Assignment:
        rows = self._database.execute(
            """SELECT task, answer FROM assignments LEFT JOIN answers ON assignment = id
            WHERE id = ? ORDER BY step""",
            [submission.assignment],
        ).fetchall()
        return Assignment(rows[0][0], [answer for _, answer in rows if answer])

    def answers_to(self, ids: Collection[int]) -> Mapping[int, list[str]]:
        """The answers to each of these finished assignments."""
        rows = self._database.execute(
            """SELECT given.value, (
                SELECT group_concat(answer)
                FROM (SELECT answer FROM answers WHERE assignment = given.value ORDER BY step)
            ) FROM json_each(?) given""",
            [json.dumps(list(ids))],
        )
        return {id: answers.split(",") for id, answers in rows}

    def kinds(self, submission: Submission) -> Sequence[str]:
        """The kind, gold or task, of each assignment since the quiz, in order."""
        rows = self._database.execute(
            """SELECT kind FROM assignments
            WHERE worker = ? AND submission = ? AND kind != 'quiz' ORDER BY id""",
            [submission.worker, submission.id],
        )
        return [kind for (kind,) in rows]

    def asked(self, worker: str) -> int:
        """How many questions their latest attempt at the quiz has had."""
        query = """SELECT count(*) FROM assignments a JOIN workers w
            ON w.id = a.worker AND w.attempt = a.attempt WHERE a.worker = ? AND kind = 'quiz'"""
        return int(scalar(self._database, query, worker))

    def seen_by(self, worker: str) -> Collection[str]:
        rows = self._database.execute("SELECT task FROM assignments WHERE worker = ?", [worker])
        return {task for (task,) in rows}

    def gold_answers(self, worker: str) -> GoldAnswers:
        """In the order in which they were given."""
        rows = self._database.execute(
            """SELECT attempt, task, step, answer FROM assignments JOIN answers ON assignment = id
            WHERE worker = ? AND kind != 'task' ORDER BY id""",
            [worker],
        )
        return tuple(rows)

    def table(self) -> pd.DataFrame:
        """Every answer in order, as `assess` takes them."""
        from ibc_build.server.records import read_answers  # Slow to import, and seldom needed

        return read_answers(self._database)
