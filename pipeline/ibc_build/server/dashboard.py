"""The figures on the researcher's page, by the same rules that `aggregate` applies."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ibc_build.aggregation import agreement, majority_vote
from ibc_build.aggregation.assessment import assess
from ibc_build.aggregation.judgments import NODE
from ibc_build.aggregation.scales import values_of
from ibc_build.server import records
from ibc_build.server.agreed_tasks import AgreedTask, agreed_tasks
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.pay import pay
from ibc_build.server.submissions import Submission, submissions
from ibc_build.study.scheme import accepted, is_right
from ibc_build.study.settings import ServeSettings

FEWEST_MISSES = 3
SUSPECT_SHARE = 1 / 3
PACE_SECONDS = 3600
"""How far back the pace of work is measured."""
_POINTS = 100

type Row = dict[Hashable, Any]


class Timeline(NamedTuple):
    """The study from its first submission until now, at evenly spaced times."""

    seconds: float
    judgments: list[int]
    spend: list[float]
    judgments_per_hour: float


class GoldRow(NamedTuple):
    task: str
    phrase: str
    answers: list[str]
    misses: int
    seen: int
    """By good workers."""

    @property
    def is_suspect(self) -> bool:
        return self.misses >= max(FEWEST_MISSES, SUSPECT_SHARE * self.seen)


@dataclass(frozen=True)
class Dashboard:
    workers: list[list[Row]]
    """Each worker's submissions. The newest come first."""
    gold: list[GoldRow]
    """The active paths, the most often missed first."""
    agreed_tasks: list[AgreedTask]
    alpha: agreement.Alpha
    timeline: Timeline | None
    consents: dict[str, str]


def dashboard(path: Path, job: Job, now: float) -> Dashboard:
    settings = job.settings
    with opened(path) as database:
        answers, everyone = records.read_answers(database), submissions(database)
        bound = dict(database.execute("SELECT id, device FROM workers WHERE device NOT NULL"))
        consents = dict(database.execute("SELECT version, text FROM consents"))
        finished = dict(
            database.execute(
                "SELECT submission, sum(finished) FROM assignments WHERE kind = 'task' GROUP BY 1"
            )
        )
    assessment = assess(answers, job.tasks, job.key, settings)
    scores, votes = assessment.workers, assessment.votes
    counts = majority_vote.tally(votes, NODE, settings.scheme.answers).to_numpy()
    named = [each for each in reversed(everyone) if each.worker]
    table = records.pay_list(named, settings.serve).assign(
        finished_tasks=[finished.get(each.id, 0) for each in named],
        away=[each.away for each in named],
        notice=[each.notice for each in named],
        bound=[each.worker in bound for each in named],
    )
    by_worker: dict[str, list[Row]] = {}
    for row in table.merge(scores.astype(object), how="left").fillna("").to_dict("records"):
        by_worker.setdefault(row["worker"], []).append(row)
    judged = votes.groupby("judgment")["time"].max().astype("int64").to_numpy() / 1e6
    return Dashboard(
        workers=list(by_worker.values()),
        gold=gold_rows(answers, job),
        agreed_tasks=agreed_tasks(votes, job),
        alpha=next(iter(agreement.by_level(counts, values_of(settings.scheme)).values())),
        timeline=timeline(judged, everyone, settings.serve, now),
        consents=consents,
    )


def timeline(
    judged: NDArray[np.float64], everyone: Sequence[Submission], rules: ServeSettings, now: float
) -> Timeline | None:
    """`judged` has the time of each counted judgment. A submission's cost is spread evenly from
    its first page to its last."""
    start = min((each.began for each in everyone if each.began), default=now)
    if start >= now:
        return None
    times = np.linspace(start, now, _POINTS)
    spend = np.zeros(_POINTS)
    for each in everyone:
        spend += np.interp(times, [each.began, each.seen], [0, sum(pay(each, rules))])
    window = min(PACE_SECONDS, now - start)
    return Timeline(
        seconds=now - start,
        judgments=np.searchsorted(np.sort(judged), times, side="right").tolist(),
        spend=(spend * (1 + rules.fee)).round(2).tolist(),
        judgments_per_hour=int((judged >= now - window).sum()) * 3600 / window,
    )


def gold_rows(answers: pd.DataFrame, job: Job) -> list[GoldRow]:
    """How often good workers miss each gold path.

    A worker is good if they reach the gold accuracy on the other paths. Counting the path itself
    would hide the very workers whom a wrong key has failed.
    """
    marked = answers.merge(job.key)
    marked["missed"] = ~np.fromiter(
        map(is_right, marked["answer"], marked["correct"], strict=True), bool
    )
    theirs = marked.groupby("worker")["missed"]
    others = theirs.transform("size") - 1
    other_misses = theirs.transform("sum") - marked["missed"]
    allowed = (1 - job.settings.workers.gold_accuracy) * others
    good = marked[(others > 0) & (other_misses <= allowed)].groupby("task")["missed"]
    misses, seen = good.sum().to_dict(), good.size().to_dict()
    rows = [
        GoldRow(
            task,
            job.steps(task)[gold.step - 1].phrase,
            accepted(gold.answer),
            misses.get(task, 0),
            seen.get(task, 0),
        )
        for task, gold in job.gold.items()
    ]
    return sorted(rows, key=lambda row: -row.misses / max(row.seen, 1))
