"""Filtering the workforce by gold and by country (Iyyer et al. 2014, section 3.2.1)."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from ibc_build.aggregation.judgments import VOID, nth_tries
from ibc_build.study.settings import WorkerSettings


class WorkerStatus(StrEnum):
    TRUSTED = "trusted"
    FAILED_QUIZ = "failed_quiz"
    UNFINISHED_QUIZ = "unfinished_quiz"
    REMOVED = "removed"
    """Passed the quiz, but ended below the gold accuracy."""
    WRONG_COUNTRY = "wrong_country"
    FLAGGED = "flagged"
    """Removed on the platform, for some reason other than gold."""
    NOT_SUBMITTED = "not_submitted"
    """Prolific's export lacks all their submissions, or has them as returned or rejected."""


SIGNIFICANCE = 0.05


def gold_status(marks: Sequence[bool], rules: WorkerSettings, retired: int = 0) -> WorkerStatus:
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
        return WorkerStatus.UNFINISHED_QUIZ if could_pass else WorkerStatus.FAILED_QUIZ
    if marks and sum(marks) / len(marks) < rules.gold_accuracy:
        return WorkerStatus.REMOVED
    return WorkerStatus.TRUSTED


def clearly_failing(marks: Sequence[bool], rules: WorkerSettings) -> bool:
    """Whether to stop a worker now: they are under the gold accuracy, and one who was just at it
    would do as badly after the quiz less than one time in twenty.

    ✓✓✓✓✓✓✗✗ ✗✗       goes on    under 75%, but it may be bad luck
    ✓✓✓✓✓✓✗✗ ✗✗✗      stops
    ✓✓✓✓✓✓✓✓ ✗✗✓✗✗    stops
    """
    since = marks[rules.quiz_size :]
    seen, right, p = len(since), sum(since), rules.gold_accuracy
    if seen - right < 2 or fmean(marks) >= p:
        return False
    chance = sum(math.comb(seen, k) * p**k * (1 - p) ** (seen - k) for k in range(right + 1))
    return chance < SIGNIFICANCE


@dataclass(frozen=True)
class WorkerHistory:
    """What is known of one worker."""

    marks: Sequence[bool]
    """Their first answer to each gold question that stands, by the researcher's key."""
    repeat_marks: Sequence[bool]
    """Their second answers, as in a later job with the same gold."""
    platform_marks: Sequence[bool]
    """Their first answers by the key that the platform had, retired questions included."""
    retired: int
    flagged: bool
    countries: Sequence[str]
    submitted: bool

    def by_gold(self, rules: WorkerSettings) -> WorkerStatus:
        """Repeated gold is scored apart: answers that a worker has been told must not lift them."""
        status, again = gold_status(self.marks, rules, self.retired), self.repeat_marks
        lapsed = len(again) >= max(rules.quiz_size, 1) and fmean(again) < rules.gold_accuracy
        return WorkerStatus.REMOVED if status == WorkerStatus.TRUSTED and lapsed else status

    def status(self, rules: WorkerSettings) -> WorkerStatus:
        if not self.submitted:
            return WorkerStatus.NOT_SUBMITTED
        if rules.countries and not set(self.countries) <= set(rules.countries):
            return WorkerStatus.WRONG_COUNTRY
        status = self.by_gold(rules)
        if status == WorkerStatus.TRUSTED and self.flagged and not rules.keep_flagged:
            return status if self._dipped_on_platform(rules) else WorkerStatus.FLAGGED
        return status

    def _dipped_on_platform(self, rules: WorkerSettings) -> bool:
        """Whether gold explains their removal there, under these rules or the paper's. If it does,
        the verdict is ours to revise."""
        return any(
            gold_status(self.platform_marks[:seen], each)
            in (WorkerStatus.FAILED_QUIZ, WorkerStatus.REMOVED)
            for each in (rules, WorkerSettings())
            for seen in range(1, len(self.platform_marks) + 1)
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


def score_workers(
    answers: pd.DataFrame, gold_tasks: Collection[str], key: pd.DataFrame, rules: WorkerSettings
) -> pd.DataFrame:
    """A row for each worker in `answers`, which must be in time order.

    `key` has the `task`, `step` and `correct` answer of those `gold_tasks` that are not retired.
    A second attempt at the quiz takes the place of the first.
    """
    is_superseded = answers["attempt"] < answers.groupby("worker")["attempt"].transform("max")
    answers = answers[~(is_superseded & answers["task"].isin(gold_tasks))]
    first = nth_tries(answers, 1)
    marks = _marks(first.merge(key), "correct")
    repeat_marks = _marks(nth_tries(answers, 2).merge(key), "correct")
    platform_marks = _marks(first[first["expected"] != ""], "expected")
    judged = first[first["step"] == 1]
    is_gold = judged["task"].isin(gold_tasks)
    retired = Counter(judged["worker"][is_gold & ~judged["task"].isin(key["task"])])
    tasks = Counter(judged["worker"][~is_gold])
    submitted = set(answers["worker"][~answers["listing"].isin(VOID)].unique())
    by_worker = answers.groupby("worker")
    attempts, seconds = by_worker["attempt"].max(), by_worker["seconds"].median()
    flagged = set(answers["worker"][answers["flagged"]])

    rows = []
    for name, countries in by_worker["country"].unique().items():
        worker = str(name)
        record = WorkerHistory(
            marks[worker],
            repeat_marks[worker],
            platform_marks[worker],
            retired=retired[worker],
            flagged=worker in flagged,
            countries=sorted(filter(None, countries)),
            submitted=worker in submitted,
        )
        rows.append(
            WorkerScore(
                worker,
                status=str(record.status(rules)),
                gold_seen=len(record.marks),
                gold_correct=sum(record.marks),
                quiz_correct=sum(record.marks[: rules.quiz_size]),
                repeats_seen=len(record.repeat_marks),
                repeats_correct=sum(record.repeat_marks),
                gold_status=str(record.by_gold(rules)),
                tasks=tasks[worker],
                country=" ".join(record.countries),
                quiz_attempts=int(attempts[worker]),
                seconds_per_answer=round(float(seconds[worker]), 2),
            )
        )
    return pd.DataFrame(rows, columns=list(WorkerScore._fields))


def counted_votes(
    answers: pd.DataFrame, workers: pd.DataFrame, tasks: pd.DataFrame
) -> pd.DataFrame:
    """The answers that are votes: trusted workers' first judgments of whole tasks, gold aside."""
    first = nth_tries(answers, 1)
    trusted = workers.loc[workers["status"] == WorkerStatus.TRUSTED, "worker"]
    steps = first["task"].map(tasks[~tasks["gold"]].set_index("id")["path"].map(len))
    whole = first.groupby(["worker", "task"])["step"].transform("max") == steps
    return first[whole & first["worker"].isin(trusted) & ~first["listing"].isin(VOID)]


def _marks(answers: pd.DataFrame, right_answer: str) -> defaultdict[str, list[bool]]:
    marks = defaultdict(list)
    for worker, given, right in answers[["worker", "answer", right_answer]].itertuples(index=False):
        marks[worker].append(given in right.split("\n"))
    return marks
