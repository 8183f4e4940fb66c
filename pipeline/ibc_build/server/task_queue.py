"""The tasks that still need workers.

The queue is computed from the assignments and kept in temporary tables, so it rolls back with a
failed transaction, and a restart has nothing to repair.
"""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from ibc_build.aggregation.adaptive import is_test_task
from ibc_build.aggregation.judgments import VOID, Judgment
from ibc_build.server.assignments import Assignments
from ibc_build.server.database import scalar
from ibc_build.server.job import Job

_TABLES = (
    "DROP TABLE IF EXISTS temp.queue",
    "DROP TABLE IF EXISTS temp.distrusted",
    "DROP TABLE IF EXISTS temp.twins",
    "CREATE TEMP TABLE twins (task TEXT, gold TEXT, PRIMARY KEY (task, gold))",
    "CREATE TEMP TABLE distrusted (worker TEXT PRIMARY KEY)",
    "CREATE TEMP TABLE queue (task TEXT PRIMARY KEY, judged INT, held INT, needed INT, test INT)",
    # Tasks that are under way go first, so that a study which stops early has whole ones.
    # Before even those come the tasks that a model is tested on, for it saves nothing until then.
    "CREATE INDEX temp.waiting ON queue (test DESC, judged + held DESC, task) WHERE needed > held",
)


class QueueTotals(NamedTuple):
    tasks: int
    finished_tasks: int
    judgments: int
    judgments_needed: int


class TaskQueue:
    def __init__(
        self,
        database: sqlite3.Connection,
        job: Job,
        assignments: Assignments,
        distrusted: Collection[str],
    ):
        self._database, self._job, self._assignments = database, job, assignments
        for statement in _TABLES:
            database.execute(statement)
        database.executemany("INSERT INTO distrusted VALUES (?)", zip(distrusted))
        twins = ((task, gold) for task, paths in job.twins.items() for gold in paths)
        database.executemany("INSERT INTO twins VALUES (?, ?)", twins)
        self.recount(job.lengths)

    def task_for(self, worker: str) -> str | None:
        task: str | None = scalar(
            self._database,
            """SELECT task FROM queue WHERE needed > held
            AND NOT EXISTS (SELECT 1 FROM assignments WHERE worker = ? AND task = queue.task)
            AND NOT EXISTS (
                SELECT 1 FROM twins CROSS JOIN assignments a
                WHERE twins.task = queue.task AND a.worker = ? AND a.task = gold
            )
            ORDER BY test DESC, judged + held DESC, task LIMIT 1""",
            worker,
            worker,
        )
        return task

    def has_room(self, task: str) -> bool:
        return bool(scalar(self._database, "SELECT needed > held FROM queue WHERE task = ?", task))

    def totals(self) -> QueueTotals:
        totals = "SELECT count(*), sum(needed = 0), sum(judged), sum(needed) FROM queue"
        return QueueTotals(*self._database.execute(totals).fetchone())

    def review(self, worker: str, trusted: bool) -> None:
        """Count all of a worker's judgments, or put their tasks back."""
        self._database.execute("DELETE FROM distrusted WHERE worker = ?", [worker])
        if not trusted or worker in self._job.disagreeing:
            self._database.execute("INSERT INTO distrusted VALUES (?)", [worker])
        theirs = "SELECT task FROM assignments WHERE worker = ? AND kind = 'task'"
        self.recount([task for (task,) in self._database.execute(theirs, [worker])])

    def recount(self, tasks: Collection[str]) -> None:
        """Count again who is working on these tasks (`held`) and who finished them (`judged`)."""
        rows = self._database.execute(
            """SELECT a.id, task, a.worker, finished
            FROM assignments a JOIN submissions s ON s.id = submission
            WHERE task IN (SELECT value FROM json_each(?))
            AND (finished OR (a.id = s.assignment AND NOT away))
            AND a.worker NOT IN distrusted AND listing NOT IN (?, ?, ?)""",
            [json.dumps(list(tasks)), *VOID],
        ).fetchall()
        answers = self._assignments.answers_to([id for id, _, _, finished in rows if finished])
        judged, held = defaultdict[str, list[Judgment]](list), Counter[str]()
        for id, task, worker, finished in rows:
            if finished:
                judged[task].append(Judgment(worker, answers[id]))
            else:
                held[task] += 1
        everything = ((task, [*self._job.elsewhere.get(task, ()), *judged[task]]) for task in tasks)
        needed, rules = self._job.needed, self._job.settings.vote
        self._database.executemany(
            "REPLACE INTO queue VALUES (?, ?, ?, ?, ?)",
            [
                (task, len(all_), held[task], needed(all_, task), is_test_task(task, rules))
                for task, all_ in everything
            ],
        )
