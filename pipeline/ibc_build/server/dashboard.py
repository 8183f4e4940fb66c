"""The figures on the researcher's page, by the same rules that `aggregate` applies."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ibc_build.aggregation import agreement, majority_vote
from ibc_build.aggregation.judgments import NODE
from ibc_build.aggregation.worker_scores import screen_workers
from ibc_build.server import records
from ibc_build.server.agreed_tasks import AgreedTask, agreed_tasks
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.submissions import submissions

FEWEST_MISSES = 3
SUSPECT_SHARE = 1 / 3


@dataclass(frozen=True)
class Dashboard:
    workers: list[dict[Hashable, object]]
    """A row for each submission, the newest first."""
    suspect_gold: list[dict[Hashable, object]]
    agreed_tasks: list[AgreedTask]
    alpha: float | None
    consents: dict[str, str]


def dashboard(path: Path, job: Job) -> Dashboard:
    settings = job.settings
    with opened(path) as database:
        answers = records.read_answers(database)
        paid = records.pay_list(submissions(database, "worker NOT NULL"), settings.serve)
        bound = dict(database.execute("SELECT id, device FROM workers WHERE device NOT NULL"))
        consents = dict(database.execute("SELECT version, text FROM consents"))
    scores, votes = screen_workers(answers, job.tasks, job.key, settings.workers)
    counts = majority_vote.tally(votes, NODE, settings.scheme.answers)
    table = paid.merge(scores.astype(object), how="left", on="worker").fillna("")[::-1]
    suspects = suspect_gold(answers, job.key, settings.workers.gold_accuracy)
    phrases = [job.steps(task)[job.gold[task].step - 1].phrase for task in suspects["task"]]
    return Dashboard(
        workers=table.assign(bound=table["worker"].isin(bound)).to_dict("records"),
        suspect_gold=suspects.assign(phrase=phrases).to_dict("records"),
        agreed_tasks=agreed_tasks(votes, job),
        alpha=agreement.alpha(counts.to_numpy()),
        consents=consents,
    )


def suspect_gold(answers: pd.DataFrame, key: pd.DataFrame, accuracy: float) -> pd.DataFrame:
    """The gold paths that many good workers miss, the worst first.

    A worker is good if they reach `accuracy` on the other paths. Counting the path itself would
    hide the very workers whom a wrong key has failed.
    """
    marked = answers.merge(key)
    marked["missed"] = marked["answer"] != marked["correct"]
    theirs = marked.groupby("worker")["missed"]
    others = theirs.transform("size") - 1
    other_misses = theirs.transform("sum") - marked["missed"]
    good = marked[(others > 0) & (other_misses <= (1 - accuracy) * others)]
    paths = good.groupby(["task", "correct"])["missed"].agg(misses="sum", seen="size", share="mean")
    suspects: pd.DataFrame = paths.query(f"misses >= {FEWEST_MISSES} and share >= {SUSPECT_SHARE}")
    return suspects.sort_values("share", ascending=False).reset_index()
