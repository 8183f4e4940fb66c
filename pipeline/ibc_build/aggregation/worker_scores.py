"""Filtering the workforce by gold and by country (Iyyer et al. 2014, section 3.2.1)."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from scipy.special import bdtr

from ibc_build.aggregation.categories import combined, positions
from ibc_build.aggregation.judgments import NODE, VOID, Kind, nth_tries
from ibc_build.study.choices import Screening
from ibc_build.study.scheme import is_right
from ibc_build.study.settings import WorkerSettings


class WorkerStatus(StrEnum):
    TRUSTED = "trusted"
    FAILED_QUIZ = "failed_quiz"
    UNFINISHED_QUIZ = "unfinished_quiz"
    REMOVED = "removed"
    """Passed the quiz, but ended below the gold accuracy."""
    DISAGREES = "disagrees"
    """Passed the gold, but other workers' answers show that they guessed or shirked."""
    WRONG_COUNTRY = "wrong_country"
    FLAGGED = "flagged"
    """Removed on the platform, for some reason other than gold."""
    NOT_SUBMITTED = "not_submitted"
    """Prolific's export lacks all their submissions, or has them as returned or rejected."""


SIGNIFICANCE = 0.05
CAREFUL_MISSES = 0.6
"""A careful worker misses this share of what gold_accuracy allows: 15% where it is 75%."""


def gold_status(marks: Sequence[bool], rules: WorkerSettings, retired: int = 0) -> WorkerStatus:
    """A worker's standing by the paper's rule, from whether each gold answer was right, in order.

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
        return WorkerStatus.UNFINISHED_QUIZ if could_pass else WorkerStatus.FAILED_QUIZ
    if marks and sum(marks) / len(marks) < rules.gold_accuracy:
        return WorkerStatus.REMOVED
    return WorkerStatus.TRUSTED


def fails_hidden_gold(marks: Sequence[bool], rules: WorkerSettings) -> bool:
    """What replaces the paper's final 75%, which a short batch leaves to luck. A worker is out if
    they end below it or miss all hidden gold, and a careful worker would seldom miss as much.

    ✓✓✓✓✓✓✗✗ ✓✗      stays    70%, but one miss is common
    ✓✓✓✓✓✓✓✓ ✗✗      is out   80%, but only the quiz was right
    """
    quiz, hidden, least = marks[: rules.quiz_size], marks[rules.quiz_size :], rules.gold_accuracy
    ends_low = bool(marks) and fmean(marks) < least
    if quiz and fmean(quiz) < least:  # A low quiz_pass let them in.
        return ends_low
    chance = bdtr(sum(hidden), len(hidden), 1 - CAREFUL_MISSES * (1 - least))
    return bool(chance < SIGNIFICANCE) and least > 0 and (ends_low or not any(hidden))


def clearly_failing(marks: Sequence[bool], rules: WorkerSettings) -> bool:
    """Whether to stop a worker now: they are under the gold accuracy, and their answers since the
    quiz are significantly below it, by a one-sided binomial test.

    ✓✓✓✓✓✓✗✗ ✗✗       goes on    under 75%, but it may be bad luck
    ✓✓✓✓✓✓✗✗ ✗✗✗      stops
    ✓✓✓✓✓✓✓✓ ✗✗✓✗✗    stops
    """
    since = marks[rules.quiz_size :]
    seen, right, p = len(since), sum(since), rules.gold_accuracy
    if seen - right < 2 or fmean(marks) >= p:
        return False
    return bool(bdtr(right, seen, p) < SIGNIFICANCE)


class GoldAnswer(NamedTuple):
    step: int
    answer: str
    """One answer, or several: see `is_right`."""
    reason: str


def gold_by_task(key: pd.DataFrame) -> dict[str, GoldAnswer]:
    rows = key[["task", "step", "correct", "reason"]].itertuples(index=False)
    return {task: GoldAnswer(step, answer, reason) for task, step, answer, reason in rows}


class GoldMarks(NamedTuple):
    """How one worker did on gold. Both `aggregate` and the server judge workers by this."""

    first: list[bool]
    """Whether their first answer to each active gold question was right."""
    repeated: list[bool]
    """The same for second answers, as in a later job with the same gold."""
    retired: int
    """How many of the questions that they answered have since left the key."""

    @classmethod
    def of(
        cls, answers: Sequence[tuple[str, int, str]], key: Mapping[str, GoldAnswer]
    ) -> GoldMarks:
        """Mark a worker's answers to gold paths, given in time order as (task, step, answer)."""
        tries: defaultdict[int, list[bool]] = defaultdict(list)
        seen: dict[str, int] = {}
        for task, step, answer in answers:
            if task in key and step == key[task].step:
                seen[task] = seen.get(task, 0) + 1
                tries[seen[task]].append(is_right(answer, key[task].answer))
        return cls(tries[1], tries[2], len({task for task, _, _ in answers if task not in key}))

    def status(self, rules: WorkerSettings) -> WorkerStatus:
        """Repeated gold can only count against a worker, who may have been told its answers."""
        status, again = gold_status(self.first, rules, self.retired), self.repeated
        passed_quiz = status in (WorkerStatus.TRUSTED, WorkerStatus.REMOVED)
        if passed_quiz and rules.screening == Screening.AGREEMENT:
            is_out = fails_hidden_gold(self.first, rules)
            status = WorkerStatus.REMOVED if is_out else WorkerStatus.TRUSTED
        lapsed = len(again) >= max(rules.quiz_size, 1) and fmean(again) < rules.gold_accuracy
        return WorkerStatus.REMOVED if status == WorkerStatus.TRUSTED and lapsed else status


