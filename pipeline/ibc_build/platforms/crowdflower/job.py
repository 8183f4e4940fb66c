"""A CrowdFlower job: the rows to upload, the page that shows them, and the steps to set it up."""

from collections.abc import Mapping, Sequence

import pandas as pd

from ibc_build.io.rendering import inert, render
from ibc_build.study.costs import Cost
from ibc_build.study.scheme import accepted
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit


def upload(units: Sequence[Unit]) -> pd.DataFrame:
    """The task CSV. Ids are hashes, so their order mixes the gold in and hides the sides."""
    rows = []
    for unit in sorted(units, key=lambda unit: unit.id):
        row = {"task_id": unit.id, "steps": str(len(unit.phrases))}
        row |= {f"phrase_{step}": inert(text) for step, text in enumerate(unit.phrases, 1)}
        row |= {name: inert(text) for name, text in unit.context.items()}
        if unit.gold_step:
            row["_golden"] = "TRUE"
            row[f"answer_{unit.gold_step}_gold"] = "\n".join(accepted(unit.gold_answer))
            row[f"answer_{unit.gold_step}_gold_reason"] = inert(unit.gold_reason)
        rows.append(row)
    steps = range(1, max(len(unit.phrases) for unit in units) + 1)
    phrases = [f"phrase_{step}" for step in steps]
    gold = [f"answer_{step}_gold{end}" for step in steps for end in ("", "_reason")]
    columns = ["task_id", "steps", *phrases, *units[0].context, "_golden", *gold]
    return pd.DataFrame(rows, columns=columns, dtype="str").fillna("")


def job_files(
    settings: Settings, steps: int, gold: int, batches: Mapping[str, Cost], context: bool = False
) -> dict[str, str]:
    """The contents of the job's other files, by name. `batches` has each CSV's cost."""
    pages = max(gold - settings.workers.quiz_size, 0)
    values = dict(settings) | {
        "steps": steps,
        "context": context,
        "say": settings.say,
        "gold": gold,
        "batches": batches,
        "fee": settings.job_fee,
        "rows_per_page": settings.rows_per_page,
        "tasks_per_worker": pages * (settings.rows_per_page - 1),
    }
    names = ("job.cml", "lock.js", "instructions.html", "job.md")
    return {name: render(f"crowdflower/{name}", **values) for name in names}
