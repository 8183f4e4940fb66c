"""A stand-in for a CrowdFlower job, and the full report that it would give."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import count, islice
from random import Random
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation.worker_scores import WorkerStatus, gold_by_task, gold_status
from ibc_build.platforms.crowdflower.job import upload
from ibc_build.platforms.crowdflower.report import SIMULATED_CHANNEL
from ibc_build.simulation import crowd
from ibc_build.study.scheme import is_right
from ibc_build.study.settings import Settings
from ibc_build.tasks.table import context_by_task, phrases_by_task
from ibc_build.tasks.units import units_with_gold

MOST_PAGES = 30
_START = datetime(2014, 1, 6, 9)


class SimulatedJudgment(NamedTuple):
    task: str
    answers: list[str]
    missed: bool | None
    """Whether the gold answer was missed. None unless the task is gold."""


class WorkerRun(NamedTuple):
    pages: list[list[SimulatedJudgment]]
    marks: list[bool]
    trusted: bool


class CrowdFlowerRun:
    """A job that runs until each task has its judgments from trusted workers."""

    def __init__(self, tasks: pd.DataFrame, key: pd.DataFrame, settings: Settings, rng: Random):
        self._settings, self._rng, self._gold = settings, rng, gold_by_task(key)
        ordinary = tasks.loc[~tasks["gold"], "id"]
        units = units_with_gold(ordinary, phrases_by_task(tasks), key, context_by_task(tasks))
        self._upload = upload(units)
        uploaded = tasks[tasks["id"].isin(self._upload["task_id"])].sort_values("id")
        self.truth = crowd.plant_truth(uploaded, key, settings.scheme, rng)
        self._wanted = Counter(dict.fromkeys(sorted(ordinary), settings.vote.judgments))
        self._runs: list[WorkerRun] = []

    def is_open(self) -> bool:
        return bool(self._wanted)

    def employ(self, worker: crowd.SimulatedWorker) -> bool:
        """Give the quiz, then pages with one gold row each, until the worker's accuracy dips."""
        rng, rules = self._rng, self._settings.workers
        per_page = self._settings.rows_per_page - 1
        size = min(len(self._wanted), rng.randint(1, MOST_PAGES) * per_page)
        tasks = rng.sample(list(self._wanted), size)
        gold = rng.sample(sorted(self._gold), len(self._gold))
        quiz, hidden = gold[: rules.quiz_size], iter(gold[rules.quiz_size :])
        work = ([*tasks[n : n + per_page], *islice(hidden, 1)] for n in range(0, size, per_page))
        pages, marks = [], []
        for rows in quiz, *work:
            page = [self._judge(worker, task, rows is quiz) for task in rng.sample(rows, len(rows))]
            pages.append(page)
            marks += [not each.missed for each in page if each.missed is not None]
            if not (trusted := gold_status(marks, rules) == WorkerStatus.TRUSTED):
                break
        else:
            self._wanted -= Counter(tasks)
        self._runs.append(WorkerRun(pages, marks, trusted))
        return trusted

    def _judge(self, worker: crowd.SimulatedWorker, task: str, in_quiz: bool) -> SimulatedJudgment:
        scheme, gold = self._settings.scheme, self._gold.get(task)
        answers = [worker.answer(label, in_quiz, scheme, self._rng) for label in self.truth[task]]
        missed = not is_right(answers[gold.step - 1], gold.answer) if gold else None
        return SimulatedJudgment(task, answers, missed)

    def report(self) -> pd.DataFrame:
        """The full report, laid out as CrowdFlower lays it out."""
        units = self._upload.rename(columns={"_golden": "orig__golden"}).assign(simulated="true")
        units.insert(0, "_unit_id", range(400_000_001, 400_000_001 + len(units)))
        country = next(iter(self._settings.workers.countries), "")
        judgments = pd.DataFrame(_rows(self._runs, country, self._settings.pay.seconds_per_answer))
        columns = ["_unit_id", *judgments.columns.drop("task_id"), *units.columns[1:]]
        return judgments.merge(units, on="task_id")[columns].sort_values(["_unit_id", "_id"])


def _rows(runs: Sequence[WorkerRun], country: str, seconds: float) -> Iterator[dict[str, object]]:
    ids = count(1_000_000_001)
    for number, (pages, marks, trusted) in enumerate(runs):
        clock = _START + timedelta(minutes=3 * number)
        for page in pages:
            started = clock
            clock += timedelta(seconds=seconds * sum(len(row.answers) for row in page))
            for row in page:
                yield {
                    "task_id": row.task,
                    "_created_at": _stamp(clock),
                    "_golden": str(row.missed is not None).lower(),
                    "_id": next(ids),
                    "_missed": "true" if row.missed else "",
                    "_started_at": _stamp(started),
                    "_tainted": str(not trusted).lower(),
                    "_channel": SIMULATED_CHANNEL,
                    "_trust": round(sum(marks) / len(marks), 4) if marks else 1,
                    "_worker_id": str(10_000_001 + number),
                    "_country": country,
                    "_region": "",
                    "_city": "Simulated",
                    "_ip": f"192.0.2.{number % 254 + 1}",  # reserved for examples
                } | {f"answer_{step}": answer for step, answer in enumerate(row.answers, 1)}


def _stamp(time: datetime) -> str:
    return f"{time.month}/{time.day}/{time.year} {time:%H:%M:%S}"
