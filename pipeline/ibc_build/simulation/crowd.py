"""Simulated workers, the true labels that they answer from, and their arrival at a job."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import Protocol

import pandas as pd

from ibc_build.aggregation.worker_scores import gold_by_task
from ibc_build.study.scheme import Scheme, accepted

MIXED_CROWD = {"careful": 0.55, "careless": 0.2, "spammer": 0.15, "one-sided": 0.1}
CAREFUL, CARELESS = 0.92, 0.65
TRY_IN_QUIZ = 0.3
MOST_FAILURES_IN_A_ROW = 200


@dataclass(frozen=True)
class SimulatedWorker:
    kind: str
    favourite: str
    """The position that a one-sided worker chooses."""
    tries_in_quiz: bool
    accuracy: float
    """How often they are right when they take care."""

    def answer(self, truth: str, in_quiz: bool, scheme: Scheme, rng: Random) -> str:
        kind = "careful" if in_quiz and self.tries_in_quiz else self.kind
        if kind == "spammer":
            return rng.choice(scheme.answers)
        if kind == "one-sided":
            return self.favourite if truth not in scheme.no_side or rng.random() < 0.3 else truth
        if rng.random() < (self.accuracy if kind == "careful" else CARELESS):
            return truth
        return _mistake(truth, scheme, rng)


def _mistake(truth: str, scheme: Scheme, rng: Random) -> str:
    """Any other answer. On a scale, a point is the likelier the nearer it is to the true one."""
    wrong, points = [answer for answer in scheme.answers if answer != truth], list(scheme.values)
    if truth not in points:
        return rng.choice(wrong)
    gaps = (points.index(each) - points.index(truth) if each in points else 2 for each in wrong)
    return rng.choices(wrong, [gap**-2 for gap in gaps])[0]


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
        favourite = rng.choice(scheme.positions) if "one-sided" in mix else ""
        worker = SimulatedWorker(kind, favourite, rng.random() < TRY_IN_QUIZ, accuracy)
        failures = 0 if job.employ(worker) else failures + 1
        yield worker


def plant_truth(
    tasks: pd.DataFrame, key: pd.DataFrame, scheme: Scheme, rng: Random
) -> dict[str, list[str]]:
    """Draw a true label for each step of each task. Gold steps take their answer from the `key`.

    A sentence has its `label` if `tasks` gives one. Otherwise it takes a side with the probability
    `sided`, and then mostly its author's, if that is one of the answers.
    """
    columns = tasks[["id", "side", "path", "sided"]].assign(label=tasks.get("label", ""))
    filled = columns.astype(object).fillna({"side": "", "label": ""})
    truth = {}
    for task, side, path, sided, label in filled.to_numpy():
        root = label or _plant_sentence(side, sided, scheme, rng)
        truth[task] = _plant_path(len(path), root, scheme, rng)
    for task, gold in gold_by_task(key).items():
        right = accepted(gold.answer)
        truth[task][gold.step - 1] = right[len(right) // 2]
    return truth


def _plant_sentence(side: str, sided: float, scheme: Scheme, rng: Random) -> str:
    usual = side if side in scheme.positions else rng.choice(scheme.positions)
    shares = [
        ([usual], 0.93 * sided),
        ([position for position in scheme.positions if position != usual], 0.07 * sided),
        (list(scheme.no_side), 0.95 * (1 - sided)),
        ([scheme.unsure] if scheme.unsure else [], 0.05 * (1 - sided)),
    ]
    weights = {label: share / len(labels) for labels, share in shares for label in labels}
    return rng.choices(list(weights), list(weights.values()))[0] if any(weights.values()) else usual


def _plant_path(steps: int, root: str, scheme: Scheme, rng: Random) -> list[str]:
    """Going down from the sentence, phrases keep its label, turn neutral, or at times switch."""
    labels, no_side = [root], scheme.no_side
    while len(labels) < steps:
        above = labels[-1]
        turn = rng.choices(["keep", "neutral", "switch"], cum_weights=[0.7, 0.95, 1])[0]
        if above in no_side or turn == "keep":
            labels.append(above)
        elif turn == "neutral":
            labels.append(no_side[-1] if no_side else above)
        else:
            opposed = (each for each in scheme.positions if scheme.opposed(each, above))
            labels.append(next(opposed, scheme.positions[0]))
    return labels[::-1]
