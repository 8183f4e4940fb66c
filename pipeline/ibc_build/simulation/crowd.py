"""Simulated workers, the true labels that they answer from, and their arrival at a job."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Protocol

import pandas as pd

from ibc_build.aggregation.worker_scores import gold_by_task
from ibc_build.study.scheme import NEUTRAL, UNSURE, Scheme

MIXED_CROWD = {"careful": 0.55, "careless": 0.2, "spammer": 0.15, "one-sided": 0.1}
CAREFUL, CARELESS = 0.92, 0.65
TRY_IN_QUIZ = 0.3
MOST_FAILURES_IN_A_ROW = 200


@dataclass(frozen=True)
class SimulatedWorker:
    kind: str
    favourite: str
    """The side that a one-sided worker chooses."""
    tries_in_quiz: bool
    accuracy: float
    """How often they are right when they take care."""

    def answer(self, truth: str, in_quiz: bool, scheme: Scheme, rng: Random) -> str:
        kind = "careful" if in_quiz and self.tries_in_quiz else self.kind
        if kind == "spammer":
            return rng.choice(scheme.answers)
        if kind == "one-sided":
            return self.favourite if truth != NEUTRAL or rng.random() < 0.3 else NEUTRAL
        if rng.random() < (self.accuracy if kind == "careful" else CARELESS):
            return truth
        return rng.choice([answer for answer in scheme.answers if answer != truth])


class SimulatedJob(Protocol):
    """Where simulated workers go: the stand-in for CrowdFlower, or the annotation server."""

    def is_open(self) -> bool: ...

    def employ(self, worker: SimulatedWorker) -> bool:
        """Let a worker work until they leave. True if they ended as a trusted contributor."""


def send_workers(
    job: SimulatedJob, mix: Mapping[str, float], accuracy: float, scheme: Scheme, rng: Random
) -> Iterator[SimulatedWorker]:
    """Send in workers drawn from `mix`, until the job closes or too many fail in a row."""
    failures = 0
    while job.is_open() and failures < MOST_FAILURES_IN_A_ROW:
        [kind] = rng.choices(list(mix), list(mix.values()))
        favourite = rng.choice(scheme.sides) if "one-sided" in mix else ""
        worker = SimulatedWorker(kind, favourite, rng.random() < TRY_IN_QUIZ, accuracy)
        failures = 0 if job.employ(worker) else failures + 1
        yield worker


def plant_truth(
    tasks: pd.DataFrame, key: pd.DataFrame, scheme: Scheme, rng: Random
) -> dict[str, list[str]]:
    """Draw a true label for each step of each task. Gold steps take their answer from the `key`.

    A sentence has its `label` if `tasks` gives one. Otherwise it takes a side with the probability
    `sided`, and then mostly its author's.
    """
    columns = tasks[["id", "side", "path", "sided"]].assign(label=tasks.get("label", ""))
    filled = columns.astype(object).fillna({"side": "", "label": ""})
    truth = {}
    for task, side, path, sided, label in filled.to_numpy():
        root = label or _plant_sentence(side or rng.choice(scheme.sides), sided, scheme, rng)
        truth[task] = _plant_path(len(path), root, scheme, rng)
    for task, gold in gold_by_task(key).items():
        truth[task][gold.step - 1] = gold.answer
    return truth


def _plant_sentence(side: str, sided: float, scheme: Scheme, rng: Random) -> str:
    other = scheme.sides[side == scheme.sides[0]]
    weights = [0.93 * sided, 0.07 * sided, 0.95 * (1 - sided), 0.05 * (1 - sided)]
    return rng.choices([side, other, NEUTRAL, UNSURE], weights)[0]


def _plant_path(steps: int, root: str, scheme: Scheme, rng: Random) -> list[str]:
    """Going down from the sentence, phrases keep its label, turn neutral, or at times switch."""
    labels = [root]
    while len(labels) < steps:
        above = labels[-1]
        opposite = scheme.sides[above == scheme.sides[0]]
        below = rng.choices([above, NEUTRAL, opposite], [0.7, 0.25, 0.05])
        labels += [NEUTRAL] if above == NEUTRAL else below
    return labels[::-1]
