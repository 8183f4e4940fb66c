"""Label Studio's formats: the tasks that go in, and the JSON export that comes out."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, TypeAdapter, ValidationError

from ibc_build.io.files import read_text
from ibc_build.io.rendering import render
from ibc_build.io.rows import column_name
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit
from ibc_build.util.errors import InputError


def upload(units: Sequence[Unit], steps: int, quiz_size: int) -> str:
    """The tasks as JSON: the quiz, then the rest with the gold mixed in. Annotators can read a
    task's data, so it holds no gold answer."""
    mixed = sorted(units, key=lambda unit: unit.id)
    quiz = [unit for unit in mixed if unit.gold_step][:quiz_size]
    tasks = []
    for unit in quiz + [unit for unit in mixed if unit not in quiz]:
        phrases = [*unit.phrases, *[""] * (steps - len(unit.phrases))]
        data: dict[str, object] = {"task_id": unit.id}
        data |= {f"phrase_{step}": phrase for step, phrase in enumerate(phrases, 1)}
        # A config cannot test a task's data, but it can test a choice that the data has made.
        # Without a key of its own, that hidden choice would take the key 1.
        data["length"] = [{"value": str(len(unit.phrases)), "selected": True, "hotkey": "alt+f12"}]
        tasks.append(json.dumps({"data": data}, ensure_ascii=False))
    return "[\n" + ",\n".join(tasks) + "\n]\n"


def project_files(settings: Settings, steps: int) -> dict[str, str]:
    """The contents of the project's other files, by name."""
    return {
        "labelstudio.xml": render("labelstudio/config.xml", **dict(settings), steps=steps),
        "labelstudio.md": render("labelstudio/project.md", **dict(settings)),
        "instructions.html": render("crowdflower/instructions.html", **dict(settings)),
    }


class _User(BaseModel):
    id: int | str


class _Result(BaseModel):
    from_name: str = ""
    value: dict[str, Any] = {}


class _Annotation(BaseModel):
    id: int | str
    completed_by: int | str | _User | None
    result: list[_Result] = []
    was_cancelled: bool = False
    created_at: str | None = None
    lead_time: float | None = None


class _Task(BaseModel):
    id: int | str = ""
    data: dict[str, Any]
    annotations: list[_Annotation]


def read_export(path: Path, encoding: str = "utf-8") -> pd.DataFrame:
    """A row for each annotation that was not cancelled, laid out like CrowdFlower's full report.

    `attrs["questions"]` names the columns that hold choices.
    """
    try:
        tasks = TypeAdapter(list[_Task]).validate_json(read_text(path, encoding))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part!r}]" for part in first["loc"][:4])
        problem = f"this is not a Label Studio export ({where or 'the file'}: {first['msg']})."
        raise InputError(f"{problem} Export the project as JSON, not JSON-MIN.", path) from None
    rows, questions = [], dict[str, str]()
    for task in tasks:
        data = {column_name(name): cell for name, cell in task.data.items()}
        for each in task.annotations:
            if each.was_cancelled:
                continue
            user = each.completed_by
            choices = {
                column_name(result.from_name): "\n".join(sorted(map(str, chosen)))
                for result in each.result
                if isinstance(chosen := result.value.get("choices"), list)
            }
            questions |= choices
            about = {
                "_unit_id": task.id,
                "_id": each.id,
                # Label Studio numbers its users from 1, so a prefix keeps them apart from others.
                "_worker_id": "" if user is None else f"labelstudio-{getattr(user, 'id', user)}",
                "_created_at": each.created_at,
                "_seconds": each.lead_time,
                "_place": f"{path}, task {task.id}, annotation {each.id}",
            }
            rows.append(data | choices | about)
    table = pd.DataFrame(rows, dtype=object)
    table.attrs["questions"] = list(questions)
    return table
