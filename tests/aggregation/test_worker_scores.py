from random import Random

import pytest

from ibc_build.aggregation.worker_scores import clearly_failing, gold_status
from ibc_build.study.settings import WorkerSettings


@pytest.mark.parametrize(
    ("marks", "retired", "status"),
    [
        ("++++++--", 0, "trusted"),
        ("+++++---", 0, "failed_quiz"),
        ("+++++---++++++++", 0, "failed_quiz"),
        ("---", 0, "failed_quiz"),
        ("++++++---+++", 0, "trusted"),
        ("++++++---++", 0, "removed"),
        ("++++++", 0, "trusted"),
        ("+++++", 0, "unfinished_quiz"),
        ("", 0, "unfinished_quiz"),
        ("+++++", 3, "trusted"),
        ("+++++--", 1, "failed_quiz"),
        ("", 8, "unfinished_quiz"),
    ],
)
def test_six_of_the_first_eight_and_three_quarters_in_the_end(marks, retired, status):
    assert gold_status([mark == "+" for mark in marks], WorkerSettings(), retired) == status


@pytest.mark.parametrize(
    ("marks", "stops"),
    [("++++++---", False), ("++++++----", False), ("++++++-----", True), ("++++++++--+--", True)],
)
def test_a_worker_is_stopped_only_when_clearly_under(marks, stops):
    assert clearly_failing([mark == "+" for mark in marks], WorkerSettings()) == stops


def test_one_miss_stops_nobody_however_strict_the_rules():
    assert not clearly_failing([True] * 8 + [False], WorkerSettings(gold_accuracy=1))


@pytest.mark.parametrize(
    ("accuracy", "hidden", "low", "high"),
    [(0.85, 10, 0, 0.1), (0.85, 44, 0, 0.1), (0.25, 10, 0.9, 1)],
)
def test_the_share_of_admitted_workers_who_are_stopped(accuracy, hidden, low, high):
    rng, rules = Random(0), WorkerSettings()
    quizzes = ([rng.random() < 0.85 for _ in range(8)] for _ in range(2000))
    careers = [
        quiz + [rng.random() < accuracy for _ in range(hidden)]
        for quiz in quizzes
        if gold_status(quiz, rules) == "trusted"
    ]
    stopped = [
        any(clearly_failing(marks[:n], rules) for n in range(9, 9 + hidden)) for marks in careers
    ]
    assert low < sum(stopped) / len(stopped) <= high
