import numpy as np
import pytest

from ibc_build.aggregation.disagreement import disagreeing
from ibc_build.aggregation.worker_scores import GoldMarks
from ibc_build.study.settings import WorkerSettings

NO_SIDE = np.arange(4) == 3


def outliers(answers):
    """`answers[worker, task]`, for tasks of one step."""
    worker, task = np.indices(answers.shape).reshape(2, -1)
    return disagreeing(task, task, worker, answers.ravel(), NO_SIDE).tolist()


def test_a_shirker_is_out_though_right_on_the_obvious_and_the_neutral():
    truth = np.tile([0, 1, 3, 0, 1], 6)
    shirked = np.where(np.arange(30) < 5, truth, 3)
    assert outliers(np.array([truth, truth, shirked])) == [False, False, True]


@pytest.mark.parametrize("favourite", [0, 2])
@pytest.mark.parametrize("tasks", [8, 300])
def test_one_who_never_says_neutral_does_not_make_shirkers_of_the_others(favourite, tasks):
    truth = np.tile([0, 3, 3, 3], tasks // 4)
    partisan = np.where(truth == 3, favourite, truth)
    assert outliers(np.array([truth, truth, partisan])) == [False, False, True]


def test_nobody_is_out_for_finding_neutral_phrases_neutral_or_on_very_few_tasks():
    assert not any(outliers(np.full((3, 200), 3)))
    assert not any(outliers(np.array([[0] * 4, [0] * 4, [3] * 4])))
    assert not any(outliers(np.array([[0, *[3] * 7] * 40] * 2 + [[0] * 320]))[:2])
    assert not any(outliers(np.zeros((1, 50), int)))


def test_one_worker_alone_is_no_standard_for_the_others():
    truth = np.tile([0, 1, 3, 0, 1], 6)
    assert not any(outliers(np.array([truth, np.full(30, 3)])))


@pytest.mark.parametrize("tasks", [6, 12, 40])
def test_three_careful_workers_of_a_small_study_seldom_lose_one(tasks):
    rng, out = np.random.default_rng(tasks), []
    for _ in range(30):
        slips = rng.integers(1, 4, (3, tasks)) * (rng.random((3, tasks)) > 0.85)
        out += outliers((rng.choice([0, 1, 3], tasks) + slips) % 4)
    assert np.mean(out) < 0.1


@pytest.mark.parametrize(
    ("marks", "now", "by_the_paper"),
    [
        ("++++++--+-", "trusted", "removed"),
        ("++++++++--", "removed", "trusted"),
        ("+++++++-+---", "removed", "removed"),
        ("++++++++++++++----", "trusted", "trusted"),
        ("+++++---++", "failed_quiz", "failed_quiz"),
    ],
)
def test_hidden_gold_allows_for_bad_luck_and_no_more(marks, now, by_the_paper):
    gold = GoldMarks([mark == "+" for mark in marks], [], 0)
    assert gold.status(WorkerSettings()) == now
    assert gold.status(WorkerSettings(screening="gold")) == by_the_paper
