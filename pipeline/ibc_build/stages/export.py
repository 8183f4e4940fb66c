"""`export-tasks`: from candidates to parsed tasks, and a job to upload."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ibc_build.io.files import write_text
from ibc_build.io.tables import text_column
from ibc_build.parsing.parser import Parser
from ibc_build.platforms import labelstudio
from ibc_build.platforms.crowdflower import job
from ibc_build.platforms.uploads import suffix_of, write_upload
from ibc_build.selection.active_learning.features import Featurizer, is_left_or_right
from ibc_build.stages.shared.candidates import draw_candidates, spare_candidates
from ibc_build.stages.shared.paths import study_partisan_words
from ibc_build.study import costs
from ibc_build.study.batches import BatchRecord, read_batches
from ibc_build.study.choices import Draw, PathRule, Platform
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance
from ibc_build.study.settings import Settings
from ibc_build.study.summaries import summarise_selection
from ibc_build.tasks import drawing
from ibc_build.tasks.gold import GoldPath, answer_key, read_gold, starter_ids
from ibc_build.tasks.rows import fitting_gold, gold_rows, task_rows, with_context
from ibc_build.tasks.table import (
    add_tasks,
    check_same_sides,
    check_sides,
    context_by_task,
    phrases_by_task,
    read_tasks,
)
from ibc_build.tasks.units import units_with_gold
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.errors import InputError, check_choice

PAPERS_COUNT = 7000
SMALLEST_POOL = 10_000
"""A small batch is chosen from this many candidates too, since ranking them takes only seconds."""


@dataclass(frozen=True)
class Export:
    tasks: int
    """The study's total, not counting gold."""
    added: int
    requested: int
    gold: int
    starter_gold: int
    """How many of those are the model-labelled ones that every study starts with."""
    batch: int
    file: str
    """The file to upload for the latest batch."""
    format: Platform
    phrases_per_task: float
    partisan_words: list[str]
    cost: costs.Cost
    """What the latest batch will cost."""
    draw: Draw
    pool: int | None
    """How many candidates the latest batch was drawn from."""
    drawn: int
    expected_sided: float | None
    """The share of it that is expected to take a side, if there is a model to say."""
    ranker: Literal["fits", "borrowed", "unfit"] = "fits"
    """The ranker learnt left and right in English. It is borrowed for a study of other sides."""
    unusable_gold: int = 0
    """How many gold paths were left out, because they do not fit the study's tasks."""
    asked_draw: Draw = Draw.RANKED
    """With no model to rank by, `draw` is random although this is ranked."""


