"""`simulate`: a full report from simulated workers, to rehearse a study before paying for it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import pandas as pd

from ibc_build.io.files import AnyPath
from ibc_build.io.tables import read_table, write_csv
from ibc_build.platforms.crowdflower.report import simulated_rows
from ibc_build.simulation.crowd import CAREFUL, MIXED_CROWD, send_workers
from ibc_build.simulation.crowdflower_run import CrowdFlowerRun
from ibc_build.stages.shared.sided import SidedShare, with_sided
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Simulation:
    file: str
    judgments: int
    workers: dict[str, int]
    """How many there were of each kind."""
    sided: SidedShare
    """What the labels rest on that were drawn, and not given in `answers`."""
    simulated: bool = True


def simulate(
    study: Study,
    *,
    output: AnyPath | None = None,
    answers: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Simulation:
    """Answer the study's tasks as a CrowdFlower job, and write the report.

    `answers` has sentences' true labels by task id. Workers answer from it, with their usual
    mistakes. Labels are drawn for the tasks that it lacks, and for all phrases.
    """
    tasks = read_output(study.require(study.tasks, "export-tasks"))
    output = Path(output or study.simulated_report)
    if output.is_file() and output.stat().st_size and not _is_simulated(output):
        problem = "this exists and is not a simulated report. Choose another --output."
        raise InputError(problem, output)
    settings, rng = study.settings, Random(seed)
    key = read_key(study.gold, settings.scheme.answers, phrases_by_task(tasks))
    if answers is not None:
        tasks = tasks.assign(label=_true_labels(tasks, answers, settings.scheme.answers))
    tasks, sided = with_sided(study, tasks)
    job = CrowdFlowerRun(tasks, key, settings, rng)
    workers = send_workers(job, MIXED_CROWD, CAREFUL, settings.scheme, rng)
    kinds = Counter(worker.kind for worker in workers)
    write_csv(output, report := job.report())
    return Simulation(str(output), len(report), dict(kinds), sided)


def _true_labels(
    tasks: pd.DataFrame, answers: Mapping[str, str], choices: Sequence[str]
) -> pd.Series[str]:
    for task, label in answers.items():
        if label not in choices:
            raise InputError(f"answers has {label!r} for {task}. Give one of {', '.join(choices)}.")
    labels = tasks["id"].map(dict(answers))
    if labels.isna().all():
        raise InputError("answers has no task of this study. Give it the ids in tasks.parquet.")
    return labels


def _is_simulated(path: Path) -> bool:
    try:
        rows = simulated_rows(read_table(path, ["_worker_id"]))
    except InputError:
        return False
    return not rows.empty and bool(rows.all())
