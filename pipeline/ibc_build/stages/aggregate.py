"""`aggregate`: from workers' judgments to the treebank."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from ibc_build.aggregation import judgments
from ibc_build.aggregation.judgments import Kind
from ibc_build.aggregation.results import Aggregation, Inputs, Outputs, Served, compute
from ibc_build.aggregation.review import read_review, write_review
from ibc_build.io.files import AnyPath, paths, replacing
from ibc_build.io.tables import write_csv
from ibc_build.server.database import opened
from ibc_build.stages.shared.collected import Delivery, gather
from ibc_build.stages.shared.database import check_database
from ibc_build.study.batches import read_batches
from ibc_build.study.choices import VotingMethod
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parts
from ibc_build.tasks.gold import answer_key, read_gold
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.columns import with_metadata
from ibc_build.treebank.formats import TREEBANK
from ibc_build.util.errors import InputError, check_choice


def aggregate(
    study: Study,
    reports: AnyPath | Sequence[AnyPath] = (),
    *,
    method: VotingMethod | None = None,
    kind: Literal["human", "model"] | None = None,
    model: str | None = None,
    encoding: str = "utf-8",
) -> Aggregation:
    """Add the reports and the server's answers to the study, score the workers, and vote.

    `method` overrides study.toml's for the labels, but not for how many judgments tasks need.
    `kind` says who gave the reports, as it must for a plain table, and `model` names their model.
    """
    if kind not in (None, "human", "model") or (model is not None and kind == "human"):
        raise InputError("give either --kind human, or --model NAME.")
    if model is not None and not (model := model.strip()):
        raise InputError("--model needs the model's name.")
    given_by = Kind.MODEL if model else Kind(kind) if kind else None
    delivery = Delivery(paths(reports), encoding, given_by, model)
    study.require(study.tasks, "export-tasks")
    with study.locked():
        settings = study.settings
        if method:
            check_choice("method", method, VotingMethod)
            settings = settings.changed("vote", method=method)
        inputs = _read(study, delivery)
        pa.default_memory_pool().release_unused()  # What the reports took
        with threadpool_limits(1, "blas"):  # The matrices are small, so more threads only wait.
            outputs, summary = compute(inputs, settings, budget=study.settings.vote)
        _write(study, inputs, outputs, summary, options={"method": method} if method else {})
    return summary


def _read(study: Study, delivery: Delivery) -> Inputs:
    tasks, choices = read_output(study.tasks, lists_in_arrow=True), study.settings.scheme.answers
    gold = read_gold(study.gold, choices)
    phrases, gold_tasks = phrases_by_task(tasks), set(tasks.loc[tasks["gold"], "id"])
    key = answer_key(gold, phrases, study.gold)
    served = _served(study)
    answers, origin, problems = gather(study, delivery, served.answers, phrases, gold_tasks)
    ours = {task: steps for task, steps in phrases.items() if task not in gold_tasks}
    written = read_review(
        study.review, study.votes, ours, choices, origin.simulated, study.treebank
    )
    unexported, batches = len(gold) - len(key), read_batches(study.tasks)
    return Inputs(tasks, batches, key, unexported, answers, written, origin, problems, served)


def _write(
    study: Study, inputs: Inputs, outputs: Outputs, summary: Aggregation, options: dict[str, Any]
) -> None:
    """Write the judgments first, so that they are safe, and the treebank last, so that it shows as
    stale unless all the rest was written."""
    simulated = inputs.origin.simulated
    judgments.write_judgments(study.judgments, inputs.answers, inputs.origin)
    for path, rows in (
        (study.workers, outputs.workers.merge(inputs.served.profiles, how="left")),
        (study.votes, outputs.treebank.nodes),
        (study.unfinished, outputs.unfinished),
    ):
        write_csv(path, rows.assign(simulated=simulated), private=path == study.workers)
    write_review(study.review, outputs.review.assign(simulated=simulated), inputs.corrections)
    with replacing(study.brackets(simulated)) as partial, partial.open("wb") as file:
        file.writelines(outputs.treebank.brackets)
    study.brackets(not simulated).unlink(missing_ok=True)
    provenance = study.provenance(
        ["workers", "vote"],
        [study.gold, study.judgments, study.review],
        options=options,
        sources=inputs.origin.sources,
        simulated=simulated,
        codebook=study.settings.scheme,
        stage="aggregate",
        summary={name: value for name, value in asdict(summary).items() if name != "problems"},
    )
    schema = with_metadata(TREEBANK, inputs.tasks.columns)
    tables = (part.assign(simulated=simulated) for part in outputs.treebank.table())
    parts = (pa.Table.from_pandas(table, schema, preserve_index=False) for table in tables)
    write_parts(study.treebank, parts, schema, provenance)


def _served(study: Study) -> Served:
    check_database(study)
    if not study.database.exists():
        return Served(pd.DataFrame(), pd.DataFrame(columns=["worker"]), [])
    from ibc_build.server import records  # It brings an HTTP client, which is slow to import.

    with opened(study.database) as database:
        answers = records.read_answers(database).assign(place=str(study.database))
        return Served(answers, records.read_profiles(database), records.read_codebooks(database))
