"""The one cost model: the time that work takes, at the hourly rate, plus the platform's fee.

A worker's submission is

    consent and instructions ─ the quiz, with feedback ─ a batch of tasks, with gold among them

The quote of `export-tasks`, job.md, the server's ledger and the forecast all start from this.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ibc_build.study.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

SECONDS_TO_CONSENT = 30
SECONDS_TO_READ_INSTRUCTIONS = 60


class Steps(NamedTuple):
    """The mean number of answers in a task, and in a gold path."""

    task: float
    gold: float

    @classmethod
    def of(cls, tasks: pd.DataFrame) -> Steps:
        means = tasks["path"].map(len).groupby(tasks["gold"]).mean().to_dict()
        return cls(means.get(False, 0.0), means.get(True, 0.0))


class Work(NamedTuple):
    """What is paid for: judgments of tasks, judgments of hidden gold, and workers' quizzes."""

    judgments: float
    hidden_gold: float
    workers: int

    @classmethod
    def of_one_worker(cls, settings: Settings) -> Work:
        gold = settings.serve.batch / settings.serve.gold_every
        return cls(settings.serve.batch - gold, gold, 1)

    def pages(self, steps: Steps, settings: Settings) -> float:
        """A page for each answer, for the feedback on each quiz question, and for passing."""
        size = settings.workers.quiz_size
        quiz = size * (steps.gold + 1) + bool(size)
        return self.judgments * steps.task + self.hidden_gold * steps.gold + self.workers * quiz

    def seconds(self, steps: Steps, settings: Settings) -> float:
        reading = self.workers * (SECONDS_TO_CONSENT + SECONDS_TO_READ_INSTRUCTIONS)
        return reading + self.pages(steps, settings) * settings.pay.seconds_per_answer


@dataclass(frozen=True)
class Cost:
    """What tasks cost if every worker passes."""

    tasks: float
    gold: float
    """The quizzes and the hidden gold."""
    fee: float
    total: float
    per_task: float
    """The pay for one judgment of a task or a gold path, on a platform that pays by the piece."""


def wage(seconds: float, hourly_rate: float) -> float:
    """Rounded up to a cent.

    >>> wage(601, 12)
    2.01
    """
    return math.ceil(round(seconds * hourly_rate / 36, 6)) / 100


def cost(tasks: int, steps: Steps, settings: Settings) -> Cost:
    """The cost of the first round of judgments, with the pay spread evenly over all rows."""
    rows_per_page, each = settings.rows_per_page, settings.vote.first_round
    judgments = tasks * each
    workers = max(math.ceil(judgments / Work.of_one_worker(settings).judgments), each)
    work = Work(judgments, math.ceil(judgments / (rows_per_page - 1)), workers)
    gold_rows = work.hidden_gold + workers * settings.workers.quiz_size
    seconds_per_page = rows_per_page * work.seconds(steps, settings) / (judgments + gold_rows)
    by_time = wage(seconds_per_page, settings.serve.hourly_rate) / rows_per_page
    price = max(by_time, settings.pay.per_task)
    for_tasks, for_gold = round(judgments * price, 2), round(gold_rows * price, 2)
    fee = round((for_tasks + for_gold) * settings.job_fee, 2)
    return Cost(for_tasks, for_gold, fee, round(for_tasks + for_gold + fee, 2), round(price, 4))
