"""A CrowdFlower job: the rows to upload, the page that shows them, and what it will cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ibc_build.io.rendering import inert, render
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit


@dataclass(frozen=True)
class Cost:
    """The least that a job costs, in dollars. Quizzes and failed workers come on top."""

    tasks: float
    gold: float
    fee: float
    total: float


def upload(units: Sequence[Unit]) -> pd.DataFrame:
    """The task CSV. Ids are hashes, so their order mixes the gold in and hides the sides."""
    rows = []
    for unit in sorted(units, key=lambda unit: unit.id):
        row = {"task_id": unit.id, "steps": str(len(unit.phrases))}
        row |= {f"phrase_{step}": inert(text) for step, text in enumerate(unit.phrases, 1)}
        if unit.gold_step:
            row["_golden"] = "TRUE"
            row[f"answer_{unit.gold_step}_gold"] = unit.gold_answer
            row[f"answer_{unit.gold_step}_gold_reason"] = inert(unit.gold_reason)
        rows.append(row)
    steps = range(1, max(len(unit.phrases) for unit in units) + 1)
    phrases = [f"phrase_{step}" for step in steps]
    gold = [f"answer_{step}_gold{end}" for step in steps for end in ("", "_reason")]
    columns = ["task_id", "steps", *phrases, "_golden", *gold]
    return pd.DataFrame(rows, columns=columns, dtype="str").fillna("")


def cost(tasks: int, settings: Settings) -> Cost:
    """What `tasks` cost if every worker is trusted.

    >>> cost(7000, Settings())
    Cost(tasks=630.0, gold=90.0, fee=144.0, total=864.0)
    """
    pay, judgments = settings.pay, tasks * settings.vote.first_round
    work = judgments * pay.per_task
    gold = math.ceil(judgments / (pay.rows_per_page - 1)) * pay.per_task
    fee = (work + gold) * pay.fee
    return Cost(*(round(dollars, 2) for dollars in (work, gold, fee, work + gold + fee)))


def job_files(settings: Settings, steps: int, gold: int, batches: dict[str, int]) -> dict[str, str]:
    """The contents of the job's other files, by name. `batches` has each CSV's count of tasks."""
    pages = max(gold - settings.workers.quiz_size, 0)
    values = dict(settings) | {
        "steps": steps,
        "gold": gold,
        "batches": [(name, count, cost(count, settings)) for name, count in batches.items()],
        "tasks_per_worker": pages * (settings.pay.rows_per_page - 1),
    }
    names = ("job.cml", "lock.js", "instructions.html", "job.md")
    return {name: render(f"crowdflower/{name}", **values) for name in names}
