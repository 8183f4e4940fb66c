"""`status`: what is done, what is stale, and what to run next.

It must answer at once, so it reads records and counts, and never imports pandas.
"""

import shlex
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ibc_build.io.disk import database_error
from ibc_build.io.rows import column_name, delimited_rows
from ibc_build.io.spreadsheets import YES
from ibc_build.server.database import opened, scalar
from ibc_build.stages.shared.database import database_problem
from ibc_build.study.batches import read_batches
from ibc_build.study.choices import Draw, LabelsFrom
from ibc_build.study.folder import Study
from ibc_build.study.provenance import Provenance, read_provenance

ANNOTATE = "annotate --endpoint URL --model NAME"
WAYS_TO_COLLECT = {
    "serve": "for people",
    ANNOTATE: "for a language model",
    "aggregate REPORT": "for a platform's report",
}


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
    alternatives: dict[str, str]
    """The other commands that collect answers, with their uses."""


@dataclass(frozen=True)
class _Answers:
    """How many answers the server or the language models have given."""

    given: int = 0
    aggregated: int = 0

    @property
    def are_new(self) -> bool:
        return self.given > self.aggregated

    def __str__(self) -> str:
        new = f", {self.given - self.aggregated:,} of them not yet aggregated"
        return f"{self.given:,} answers{new if self.are_new else ''}"


def status(study: Study) -> Progress:
    """Each step of the study so far, and the command that leads on."""
    treebank = read_provenance(study.treebank) if study.treebank.exists() else Provenance()
    serving, served = _serving(study, treebank)
    asking, asked, screener = _asking(study)
    has_people = bool(served.given) or _has_judgments(study, treebank, simulated=False)
    preparing = [
        *([_step(study, "audit CORPUS", study.audit)] if study.audit.exists() else []),
        _step(study, "select CORPUS", study.candidates),
        *([_step(study, "triage --no-browser", study.triage)] if study.is_triaged else []),
        *([] if has_people or study.judgments.exists() else _too_little_gold(study)),
        _step(study, _export(study), study.tasks),
        *serving,
        *asking,
    ]
    models = sorted(study.models.glob("*/model.json"))
    trained = [_step(study, f"train --model {model.parent.name}", model) for model in models]
    using = [
        _step(study, study.aggregate, study.treebank),
        *([*_positions(study, screener), *trained] or [StageStatus("train", "models", "missing")]),
    ]
    unprepared = _waiting(preparing)
    finishing = _finishing(study, treebank) if has_people and using[0].state == "done" else {}
    command = (
        unprepared
        or _collecting(study, treebank, has_people, asked)
        or (study.aggregate if served.are_new or asked.are_new else None)
        or (next(iter(finishing)) if finishing and not treebank.summary["sentences"] else None)
        or _waiting(using)
        or (f"predict {models[0].parent.name} FILE" if models else "report")
    )
    needs_people = study.settings.vote.labels_from != LabelsFrom.MODELS and not has_people
    ways = WAYS_TO_COLLECT if needs_people and not unprepared else finishing
    taken = {command, ANNOTATE} if asked.given else {command}
    return Progress(
        study=str(study.folder),
        sides=study.settings.scheme.sides,
        simulated=any(step.simulated for step in using),
        steps=preparing + using,
        next=study.command(command),
        alternatives={study.command(way): use for way, use in ways.items() if way not in taken},
    )


def _waiting(steps: list[StageStatus]) -> str | None:
    return next((step.command for step in steps if step.state != "done"), None)


def _export(study: Study) -> str:
    """Unfiltered candidates are for positions, which need their tasks drawn at random."""
    is_first = study.candidates.exists() and not study.tasks.exists()
    is_unfiltered = is_first and read_provenance(study.candidates).summary.get("filter") == "none"
    return "export-tasks --draw random" if is_unfiltered else "export-tasks"


def _finishing(study: Study, treebank: Provenance) -> dict[str, str]:
    """The command that gets the judgments that tasks still need, if any do, with its use."""
    command = "serve" if study.database.exists() else "aggregate REPORT"
    unfinished = treebank.summary.get("unfinished_tasks")
    return {command: f"for the {unfinished:,} unfinished tasks"} if unfinished else {}