def _removed_for_gold(marks: Sequence[bool], rules: WorkerSettings) -> bool:
    """Whether the platform's own gold `marks` explain why it flagged a worker, under the study's
    rules or the paper's. If they do, our score replaces the platform's verdict."""
    return any(
        gold_status(marks[:seen], each) in (WorkerStatus.FAILED_QUIZ, WorkerStatus.REMOVED)
        for each in (rules, WorkerSettings())
        for seen in range(1, len(marks) + 1)
    )


class WorkerScore(NamedTuple):
    """A row of workers.csv."""

    worker: str
    status: str
    gold_seen: int
    gold_correct: int
    quiz_correct: int
    repeats_seen: int
    repeats_correct: int
    gold_status: str
    tasks: int
    country: str
    quiz_attempts: int
    seconds_per_answer: float
    kind: str


def screen_workers(
    answers: pd.DataFrame, tasks: pd.DataFrame, key: pd.DataFrame, rules: WorkerSettings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Score the workers and choose the votes: a `WorkerScore` row for each, and `counted_votes`.

    `answers` must be in time order. `key` has the `task`, `step`, `correct` answer and `reason` of
    each active gold question.
    """
    workers = _score(answers, {*tasks["id"][tasks["gold"]], *key["task"]}, gold_by_task(key), rules)
    return workers, counted_votes(answers, workers, tasks)


def _score(
    answers: pd.DataFrame,
    gold_tasks: set[str],
    key: Mapping[str, GoldAnswer],
    rules: WorkerSettings,
) -> pd.DataFrame:
    by_worker, is_gold = answers.groupby("worker"), answers["task"].isin(gold_tasks)
    # A second attempt at the quiz replaces the first.
    is_kept = ~is_gold | (answers["attempt"] == by_worker["attempt"].transform("max"))
    if not is_kept.all():
        return _score(answers[is_kept], gold_tasks, key, rules)
    on_gold = _by_worker(answers[is_gold], "task", "step", "answer")
    flagged = set() if rules.keep_flagged else set(answers["worker"][answers["flagged"]].unique())
    first = nth_tries(answers[answers["worker"].isin(flagged)], 1)
    on_platform = _by_worker(first[first["expected"] != ""], "answer", "expected")
    tasks = answers[(answers["step"] == 1) & ~is_gold].groupby("worker")["task"].nunique().to_dict()
    submitted = set(answers["worker"][~answers["listing"].isin(VOID)].unique())
    places = _by_worker(answers[["worker", "country"]].drop_duplicates(), "country")
    figures = by_worker.agg({"attempt": "max", "seconds": "median", "kind": "first"})

    rows = []
    for worker, attempts, seconds, kind in figures.itertuples():
        countries = sorted(country for (country,) in places[worker] if country)
        marks = GoldMarks.of(on_gold[worker], key)
        status = by_gold = marks.status(rules)
        if worker in flagged and status == WorkerStatus.TRUSTED:
            # They get no benefit of the doubt.
            status = by_gold = gold_status(marks.first, rules, marks.retired)
        if worker not in submitted:
            status = WorkerStatus.NOT_SUBMITTED
        elif rules.countries and not set(countries) <= set(rules.countries):
            status = WorkerStatus.WRONG_COUNTRY
        elif status == WorkerStatus.TRUSTED and worker in flagged:
            theirs = [given in expected.split("\n") for given, expected in on_platform[worker]]
            status = status if _removed_for_gold(theirs, rules) else WorkerStatus.FLAGGED
        rows.append(
            WorkerScore(
                worker,
                status=str(status),
                gold_seen=len(marks.first),
                gold_correct=sum(marks.first),
                quiz_correct=sum(marks.first[: rules.quiz_size]),
                repeats_seen=len(marks.repeated),
                repeats_correct=sum(marks.repeated),
                gold_status=str(by_gold),
                tasks=tasks.get(worker, 0),
                country=" ".join(countries),
                quiz_attempts=int(attempts),
                seconds_per_answer=round(float(seconds), 2),
                kind=kind,
            )
        )
    return pd.DataFrame(rows, columns=list(WorkerScore._fields))


def counted_votes(
    answers: pd.DataFrame, workers: pd.DataFrame, tasks: pd.DataFrame, of_models: bool = False
) -> pd.DataFrame:
    """The answers that are votes: trusted people's first judgments of whole tasks, gold aside."""
    trusted = workers.loc[workers["status"] == WorkerStatus.TRUSTED, "worker"]
    theirs = answers["worker"].isin(trusted) & ((answers["kind"] == Kind.MODEL) == of_models)
    numbered = answers[[*NODE, "worker", "listing"]].reset_index(drop=True)
    if (first := nth_tries(numbered[theirs.to_numpy()], 1)).empty:
        return answers[:0]
    ordinary = tasks[["id", "path"]][~tasks["gold"]]
    lengths = np.pad(compute.list_value_length(pa.array(ordinary["path"])), (0, 1))
    steps = lengths[positions(first["task"], pd.Index(ordinary["id"]))]
    last = first["step"].groupby(combined(first, ["worker", "task"]), sort=False).transform("max")
    is_whole = (last == steps) & ~first["listing"].isin(VOID)
    return answers.take(first.index[is_whole].to_numpy())


def _by_worker(answers: pd.DataFrame, *columns: str) -> defaultdict[str, list[Any]]:
    cells = zip(*(answers[name].to_numpy().tolist() for name in columns), strict=True)
    rows = defaultdict(list)
    for worker, row in zip(answers["worker"].to_numpy().tolist(), cells, strict=True):
        rows[worker].append(row)
    return rows
