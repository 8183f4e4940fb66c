"""The server's gold: which paths make the quiz, and how each worker is doing."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from random import Random

from ibc_build.aggregation.worker_scores import WorkerStatus, clearly_failing, gold_status
from ibc_build.server.job import GoldAnswer, Job
from ibc_build.study.settings import WorkerSettings
from ibc_build.util.errors import InputError

ATTEMPTS = 2


def check_gold(exported: int, rules: WorkerSettings, source: Path) -> None:
    if rules.quiz_size and exported <= (quiz := ATTEMPTS * rules.quiz_size):
        raise InputError(
            f"two attempts at the quiz take {quiz} gold paths, and more are needed to hide among "
            f"the tasks, but {exported} are exported. Add some and run export-tasks, or lower "
            "workers.quiz_size and quiz_pass.",
            source,
        )


def quiz_order(gold: Mapping[str, GoldAnswer], explained: Collection[str]) -> list[str]:
    """The gold paths with their answers taking turns, those already `explained` in a quiz first."""
    seen: Counter[str] = Counter()
    rank = {}
    for task in sorted(gold, key=lambda task: (task not in explained, task)):
        seen[gold[task].answer] += 1
        rank[task] = task not in explained, seen[gold[task].answer], task
    return sorted(gold, key=rank.__getitem__)


class Qualification:
    """The quiz explains its answers, so everyone's quiz is the same few paths, and those are never
    hidden among tasks. However many ids someone makes up, they learn none of the hidden answers."""

    def __init__(self, database: sqlite3.Connection, job: Job, rng: Random):
        self._rng = rng
        self._database, self._gold, self._rules = database, job.gold, job.settings.workers
        asked = database.execute("SELECT DISTINCT task FROM assignments WHERE kind = 'quiz'")
        explained = {task for (task,) in asked} & job.gold.keys()
        order = quiz_order(job.gold, explained)
        size = max(ATTEMPTS * self._rules.quiz_size, len(explained))
        self._quiz, self._hidden = order[:size], order[size:]

    def quiz_question(self, worker: str, still_to_ask: int) -> str | None:
        unseen = self._unseen(worker, self._quiz)[: max(still_to_ask, 1)]
        return self._rng.choice(unseen) if unseen else None

    def hidden_question(self, worker: str) -> str | None:
        unseen = self._unseen(worker, self._hidden)
        return self._rng.choice(unseen) if unseen else None

    def status(self, worker: str) -> WorkerStatus:
        marks, retired = self._marks(worker)
        return gold_status(marks, self._rules, retired)

    def must_stop(self, worker: str) -> bool:
        marks, retired = self._marks(worker)
        failed = gold_status(marks, self._rules, retired) == WorkerStatus.FAILED_QUIZ
        return failed or clearly_failing(marks, self._rules)

    def _unseen(self, worker: str, tasks: list[str]) -> list[str]:
        rows = self._database.execute("SELECT task FROM assignments WHERE worker = ?", [worker])
        seen = {task for (task,) in rows}
        return [task for task in tasks if task not in seen]

    def _marks(self, worker: str) -> tuple[list[bool], int]:
        """Their marks since their latest attempt began, and how many of its paths are retired."""
        rows = self._database.execute(
            """SELECT attempt, task, step, answer FROM assignments JOIN answers ON assignment = id
            WHERE worker = ? AND kind != 'task' ORDER BY id""",
            [worker],
        ).fetchall()
        answers = [rest for attempt, *rest in rows if attempt == rows[-1][0]]
        marks = [
            answer == known.answer
            for task, step, answer in answers
            if (known := self._gold.get(task)) and step == known.step
        ]
        return marks, len({task for task, _, _ in answers} - self._gold.keys())
