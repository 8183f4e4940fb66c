"""The server's gold: which paths make the quiz, and how each worker is doing."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from ibc_build.aggregation.worker_scores import GoldAnswer, GoldMarks, WorkerStatus, clearly_failing
from ibc_build.server.assignments import Assignments, GoldAnswers
from ibc_build.server.job import Job
from ibc_build.study.settings import QUIZ_ATTEMPTS, WorkerSettings
from ibc_build.util.errors import InputError


def check_gold(exported: int, rules: WorkerSettings, source: Path) -> None:
    if exported < rules.fewest_gold_paths:
        quiz = QUIZ_ATTEMPTS * rules.quiz_size
        raise InputError(
            f"two attempts at the quiz take {quiz} gold paths, and more are needed to hide among "
            f"the tasks, but there would be {exported}. Add some and run export-tasks, or lower "
            "workers.quiz_size and quiz_pass.",
            source,
        )


def quiz_order(
    gold: Mapping[str, GoldAnswer], explained: Collection[str], also_tasks: Collection[str]
) -> list[str]:
    """Order the gold so that its answers alternate, with the paths already `explained` first.

    Paths that are `also_tasks` go last, since nobody who met them in the quiz could judge the task.
    """
    seen: Counter[str] = Counter()
    rank = {}
    for task in sorted(gold, key=lambda task: (task not in explained, task)):
        seen[gold[task].answer] += 1
        rank[task] = task not in explained, task in also_tasks, seen[gold[task].answer], task
    return sorted(gold, key=rank.__getitem__)


class Standing(NamedTuple):
    """How a worker is doing on the gold."""

    status: WorkerStatus
    score: int
    """How many they have right since their latest attempt at the quiz began."""
    is_in_doubt: bool
    """Whether they lack a pass only because questions of their quiz were retired since."""
    must_stop: bool


class Qualification:
    """Chooses each worker's gold questions, and scores their answers.

    The quiz explains its answers, so it always uses the same few paths, and those are never hidden
    among tasks. Someone who retakes it under new ids therefore learns none of the hidden answers.
    """

    def __init__(
        self, database: sqlite3.Connection, job: Job, assignments: Assignments, rng: Random
    ):
        self._rng, self._assignments = rng, assignments
        self._gold, self._rules = job.gold, job.settings.workers
        # It is wanted before each task, and changes only with a new answer to gold.
        self._standing_by = lru_cache(maxsize=1024)(self._assess)
        asked = database.execute("SELECT DISTINCT task FROM assignments WHERE kind = 'quiz'")
        explained = {task for (task,) in asked} & job.gold.keys()
        self._task_of = {gold: task for task, paths in job.twins.items() for gold in paths}
        self._elsewhere = job.elsewhere
        order = quiz_order(job.gold, explained, self._task_of)
        size = max(QUIZ_ATTEMPTS * self._rules.quiz_size, len(explained))
        self._quiz, self._hidden = order[:size], order[size:]

    def quiz_question(self, worker: str, still_to_ask: int) -> str | None:
        unseen = self._unseen(worker, self._quiz)[: max(still_to_ask, 1)]
        return self._rng.choice(unseen) if unseen else None

    def hidden_question(self, worker: str) -> str | None:
        unseen = self._unseen(worker, self._hidden)
        return self._rng.choice(unseen) if unseen else None

    def standing(self, worker: str) -> Standing:
        return self._standing_by(self._assignments.gold_answers(worker))

    def status(self, worker: str) -> WorkerStatus:
        return self.standing(worker).status

    def _assess(self, given: GoldAnswers) -> Standing:
        """Only their latest attempt at the quiz counts, and the gold since."""
        marks = GoldMarks.of([row[1:] for row in given if row[0] == given[-1][0]], self._gold)
        status, is_short = marks.status(self._rules), len(marks.first) < self._rules.quiz_size
        must_stop = status == WorkerStatus.FAILED_QUIZ or clearly_failing(marks.first, self._rules)
        is_in_doubt = is_short and status != WorkerStatus.TRUSTED
        return Standing(status, sum(marks.first), is_in_doubt, must_stop)

    def _unseen(self, worker: str, tasks: list[str]) -> list[str]:
        seen = set(self._assignments.seen_by(worker))
        for gold, task in self._task_of.items():
            if task in seen or any(each.worker == worker for each in self._elsewhere.get(task, ())):
                seen.add(gold)
        return [task for task in tasks if task not in seen]
