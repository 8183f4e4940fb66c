"""`simulate`: a full report from made-up workers, to rehearse a study before paying for it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

import pandas as pd

from ibc_build.io.files import AnyPath
from ibc_build.io.tables import read_table, write_csv
from ibc_build.platforms.crowdflower import job
from ibc_build.platforms.crowdflower.report import SIMULATED_CHANNEL, simulated_rows
from ibc_build.simulation import crowd
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.settings import Settings
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.tasks.units import units_with_gold
from ibc_build.util.errors import InputError

_START = datetime(2014, 1, 6, 9)
_SECONDS_PER_ANSWER = 4


@dataclass(frozen=True)
class Simulation:
    file: str
    judgments: int
    workers: dict[str, int]
    """How many there were of each kind."""
    simulated: bool = True


@dataclass(frozen=True)
class Rehearsal:
    report: pd.DataFrame
    truth: dict[str, Sequence[str]]
    """The labels planted in each task."""
    kinds: dict[str, str]
    """Each worker's kind."""


def simulate(study: Study, *, output: AnyPath | None = None, seed: int = 0) -> Simulation:
    """Answer the study's tasks as a CrowdFlower job, and write the report."""
    tasks = read_output(study.require(study.tasks, "export-tasks"))
    output = Path(output or study.simulated_report)
    if output.is_file() and output.stat().st_size and not _is_simulated(output):
        raise InputError(
            "this exists and is not a simulated report. Choose another --output.", output
        )
    phrases = phrases_by_task(tasks)
    key = read_key(study.gold, study.settings.scheme.answers, phrases)
    upload = job.upload(units_with_gold(tasks.loc[~tasks["gold"], "id"], phrases, key))
    sides = dict(zip(tasks["id"], tasks["side"].fillna(""), strict=True))
    rehearsal = rehearse(upload, sides, study.settings, Random(seed))
    write_csv(output, rehearsal.report)
    return Simulation(str(output), len(rehearsal.report), dict(Counter(rehearsal.kinds.values())))


def _is_simulated(path: Path) -> bool:
    try:
        rows = simulated_rows(read_table(path, ["_worker_id"]))
    except InputError:
        return False
    return not rows.empty and bool(rows.all())


def rehearse(
    upload: pd.DataFrame,
    sides: Mapping[str, str],
    settings: Settings,
    rng: Random,
    mix: Mapping[str, float] = crowd.CROWD,
) -> Rehearsal:
    """Run a job on the rows of a task CSV. Labels are planted from the `sides` of their authors."""
    paths = [
        _plant({str(k): v for k, v in row.items()}, sides[row["task_id"]], settings, rng)
        for row in upload.to_dict("records")
    ]
    shifts = {
        str(worker): shift
        for worker, shift in enumerate(crowd.run_job(paths, settings, mix, rng), 10_000_001)
    }
    units = upload.rename(columns={"_golden": "orig__golden"})
    units["simulated"] = "true"
    units.insert(0, "_unit_id", range(400_000_001, 400_000_001 + len(units)))
    judgments = pd.DataFrame(_rows(shifts, next(iter(settings.workers.countries), "")))
    report = judgments.merge(units, on="task_id")
    platform = [name for name in judgments if name != "task_id"]
    return Rehearsal(
        report[["_unit_id", *platform, *units.columns[1:]]].sort_values(["_unit_id", "_id"]),
        truth={path.id: path.truth for path in paths},
        kinds={worker: shift.worker.kind for worker, shift in shifts.items()},
    )


def _plant(row: Mapping[str, str], side: str, settings: Settings, rng: Random) -> crowd.PlantedTask:
    scheme = settings.scheme
    truth = crowd.plant(int(row["steps"]), side or rng.choice(scheme.sides), scheme, rng)
    for step in range(1, len(truth) + 1):
        if answer := row[f"answer_{step}_gold"]:
            truth[step - 1] = answer
            return crowd.PlantedTask(row["task_id"], truth, step)
    return crowd.PlantedTask(row["task_id"], truth)


def _rows(shifts: Mapping[str, crowd.WorkerRun], country: str) -> Iterator[dict[str, object]]:
    ids = count(1_000_000_001)
    for number, (worker, shift) in enumerate(shifts.items()):
        clock = _START + timedelta(minutes=3 * number)
        marks = [not row.missed for page in shift.pages for row in page if row.missed is not None]
        for page in shift.pages:
            started = clock
            clock += timedelta(seconds=_SECONDS_PER_ANSWER * sum(len(row.answers) for row in page))
            for row in page:
                yield {
                    "task_id": row.task,
                    "_created_at": _stamp(clock),
                    "_golden": str(row.missed is not None).lower(),
                    "_id": next(ids),
                    "_missed": "true" if row.missed else "",
                    "_started_at": _stamp(started),
                    "_tainted": str(not shift.trusted).lower(),
                    "_channel": SIMULATED_CHANNEL,
                    "_trust": round(sum(marks) / len(marks), 4) if marks else 1,
                    "_worker_id": worker,
                    "_country": country,
                    "_region": "",
                    "_city": "Simulated",
                    "_ip": f"192.0.2.{number % 254 + 1}",  # reserved for examples
                } | {f"answer_{step}": answer for step, answer in enumerate(row.answers, 1)}


def _stamp(time: datetime) -> str:
    return f"{time.month}/{time.day}/{time.year} {time:%H:%M:%S}"
