"""Filtering the workforce by gold and by country (Iyyer et al. 2014, section 3.2.1)."""

from collections.abc import Sequence
from enum import StrEnum

import pandas as pd

from ibc_build.core.settings import WorkerSettings


class Status(StrEnum):
    TRUSTED = "trusted"
    FAILED_QUIZ = "failed_quiz"
    UNFINISHED_QUIZ = "unfinished_quiz"
    REMOVED = "removed"
    """Passed the quiz, but ended below the gold accuracy."""
    WRONG_COUNTRY = "wrong_country"
    FLAGGED = "flagged"
    """Removed on the platform, for some reason other than gold."""


def gold_status(marks: Sequence[bool], rules: WorkerSettings, retired: int = 0) -> Status:
    """A worker's standing, from whether each gold answer was right, in the order given.

    ✓✓✓✓✓✓✗✗        trusted          6 of the first 8
    ✓✓✓✓✓✗✗✗✓✓✓✓    failed_quiz      later answers do not make up for the quiz
    ✓✓✓✓✓✓✗✗✗✓✓✓    trusted          a dip below 75% does not count, only the end
    ✓✓✓✓✓✓✓✓✗✗✗     removed
    ✓✓✓✓✓           unfinished_quiz

    A worker whose quiz is short only because `retired` questions left it needs the same share.
    """
    quiz = marks[: rules.quiz_size]
    size = len(quiz) if quiz and len(quiz) + retired >= rules.quiz_size else rules.quiz_size
    needed = rules.quiz_pass * size / max(rules.quiz_size, 1)
    if sum(quiz) < needed:
        could_pass = sum(quiz) + size - len(quiz) >= needed
        return Status.UNFINISHED_QUIZ if could_pass else Status.FAILED_QUIZ
    if marks and sum(marks) / len(marks) < rules.gold_accuracy:
        return Status.REMOVED
    return Status.TRUSTED


def score_workers(
    answers: pd.DataFrame, key: pd.DataFrame, exported_key: pd.DataFrame, rules: WorkerSettings
) -> pd.DataFrame:
    """A row for each worker in `answers`, which must be in time order and free of repeats.

    A key has the columns `task`, `step` and `correct`. `exported_key` is the one that the platform
    was given, and `key` is what remains of it after the researcher's corrections.
    """
    marks, exported_marks = _marks(answers, key), _marks(answers, exported_key)
    ordinary = answers[~answers["task"].isin(exported_key["task"])]
    tasks = ordinary.groupby("worker")["task"].nunique()
    countries = answers[answers["country"] != ""].groupby("worker")["country"].unique()

    rows = []
    for worker, flagged in answers.groupby("worker")["flagged"].any().items():
        now, then = marks.get(str(worker), []), exported_marks.get(str(worker), [])
        seen_in = sorted(countries.get(worker, []))
        status = by_gold = gold_status(now, rules, retired=max(len(then) - len(now), 0))
        if rules.countries and not set(seen_in) <= set(rules.countries):
            status = Status.WRONG_COUNTRY
        elif flagged and by_gold == gold_status(then, rules) == Status.TRUSTED:
            status = Status.FLAGGED
        rows.append(
            {
                "worker": worker,
                "status": str(status),
                "gold_seen": len(now),
                "gold_correct": sum(now),
                "quiz_correct": sum(now[: rules.quiz_size]),
                "gold_status": str(by_gold),
                "tasks": int(tasks.get(worker, 0)),
                "country": " ".join(seen_in),
            }
        )
    return pd.DataFrame(rows)


def _marks(answers: pd.DataFrame, key: pd.DataFrame) -> dict[str, list[bool]]:
    marked = answers.merge(key, on=["task", "step"])
    right = marked["answer"] == marked["correct"]
    return {str(worker): each.tolist() for worker, each in right.groupby(marked["worker"])}
