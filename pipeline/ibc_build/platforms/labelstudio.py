"""Label Studio's formats: the tasks that go in, and the JSON export that comes out."""

import codecs
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, TypeAdapter, ValidationError

from ibc_build.io.files import AnyPath, kind, paths, read_text
from ibc_build.io.rendering import render
from ibc_build.io.rows import column_name
from ibc_build.study.settings import Settings
from ibc_build.tasks.units import Unit
from ibc_build.util.errors import InputError

QUIZ_FILE = "labelstudio-quiz.json"


def split_quiz(units: Sequence[Unit], size: int) -> tuple[list[Unit], list[Unit]]:
    """The quiz, and the other tasks with the remaining gold mixed in.

    Label Studio stops offering a task that has its count of annotations, and that count is the same
    for the whole project. So the quiz, which everyone must take, needs a project of its own.
    """
    mixed = sorted(units, key=lambda unit: unit.id)
    quiz = [unit for unit in mixed if unit.gold_step][:size]
    return quiz, [unit for unit in mixed if unit not in quiz]


def upload(units: Sequence[Unit], steps: int) -> str:
    """The tasks as JSON. Annotators can read a task's data, so it holds no gold answer."""
    tasks = []
    for unit in units:
        phrases = [*unit.phrases, *[""] * (steps - len(unit.phrases))]
        data: dict[str, object] = {"task_id": unit.id}
        data |= {f"phrase_{step}": phrase for step, phrase in enumerate(phrases, 1)}
        data |= unit.context
        # A config cannot test a task's data, but it can test a choice that the data has made.
        # Without a key of its own, that hidden choice would take the key 1.
        data["length"] = [{"value": str(len(unit.phrases)), "selected": True, "hotkey": "alt+f12"}]
        tasks.append(json.dumps({"data": data}, ensure_ascii=False))
    return "[\n" + ",\n".join(tasks) + "\n]\n"


def project_files(settings: Settings, steps: int, context: bool = False) -> dict[str, str]:
    """The contents of the project's other files, by name."""
    values = dict(settings) | {"steps": steps, "context": context, "say": settings.say}
    return {
        "labelstudio.xml": render("labelstudio/config.xml", **values),
        "labelstudio.md": render("labelstudio/project.md", **values),
        "instructions.html": render("crowdflower/instructions.html", **values),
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


class _AnnotatedTask(_Task):
    annotations: list[_Annotation]


class _StoredAnnotation(_Annotation):
    """What a project's target storage gets: a file for each annotation, with its task inside."""

    task: _Task


_EXPORT = TypeAdapter(list[_AnnotatedTask])


def is_export(path: Path) -> bool:
    """A storage folder names each annotation's file by its number, with or without .json."""
    return path.is_dir() or kind(path) == ".json" or (path.name.isdigit() and is_part(path))


def is_part(path: Path) -> bool:
    """Whether the file is one JSON object, as for one annotation, and not a whole project."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(100).lstrip(codecs.BOM_UTF8 + b" \t\r\n").startswith(b"{")


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    visible = (file for file in path.rglob("[!.]*") if file.is_file())
    if not (files := sorted(f for f in visible if kind(f) == ".json" or f.name.isdigit())):
        raise InputError("this folder has no annotations from Label Studio. Name a file.", path)
    return files


def _read_tasks(path: Path, encoding: str) -> list[_AnnotatedTask]:
    text = read_text(path, encoding)
    try:
        if not text.lstrip().startswith("{"):
            return _EXPORT.validate_json(text)
        if "annotations" in TypeAdapter(dict[str, Any]).validate_json(text):
            return [_AnnotatedTask.model_validate_json(text)]
        stored = _StoredAnnotation.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"[{part!r}]" for part in first["loc"][:4])
        problem = f"this is not a Label Studio export ({where or 'the file'}: {first['msg']})."
        raise InputError(f"{problem} Export the project as JSON, not JSON-MIN.", path) from None
    return [_AnnotatedTask(id=stored.task.id, data=stored.task.data, annotations=[stored])]


def read_export(sources: AnyPath | Sequence[AnyPath], encoding: str = "utf-8") -> pd.DataFrame:
    """A row for each annotation that was not cancelled, laid out like CrowdFlower's full report.

    A source is a project's export, the file of one annotation or task, or a folder of those.
    `attrs["questions"]` names the columns that hold choices.
    """
    files = (file for source in paths(sources) for file in _files(source))
    tasks = ((file, task) for file in files for task in _read_tasks(file, encoding))
    rows, questions = [], dict[str, str]()
    for path, task in tasks:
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
