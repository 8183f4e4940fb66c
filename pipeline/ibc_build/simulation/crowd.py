"""Made-up workers on a made-up platform. They test the plumbing, and say nothing about accuracy."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from random import Random
from typing import NamedTuple

from ibc_build.aggregation.worker_scores import WorkerStatus, gold_status
from ibc_build.study.scheme import NEUTRAL, UNSURE, Scheme
from ibc_build.study.settings import Settings

CROWD = {"careful": 0.55, "careless": 0.2, "spammer": 0.15, "one-sided": 0.1}
CAREFUL, CARELESS = 0.92, 0.65
TRY_IN_QUIZ = 0.3
MOST_PAGES = 30


class PlantedTask(NamedTuple):
    """A task as the simulation knows it."""

    id: str
    truth: Sequence[str]
    gold_step: int | None = None


class SimulatedJudgment(NamedTuple):
    task: str
    answers: list[str]
    missed: bool | None
    """None unless the task is gold."""


@dataclass(frozen=True)
class Worker:
    kind: str
    favourite: str
    tries_in_quiz: bool
    accuracy: float = CAREFUL
    """When they take care."""

    def answer(self, truth: str, in_quiz: bool, scheme: Scheme, rng: Random) -> str:
        kind = "careful" if in_quiz and self.tries_in_quiz else self.kind
        if kind == "spammer":
            return rng.choice(scheme.answers)
        if kind == "one-sided":
            return self.favourite if truth != NEUTRAL or rng.random() < 0.3 else NEUTRAL
        if rng.random() < (self.accuracy if kind == "careful" else CARELESS):
            return truth
        return rng.choice([answer for answer in scheme.answers if answer != truth])


class WorkerRun(NamedTuple):
    """All that one worker did."""

    worker: Worker
    pages: list[list[SimulatedJudgment]]
    trusted: bool


def plant(steps: int, side: str, scheme: Scheme, rng: Random) -> list[str]:
    """True labels for a path: mostly its author's side, neutral deep down, at times a switch."""
    other = scheme.sides[side == scheme.sides[0]]
    [root] = rng.choices([side, other, NEUTRAL, UNSURE], [0.78, 0.06, 0.14, 0.02])
    labels = [root]
    while len(labels) < steps:
        above = labels[-1]
        opposite = scheme.sides[above == scheme.sides[0]]
        below = rng.choices([above, NEUTRAL, opposite], [0.7, 0.25, 0.05])
        labels += [NEUTRAL] if above == NEUTRAL else below
    return labels[::-1]


def run_job(
    paths: Sequence[PlantedTask], settings: Settings, crowd: Mapping[str, float], rng: Random
) -> Iterator[WorkerRun]:
    """Send in workers until each task has its trusted judgments, or so many fail that none will."""
    gold = [path for path in paths if path.gold_step]
    tasks = {path.id: path for path in paths if not path.gold_step}
    wanted = Counter(dict.fromkeys(tasks, settings.vote.judgments))
    failures_in_a_row = 0
    while wanted and failures_in_a_row < 200:
        [kind] = rng.choices(list(crowd), list(crowd.values()))
        worker = Worker(kind, rng.choice(settings.scheme.sides), rng.random() < TRY_IN_QUIZ)
        size = min(len(wanted), rng.randint(1, MOST_PAGES) * (settings.pay.rows_per_page - 1))
        offered = [tasks[task] for task in rng.sample(list(wanted), size)]
        shift = _work(worker, offered, rng.sample(gold, len(gold)), settings, rng)
        done = Counter(each.task for page in shift.pages for each in page if each.task in tasks)
        if shift.trusted:
            wanted -= done
        failures_in_a_row = 0 if shift.trusted and done else failures_in_a_row + 1
        yield shift


def _work(
    worker: Worker,
    tasks: Sequence[PlantedTask],
    gold: Sequence[PlantedTask],
    settings: Settings,
    rng: Random,
) -> WorkerRun:
    """The quiz, then pages with one gold row each, until the platform sees the accuracy dip."""
    rules, queue = settings.workers, iter(tasks)
    pages: list[list[SimulatedJudgment]] = []
    marks: list[bool] = []
    for seen in count(rules.quiz_size):
        in_quiz = not pages
        rows = list(gold[:seen] if in_quiz else islice(queue, settings.pay.rows_per_page - 1))
        if not in_quiz:
            if not rows:
                break
            rows += gold[seen - 1 : seen]
        page = []
        for path in rng.sample(rows, len(rows)):
            answers = [worker.answer(truth, in_quiz, settings.scheme, rng) for truth in path.truth]
            step = path.gold_step
            missed = answers[step - 1] != path.truth[step - 1] if step else None
            page.append(SimulatedJudgment(path.id, answers, missed))
        pages.append(page)
        marks += [not each.missed for each in page if each.missed is not None]
        if gold_status(marks, rules) != WorkerStatus.TRUSTED:
            return WorkerRun(worker, pages, trusted=False)
    return WorkerRun(worker, pages, trusted=True)
