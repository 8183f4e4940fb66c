"""`status`: what is done, what is stale, and what to run next."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ibc_build.server.database import opened, scalar
from ibc_build.stages.shared.database import database_problem
from ibc_build.study.folder import Study
from ibc_build.study.provenance import Provenance, read_provenance


@dataclass(frozen=True)
class StageStatus:
    command: str
    output: str
    state: Literal["done", "stale", "missing"]
    detail: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Progress:
    study: str
    sides: tuple[str, ...]
    simulated: bool
    steps: list[StageStatus]
    next: str


def status(study: Study) -> Progress:
    models = sorted(study.models.glob("*/model.json"))
    steps = [
        *([_step(study, "audit CORPUS", study.audit)] if study.audit.exists() else []),
        _step(study, "select CORPUS", study.candidates),
        *([_step(study, "triage --no-browser", study.triage)] if study.is_triaged else []),
        _step(study, "export-tasks", study.tasks),
        *_serving(study),
        _step(study, study.aggregate, study.treebank),
        *(_step(study, f"train --model {model.parent.name}", model) for model in models),
    ]
    if not models:
        steps.append(StageStatus("train", "models", "missing"))
    waiting = [step.command for step in steps if step.state != "done"]
    return Progress(
        study=str(study.folder),
        sides=study.settings.scheme.sides,
        simulated=any(step.simulated for step in steps),
        steps=steps,
        next=study.command(waiting[0] if waiting else f"predict {models[0].parent.name} FILE"),
    )


def _serving(study: Study) -> list[StageStatus]:
    """The server's step. New answers leave the treebank fresh, so training can go on."""
    if problem := database_problem(study):
        return [StageStatus("restore FILE", study.database.name, "stale", f"it is {problem}")]
    if not study.database.exists():
        return []
    with opened(study.database) as database:
        answers = scalar(database, "SELECT count(*) FROM answers")
    made = read_provenance(study.treebank) if study.treebank.exists() else Provenance()
    new = answers - (made.summary["served_answers"] if made.stage == "aggregate" else 0)
    detail = f"{answers:,} answers" + (f", {new:,} of them not yet aggregated" if new > 0 else "")
    return [StageStatus("serve", study.database.name, "done", detail)]


def _step(study: Study, command: str, output: Path) -> StageStatus:
    name = output.relative_to(study.folder).as_posix().removesuffix("/model.json")
    if not output.exists():
        return StageStatus(command, name, "missing")
    made = read_provenance(output)
    if changes := study.changes(output):
        return StageStatus(
            command, name, "stale", f"{' and '.join(changes)} changed", made.simulated
        )
    return StageStatus(command, name, "done", _describe(made), made.simulated)


def _describe(made: Provenance) -> str:
    """An output's main figures, in a few words."""
    result = made.summary
    match made.stage:
        case "audit":
            return str(result["verdict"])
        case "select":
            return f"{result['candidates']:,} candidates"
        case "triage":
            return f"{result['kept']:,} of {result['candidates']:,} candidates kept"
        case "export-tasks":
            return " + ".join(f"{batch['tasks']:,}" for batch in result["batches"]) + " tasks"
        case "aggregate":
            unfinished = result["unfinished_tasks"]
            return f"{result['sentences']:,} sentences; {unfinished:,} tasks need more judgments"
        case "train" if result["held_out"]:
            tested = f"{result['held_out']:,} held-out sentences of {result['treebank']}"
            return f"{result['accuracy']:.1%} on {tested}"
    return ""