def export_tasks(
    study: Study,
    *,
    count: int | None = None,
    draw: Draw = Draw.RANKED,
    format: Platform = Platform.CROWDFLOWER,
    parser: str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> Export:
    """Bring the study up to `count` tasks, and write the job. No earlier task changes.

    Without a count, a new study gets the paper's 7,000, and one that has tasks gets no more.
    """
    suffix = suffix_of(format)
    check_choice("draw", draw, Draw)
    study.require(study.candidates, "select CORPUS")
    with study.locked():
        settings = study.settings
        if count is None:
            count = 0 if study.tasks.exists() else PAPERS_COUNT
        settings.say.require_complete(study.toml)
        written = read_gold(study.gold, settings.scheme.answers)
        exported = set(read_tasks(study.tasks)["id"])
        fitting = {path.id for path in fitting_gold(written, settings)}
        gold = [path for path in written if path.id in exported or path.id in fitting]
        if len(gold) < (size := settings.workers.quiz_size):
            unfit = (
                f" Its other {len(written) - len(gold)} paths do not fit the study's language, "
                "context or whole sentences."
            )
            raise InputError(
                f"the quiz needs {size} gold paths, not {len(gold)}, and `serve` needs "
                f"{settings.workers.fewest_gold_paths}. Make some with `{study.command('gold')}`, "
                f"or lower workers.quiz_size.{unfit if len(written) > len(gold) else ''}",
                study.gold,
            )
        chosen = Parser(settings, study.parses, parser, scheduler)
        added = _extend(study, gold, count, Draw(draw), chosen, seed)
        tasks, batches = read_tasks(study.tasks), read_batches(study.tasks)
        _write_job(study, tasks, batches, gold, format)
    ordinary, latest = tasks[~tasks["gold"]], batches[-1]
    return Export(
        tasks=len(ordinary),
        added=added,
        requested=count,
        gold=len(gold),
        starter_gold=len({path.id for path in gold} & starter_ids()),
        batch=len(batches),
        file=str(study.batch_file(len(batches), suffix)),
        format=format,
        phrases_per_task=round(float(ordinary["path"].map(len).mean()), 2),
        partisan_words=latest.partisan_words,
        cost=_cost(tasks, len(batches), settings),
        draw=latest.draw,
        pool=latest.pool,
        drawn=latest.tasks,
        expected_sided=latest.expected_sided,
        ranker=_ranker_fit(settings),
        asked_draw=Draw(draw),
        unusable_gold=len(written) - len(gold),
    )


def _ranker_fit(settings: Settings) -> Literal["fits", "borrowed", "unfit"]:
    if not Featurizer(settings.language, codebook=settings.scheme).has_ranker:
        return "unfit"
    return "fits" if is_left_or_right(settings.scheme) else "borrowed"


def _extend(
    study: Study, gold: Sequence[GoldPath], count: int, draw: Draw, parser: Parser, seed: int
) -> int:
    """Add a batch if the count calls for one, and any new gold. Returns the batch's size."""
    if not study.tasks.exists() and any(study.export.glob("tasks*")):
        problem = "tasks were exported, but this file is gone. Restore it, or start a new study."
        raise InputError(problem, study.tasks)
    settings, tasks, before = study.settings, read_tasks(study.tasks), read_batches(study.tasks)
    check_sides(tasks, settings.scheme.sides, study.toml)
    ordinary, batches = tasks[~tasks["gold"]], before.copy()
    rows: list[dict[str, Any]] = []
    if count > len(ordinary) and (new := _new_batch(study, tasks, gold, count, draw, parser, seed)):
        rows, record = new
        batches.append(record)
    elif not batches:
        raise InputError(f"--count {count} gives no tasks. Ask for at least 2.")
    elif not _is_judged(study, ordinary[ordinary["batch"] == len(batches)]):
        # The wording is often edited between export and upload.
        batches[-1] = batches[-1].model_copy(update={"scheme": settings.scheme})
    exported, texts = set(tasks["id"]), [*ordinary["text"], *(row["text"] for row in rows)]
    unexported = [path for path in gold if path.id not in exported]
    new_gold = gold_rows(_in_context(study, unexported), texts, settings)
    if new_gold or batches != before:
        add_tasks(study.tasks, rows + new_gold, batches)
    return len(rows)


def _in_context(study: Study, gold: Sequence[GoldPath]) -> Sequence[GoldPath]:
    """If tasks are shown between their neighbours, gold must be too, or it would stand out."""
    if not (gold and study.settings.tasks.context):
        return gold
    own = read_output(study.candidates, ids=[sentence_id(path.text) for path in gold])
    gold = [with_context(path, own) for path in gold]
    if bare := next((path for path in gold if not path.context), None):
        raise InputError(
            "this sentence is not a candidate, so it has no neighbours and would stand out. Write "
            "them in the columns context_before and context_after, or retire it and run "
            f"`{study.command('gold')}`.",
            study.gold,
            bare.line,
        )
    return gold


def _is_judged(study: Study, tasks: pd.DataFrame) -> bool:
    if not study.judgments.exists() or read_provenance(study.judgments).simulated:
        return False
    return bool(read_output(study.judgments, ["task"])["task"].isin(tasks["id"]).any())


def _new_batch(
    study: Study,
    tasks: pd.DataFrame,
    gold: Sequence[GoldPath],
    count: int,
    draw: Draw,
    parser: Parser,
    seed: int,
) -> tuple[list[dict[str, Any]], BatchRecord] | None:
    """The rows that bring the study up to `count` tasks, unless no candidate is left."""
    settings, rng, ordinary = study.settings, np.random.default_rng(seed), tasks[~tasks["gold"]]
    check_same_sides(ordinary, read_output(study.candidates, ["id", "side", "author"]))
    gold_texts = [*tasks.loc[tasks["gold"], "text"], *(path.text for path in gold)]
    spare = spare_candidates(study, {*ordinary["id"], *map(sentence_id, gold_texts)})
    wanted = drawing.quotas(spare, ordinary, count, settings.scheme.groups)
    if not any(wanted.values()):
        return None
    partisan = study_partisan_words(study)
    drawn, draw, pool, screened_by = draw_candidates(
        study, spare, wanted, draw, rng, parser, partisan, SMALLEST_POOL
    )
    inputs = [study.candidates, study.triage] if study.is_triaged else [study.candidates]
    made = study.provenance(["select", "parser", "tasks"], inputs)
    selection = summarise_selection(study)
    parsed_by = "none" if settings.tasks.path == PathRule.SENTENCE else parser.name
    if study.is_triaged:
        screened_by = screened_by or read_provenance(study.triage).summary.get("screened_by")
    return task_rows(drawn, parser, partisan), BatchRecord(
        tasks=len(drawn),
        scheme=settings.scheme,
        selection=selection.figures if selection else None,
        sources=list(selection.sources) if selection else [],
        draw=draw,
        pool=pool,
        screened_by=screened_by,
        expected_sided=round(float(drawn["sided"].mean()), 3) if "sided" in drawn else None,
        parser="corpus" if "" not in set(text_column(drawn, "tree")) else parsed_by,
        partisan_words=partisan,
        settings=made.settings,
        inputs=made.inputs,
        seed=seed,
    )


def _cost(tasks: pd.DataFrame, batch: int, settings: Settings) -> costs.Cost:
    rows = tasks[tasks["gold"] | (tasks["batch"] == batch)]
    return costs.cost(int((~rows["gold"]).sum()), costs.Steps.of(rows), settings)


def _write_job(
    study: Study,
    tasks: pd.DataFrame,
    batches: Sequence[BatchRecord],
    gold: Sequence[GoldPath],
    format: Platform,
) -> None:
    """Write export/, with the wording of the latest batch's record.

    The latest CSV follows gold.csv, which is often reviewed between export and upload. Earlier
    ones are written only if they are missing.
    """
    settings, phrases = study.settings, phrases_by_task(tasks)
    settings = settings.model_copy(update={"scheme": batches[-1].scheme or settings.scheme})
    key, steps = answer_key(gold, phrases, study.gold), max(map(len, phrases.values()))
    context = context_by_task(tasks)
    for number in range(1, len(batches) + 1):
        batch = tasks[~tasks["gold"] & (tasks["batch"] == number)]
        file = study.batch_file(number, suffix_of(format))
        if format == Platform.LABELSTUDIO or number == len(batches) or not file.exists():
            units = units_with_gold(batch["id"], phrases, key, context)
            write_upload(file, units, phrases, settings)
    if format == Platform.LABELSTUDIO:
        files = labelstudio.project_files(settings, steps, bool(context))
    else:
        numbers = range(1, len(batches) + 1)
        prices = {study.batch_file(n).name: _cost(tasks, n, settings) for n in numbers}
        files = job.job_files(settings, steps, len(gold), prices, bool(context))
    for name, content in files.items():
        write_text(study.export / name, content)
