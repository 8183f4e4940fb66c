"""`aggregate`: from workers' judgments to the treebank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from ibc_build.aggregation import judgments, labelling, statistics
from ibc_build.aggregation.alt_test import AltTest
from ibc_build.aggregation.judgments import NODE, Kind, Source
from ibc_build.aggregation.labelled_trees import LabelledTrees, build_treebank
from ibc_build.aggregation.majority_vote import tally
from ibc_build.aggregation.review import doubtful, read_review, write_review
from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.aggregation.worker_stats import worker_stats
from ibc_build.io.files import AnyPath, paths, write_text
from ibc_build.io.tables import write_csv
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.stages.shared.collected import Delivery, gather
from ibc_build.stages.shared.database import check_database
from ibc_build.study.batches import BatchRecord, read_batches
from ibc_build.study.choices import VotingMethod
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings, VoteSettings
from ibc_build.tasks.gold import answer_key, read_gold
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.columns import with_metadata
from ibc_build.treebank.formats import TREEBANK
from ibc_build.util.errors import InputError, check_choice


@dataclass(frozen=True)
class Aggregation:
    """The figures about judgments, workers and agreement are people's, and never a model's."""

    simulated: bool
    method: str
    labels_from: str
    rests_on: str
    """Who gave the treebank's labels: human, model, mixed or simulated."""
    labels_by_basis: dict[str, int]
    models: dict[str, AltTest]
    model_judgments: int
    partner: str | None
    """The model that stands in for a worker in a mixed study."""
    sentences: int
    judgments: int
    repeated_judgments: int
    counted_judgments: int
    """Trusted workers' first judgments of tasks that are not gold."""
    sources: dict[str, int]
    """Where those came from."""
    unfinished_tasks: int
    judgments_needed: int
    codebooks: list[dict[str, Any]]
    """Each different `Scheme` that was shown to workers, where that was recorded."""
    gold: dict[str, int]
    workers: statistics.WorkerFigures
    votes: statistics.VoteFigures
    agreement: statistics.AgreementFigures
    treebank: statistics.TreebankFigures
    problems: list[str]
    served_answers: int
    """How many answers the annotation server had."""


class _Served(NamedTuple):
    """What the annotation server has."""

    answers: pd.DataFrame
    profiles: pd.DataFrame
    codebooks: list[Scheme]


class _Inputs(NamedTuple):
    tasks: pd.DataFrame
    phrases: Mapping[str, Sequence[str]]
    key: pd.DataFrame
    unexported_gold: int
    answers: pd.DataFrame
    corrections: pd.DataFrame
    origin: Provenance
    problems: list[str]
    served: _Served
    batches: list[BatchRecord]


class _Outputs(NamedTuple):
    workers: pd.DataFrame
    review: pd.DataFrame
    unfinished: pd.DataFrame
    treebank: LabelledTrees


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
        outputs, summary = _compute(inputs, settings, budget=study.settings.vote)
        _write(study, inputs, outputs, summary, options={"method": method} if method else {})
    return summary


def _read(study: Study, delivery: Delivery) -> _Inputs:
    tasks, choices = read_output(study.tasks), study.settings.scheme.answers
    gold = read_gold(study.gold, choices)
    phrases, gold_tasks = phrases_by_task(tasks), set(tasks.loc[tasks["gold"], "id"])
    key = answer_key(gold, phrases, study.gold)
    served = _served(study)
    answers, origin, problems = gather(study, delivery, served.answers, phrases, gold_tasks)
    ours = {task: steps for task, steps in phrases.items() if task not in gold_tasks}
    written = read_review(study.review, study.votes, ours, choices, origin.simulated)
    unexported, batches = len(gold) - len(key), read_batches(study.tasks)
    return _Inputs(
        tasks, ours, key, unexported, answers, written, origin, problems, served, batches
    )