def _collecting(
    study: Study, treebank: Provenance, has_people: bool, asked: _Answers
) -> str | None:
    """The command that gets the answers without which the study can have no labels, if any."""
    source = study.settings.vote.labels_from
    if source != LabelsFrom.PEOPLE and not (asked.given or treebank.summary.get("model_judgments")):
        return ANNOTATE
    if source == LabelsFrom.MODELS or has_people or _has_judgments(study, treebank, simulated=True):
        return None
    if study.database.exists():
        return "serve"
    if study.simulated_report.exists():
        return f"aggregate {shlex.quote(str(study.simulated_report))}"
    return "simulate"


def _has_judgments(study: Study, treebank: Provenance, simulated: bool) -> bool:
    """Whether `aggregate` has read real workers' judgments, or simulated workers'."""
    if not study.judgments.exists() or read_provenance(study.judgments).simulated != simulated:
        return False
    return bool(treebank.summary.get("judgments", True))  # 0 if only models have answered.


def _too_little_gold(study: Study) -> list[StageStatus]:
    if not study.gold.exists():
        return []
    (_, header), *rows = [*delimited_rows(study.gold, ["path"], "utf-8")] or [(0, [])]
    paths = (dict(zip(map(column_name, header), cells, strict=True)) for _, cells in rows)
    active = sum(path.get("retired", "").strip().lower() not in YES for path in paths)
    needed = study.settings.workers.fewest_gold_paths
    detail = f"{active} of the {needed} gold questions that serve needs"
    return [StageStatus("gold", study.gold.name, "missing", detail)] if active < needed else []


def _serving(study: Study, treebank: Provenance) -> tuple[list[StageStatus], _Answers]:
    """The server's step. New answers leave the treebank fresh, so training can go on."""
    if problem := database_problem(study):
        step = StageStatus("restore FILE", study.database.name, "stale", f"it is {problem}")
        return [step], _Answers()
    if not study.database.exists():
        return [], _Answers()
    with opened(study.database) as database:
        given = scalar(database, "SELECT count(*) FROM answers")
    answers = _Answers(given, treebank.summary.get("served_answers", 0))
    return [StageStatus("serve", study.database.name, "done", str(answers))], answers


def _asking(study: Study) -> tuple[list[StageStatus], _Answers, str | None]:
    """The language models' step, their answers to tasks, and the one that screened last."""
    if not study.model_answers.exists():
        return [], _Answers(), None
    latest = "SELECT model FROM replies WHERE question = 'sentence' ORDER BY rowid DESC LIMIT 1"
    try:
        with closing(sqlite3.connect(study.model_answers, timeout=60)) as store:
            replies = Counter(
                dict(store.execute("SELECT question, count(*) FROM replies GROUP BY 1"))
            )
            screener = scalar(store, latest)
    except sqlite3.DatabaseError as error:
        remedy = "Restore the study from a backup."
        raise database_error(error, study.model_answers, remedy) from None
    answers = _Answers(replies["path"], _aggregated_from_models(study))
    detail = f"{answers}; {replies['sentence']:,} screened" if screener else str(answers)
    return [StageStatus(ANNOTATE, study.model_answers.name, "done", detail)], answers, screener


def _aggregated_from_models(study: Study) -> int:
    if not study.judgments.exists():
        return 0
    from pyarrow import parquet

    with parquet.ParquetFile(study.judgments) as file:
        sources: list[str] = file.read(["source"]).to_pydict().get("source", [])
    return sources.count("annotate")


def _positions(study: Study, screener: str | None) -> list[StageStatus]:
    """A step for a study that has positions, or has drawn the random sample that they need."""
    if study.positions.exists():
        made = read_provenance(study.positions)
        words = [] if made.summary["source"] == study.candidates.name else ["CORPUS"]
        words += [word for column in made.summary["by"] for word in ("--by", column)]
        model = made.summary["model"]
        words += ["--labels", "side"] if not model and made.summary["labels"] == "side" else []
    elif any(
        batch.draw == Draw.RANDOM and (batch.selection or {}).get("filter") == "none"
        for batch in read_batches(study.tasks)
    ):
        words, model = ["--by", "side" if study.settings.scheme.sides else "COLUMN"], screener
    else:
        return []
    words += ["--model", model] if model else []
    return [_step(study, shlex.join(["estimate", *words]), study.positions)]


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
        case "estimate":
            return f"{len(result['positions']):,} positions"
        case "train" if result["held_out"]:
            tested = f"{result['held_out']:,} held-out sentences of {result['treebank']}"
            return f"{result['accuracy']:.1%} on {tested}"
    return ""
