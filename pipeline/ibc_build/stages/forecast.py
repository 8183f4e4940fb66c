"""`simulate --budget`: what a budget would buy on the annotation server, before any is spent."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from ibc_build.aggregation import labelling
from ibc_build.aggregation.judgments import count_judgments
from ibc_build.server.database import opened, transaction
from ibc_build.server.job import Job
from ibc_build.server.qualification import check_gold
from ibc_build.simulation import crowd
from ibc_build.simulation.quick_sessions import QuickSessions, RememberedAssignments
from ibc_build.simulation.server_run import ServerRun
from ibc_build.stages.shared.sided import SidedShare, with_sided
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.settings import PaySettings
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.util.errors import check_range
from ibc_build.util.progress import track


@dataclass(frozen=True)
class Quality:
    accuracy: float = 0.85
    spammers: float = 0.1
    seconds: float = PaySettings().seconds_per_answer
    """The time that one answer takes."""


@dataclass(frozen=True)
class Forecast:
    cost_per_sided_sentence: float | None
    """None if the budget buys none."""
    sided: SidedShare
    budget: float
    quality: Quality
    method: str
    adaptive: bool
    cost: float
    tasks: int
    finished_tasks: int
    judgments: int
    """How many count as votes."""
    workers: dict[str, int]
    sentences: int
    sided_sentences: int
    labels_as_planted: float | None
    simulated: bool = True


def forecast(
    study: Study,
    budget: float,
    *,
    accuracy: float = Quality.accuracy,
    spammers: float = Quality.spammers,
    seconds: float | None = None,
    seed: int = 0,
) -> Forecast:
    """Simulate the whole study on the server, under its own settings. Nothing is written.

    `seconds` is the time for an answer, by default pay.seconds_per_answer.
    """
    check_range("budget", budget, 0, 10**9)
    check_range("accuracy", accuracy, 0, 1)
    check_range("spammers", spammers, 0, 1)
    tasks, settings = read_output(study.require(study.tasks, "export-tasks")), study.settings
    seconds = settings.pay.seconds_per_answer if seconds is None else seconds
    check_range("seconds", seconds, 0, 60)
    settings = settings.changed("pay", seconds_per_answer=seconds)
    settings = settings.changed("serve", budget=budget, new_workers_per_hour=1, min_seconds=0)
    scheme, quality, rng = settings.scheme, Quality(accuracy, spammers, seconds), Random(seed)
    key = read_key(study.gold, scheme.answers, phrases_by_task(tasks[tasks["gold"]]))
    check_gold(len(key), settings.workers, study.gold)
    tasks, sided = with_sided(study, tasks)
    truth = crowd.plant_truth(tasks, key, scheme, rng)
    with opened(None) as database, transaction(database):
        assignments = RememberedAssignments(database)
        sessions = QuickSessions(database, Job.of(settings, tasks, key), rng, assignments)
        job = ServerRun(sessions, truth, rng)
        mix = {"spammer": spammers, "careful": 1 - spammers}
        list(track(crowd.send_workers(job, mix, accuracy, scheme, rng), "Simulating workers"))
        answers = assignments.table()
        ledger, totals = job.sessions.ledger(), job.sessions.queue.totals()
    workers, votes, nodes, *_ = labelling.label_tasks(answers, tasks, key, settings)
    nodes = nodes[nodes["label"].isin(scheme.labels)]
    roots = nodes[nodes["root"]]
    kept = nodes.loc[nodes["task"].isin(roots["task"]), ["task", "step", "label"]]
    right = sum(truth[task][step - 1] == label for task, step, label in kept.to_numpy().tolist())
    sided_sentences = int(roots["label"].isin(scheme.positions).sum())
    return Forecast(
        round(ledger.spent / sided_sentences, 2) if sided_sentences else None,
        sided,
        budget,
        quality,
        settings.vote.method,
        settings.vote.adaptive,
        cost=ledger.spent,
        tasks=totals.tasks,
        finished_tasks=totals.finished_tasks,
        judgments=count_judgments(votes),
        workers=dict(Counter(workers["status"])),
        sentences=len(roots),
        sided_sentences=sided_sentences,
        labels_as_planted=right / len(kept) if len(kept) else None,
    )
