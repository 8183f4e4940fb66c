"""`simulate --budget`: what a budget would buy on the annotation server, before any is spent."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from random import Random

from ibc_build.aggregation import labelling
from ibc_build.aggregation.judgments import count_judgments
from ibc_build.aggregation.worker_model import WorkerModel
from ibc_build.aggregation.worker_scores import counted_votes, score_workers
from ibc_build.server import records
from ibc_build.server.database import connect
from ibc_build.server.job import Job
from ibc_build.server.qualification import check_gold
from ibc_build.simulation import crowd
from ibc_build.simulation.server_run import Quality, rehearse
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.scheme import UNSURE
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.trees import read_tree
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track


@dataclass(frozen=True)
class Forecast:
    budget: float
    quality: Quality
    method: str
    adaptive: bool
    cost: float
    tasks: int
    finished_tasks: int
    judgments: int
    """Those that count as votes."""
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
    seconds: float = Quality.seconds,
    seed: int = 0,
) -> Forecast:
    """Run the study from its start under its own settings. Nothing is written."""
    for name, value, most in (
        ("budget", budget, 1e9),
        ("accuracy", accuracy, 1),
        ("spammers", spammers, 1),
        ("seconds", seconds, 60),
    ):
        if not 0 <= value <= most:
            raise InputError(f"{name} is {value}. Give a number from 0 to {most:,.0f}.")
    tasks, settings = read_output(study.require(study.tasks, "export-tasks")), study.settings
    settings = settings.changed("serve", budget=budget, new_workers_per_hour=1)
    scheme, quality, rng = settings.scheme, Quality(accuracy, spammers, seconds), Random(seed)
    key = read_key(study.gold, scheme.answers, phrases_by_task(tasks[tasks["gold"]]))
    check_gold(len(key), settings.workers, study.gold)
    job = Job.of(settings, tasks, key)
    truth = {
        task: crowd.plant(len(path), side or rng.choice(scheme.sides), scheme, rng)
        for task, side, path in zip(
            tasks["id"], tasks["side"].fillna(""), tasks["path"], strict=True
        )
    }
    for task, known in job.gold.items():
        truth[task][known.step - 1] = known.answer

    with closing(connect(None)) as database:
        *_, sessions = track(rehearse(database, job, truth, quality, rng), "Simulating workers")
        answers, ledger, totals = (
            records.read_answers(database),
            sessions.ledger(),
            sessions.pool.totals(),
        )
    workers = score_workers(answers, job.gold, key, settings.workers)
    ballots, ordinary = counted_votes(answers, workers, tasks), tasks[~tasks["gold"]]
    trees = dict(zip(ordinary["id"], map(read_tree, ordinary["tree"]), strict=True))
    nodes = labelling.label_nodes(
        ballots,
        labelling.nodes_of(ordinary, trees),
        WorkerModel.fit(ballots, answers, key, scheme),
        settings,
    )
    nodes = nodes[~nodes["label"].isin(["", UNSURE])]
    roots = nodes[nodes["root"]]
    kept = nodes.loc[nodes["task"].isin(roots["task"]), ["task", "step", "label"]]
    right = sum(truth[task][step - 1] == label for task, step, label in kept.to_numpy())
    return Forecast(
        budget,
        quality,
        settings.vote.method,
        settings.vote.adaptive,
        cost=ledger.spent,
        tasks=totals.tasks,
        finished_tasks=totals.finished_tasks,
        judgments=count_judgments(ballots),
        workers=dict(Counter(workers["status"])),
        sentences=len(roots),
        sided_sentences=int(roots["label"].isin(scheme.sides).sum()),
        labels_as_planted=right / len(kept) if len(kept) else None,
    )