def _compute(
    inputs: _Inputs, settings: Settings, budget: VoteSettings
) -> tuple[_Outputs, Aggregation]:
    """Make every output table and figure from the input tables, without touching a file."""
    tasks, key, scheme = inputs.tasks, inputs.key, settings.scheme
    simulated = inputs.origin.simulated
    labelled = labelling.label_tasks(inputs.answers, tasks, key, settings)
    workers, votes, voted, assessed = labelled
    by_model, rules = inputs.answers["kind"] == Kind.MODEL, labelling.label_rules(assessed)
    answers, people = inputs.answers[~by_model], workers[workers["kind"] != Kind.MODEL]
    _check_screening(answers, people, settings)
    corrector = Kind.SIMULATED if simulated else Kind.HUMAN
    corrected = labelling.correct(voted, inputs.corrections, corrector)
    review = doubtful(voted, inputs.corrections, inputs.phrases, rules)
    unfinished = labelling.judgments_needed(labelled, budget)
    treebank = build_treebank(tasks[~tasks["gold"]], corrected, settings)
    nodes = treebank.nodes
    counts = tally(votes, NODE, scheme.answers)
    counts = counts.reindex(pd.MultiIndex.from_frame(nodes[NODE]), fill_value=0)
    counts = counts.set_axis(nodes.index)
    first, total = judgments.nth_tries(inputs.answers, 1), judgments.count_judgments(answers)
    summary = Aggregation(
        simulated=simulated,
        method=rules.method,
        labels_from=rules.labels_from,
        rests_on=labelling.rests_on(treebank.labels_by_basis),
        labels_by_basis=treebank.labels_by_basis,
        models=assessed.alt_tests,
        model_judgments=judgments.count_judgments(inputs.answers[by_model]),
        partner=assessed.partner,
        sentences=len(treebank.table),
        judgments=total,
        repeated_judgments=total - judgments.count_judgments(first[first["kind"] != Kind.MODEL]),
        counted_judgments=judgments.count_judgments(votes),
        sources=dict(Counter(votes.loc[votes["step"] == 1, "source"].tolist())),
        unfinished_tasks=len(unfinished),
        judgments_needed=int(unfinished["judgments_needed"].sum()),
        codebooks=_codebooks(votes, inputs),
        gold={
            "scored": len(key),
            "retired_or_changed": int(tasks["gold"].sum()) - len(key),
            "not_exported": inputs.unexported_gold,
        },
        problems=inputs.problems,
        served_answers=len(inputs.served.answers),
        workers=statistics.WorkerFigures.of(people),
        votes=statistics.VoteFigures.of(nodes, counts, unfinished["task"], settings.vote, scheme),
        agreement=statistics.AgreementFigures.of(nodes, counts, scheme),
        treebank=treebank.figures,
    )
    workers = workers.merge(worker_stats(first, votes, scheme), how="left")
    return _Outputs(workers, review, unfinished, treebank), summary


def _codebooks(votes: pd.DataFrame, inputs: _Inputs) -> list[dict[str, Any]]:
    """A platform shows the codebook of a task's batch. The server records what it shows."""
    tasks, is_served = inputs.tasks, votes["source"] == Source.SERVER
    numbers = set(tasks.loc[tasks["id"].isin(votes["task"][~is_served].unique()), "batch"])
    schemes = [inputs.batches[number - 1].scheme for number in sorted(numbers)]
    schemes += inputs.served.codebooks if is_served.any() else []
    distinct = (each for n, each in enumerate(schemes) if each and each not in schemes[:n])
    return [scheme.model_dump(mode="json") for scheme in distinct]


def _write(
    study: Study, inputs: _Inputs, outputs: _Outputs, summary: Aggregation, options: dict[str, Any]
) -> None:
    """Write the judgments first, so that they are safe, and the treebank last, so that it shows as
    stale unless all the rest was written."""
    simulated = inputs.origin.simulated
    write_parquet(study.judgments, inputs.answers, judgments.JUDGMENTS, inputs.origin, private=True)
    for path, rows in (
        (study.workers, outputs.workers.merge(inputs.served.profiles, how="left")),
        (study.votes, outputs.treebank.nodes),
        (study.unfinished, outputs.unfinished),
    ):
        write_csv(path, rows.assign(simulated=simulated), private=path == study.workers)
    write_review(study.review, outputs.review.assign(simulated=simulated), inputs.corrections)
    write_text(study.brackets(simulated), outputs.treebank.brackets)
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
    table = outputs.treebank.table.assign(simulated=simulated)
    write_parquet(study.treebank, table, schema, provenance)


def _served(study: Study) -> _Served:
    check_database(study)
    if not study.database.exists():
        return _Served(pd.DataFrame(), pd.DataFrame(columns=["worker"]), [])
    with opened(study.database) as database:
        answers = records.read_answers(database).assign(place=str(study.database))
        return _Served(answers, records.read_profiles(database), records.read_codebooks(database))


def _check_screening(answers: pd.DataFrame, workers: pd.DataFrame, settings: Settings) -> None:
    """Refuse to go on if so many workers are out that a setting or the download must be wrong."""
    rules, from_platforms = settings.workers, (answers["source"] != Source.SERVER).any()
    if from_platforms and rules.quiz_pass and not workers["gold_seen"].any():
        raise InputError(
            "no judgment is of a path in gold.csv, so no worker can pass the quiz. Download the "
            "report with its test questions, or set workers.quiz_pass = 0 in study.toml."
        )
    abroad = workers[workers["status"] == WorkerStatus.WRONG_COUNTRY]
    if 2 * abroad["tasks"].sum() > workers["tasks"].sum():
        countries = ", ".join(abroad["country"].value_counts().index[:10])
        raise InputError(
            f"{abroad['tasks'].sum()} of {workers['tasks'].sum()} judgments come from outside "
            f"{', '.join(rules.countries)}: from {countries}. List the countries to allow in "
            "workers.countries in study.toml, or set it to [] to allow all."
        )
