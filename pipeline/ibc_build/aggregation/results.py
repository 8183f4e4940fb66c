"""All that `aggregate` makes of a study's judgments: its tables and its figures."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from ibc_build.aggregation import judgments, labelling, statistics
from ibc_build.aggregation.alt_test import AltTest
from ibc_build.aggregation.categories import positions
from ibc_build.aggregation.judgments import Kind, Source
from ibc_build.aggregation.labelled_trees import LabelledTrees, build_treebank
from ibc_build.aggregation.review import doubtful
from ibc_build.aggregation.worker_scores import WorkerStatus
from ibc_build.aggregation.worker_stats import worker_stats
from ibc_build.study.batches import BatchRecord
from ibc_build.study.provenance import Provenance
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings, VoteSettings
from ibc_build.util.errors import InputError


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


class Served(NamedTuple):
    """What the annotation server has."""

    answers: pd.DataFrame
    profiles: pd.DataFrame
    codebooks: list[Scheme]


class Inputs(NamedTuple):
    tasks: pd.DataFrame
    batches: list[BatchRecord]
    key: pd.DataFrame
    unexported_gold: int
    answers: pd.DataFrame
    corrections: pd.DataFrame
    origin: Provenance
    problems: list[str]
    served: Served


class Outputs(NamedTuple):
    workers: pd.DataFrame
    review: pd.DataFrame
    unfinished: pd.DataFrame
    treebank: LabelledTrees


def compute(
    inputs: Inputs, settings: Settings, budget: VoteSettings
) -> tuple[Outputs, Aggregation]:
    """Make every output table and figure from the input tables, without touching a file."""
    tasks, key, scheme = inputs.tasks, inputs.key, settings.scheme
    simulated = inputs.origin.simulated
    labelled = labelling.label_tasks(inputs.answers, tasks, key, settings)
    workers, votes, voted, assessed, counts = labelled
    by_model, rules = inputs.answers["kind"] == Kind.MODEL, labelling.label_rules(assessed)
    answers, people = inputs.answers[~by_model], workers[workers["kind"] != Kind.MODEL]
    _check_screening(answers, people, settings)
    first, total = judgments.nth_tries(inputs.answers, 1), judgments.count_judgments(answers)
    workers = workers.merge(worker_stats(first, labelled, scheme), how="left")
    corrector = Kind.SIMULATED if simulated else Kind.HUMAN
    corrected = labelling.correct(voted, inputs.corrections, corrector)
    review = doubtful(voted, inputs.corrections, tasks, rules)
    unfinished = labelling.judgments_needed(labelled, budget)
    treebank = build_treebank(tasks[~tasks["gold"]], corrected, settings)
    nodes = treebank.nodes
    summary = Aggregation(
        simulated=simulated,
        method=rules.method,
        labels_from=rules.labels_from,
        rests_on=labelling.rests_on(treebank.labels_by_basis),
        labels_by_basis=treebank.labels_by_basis,
        models=assessed.alt_tests,
        model_judgments=judgments.count_judgments(inputs.answers[by_model]),
        partner=assessed.partner,
        sentences=treebank.sentences,
        judgments=total,
        repeated_judgments=total - judgments.count_judgments(first[first["kind"] != Kind.MODEL]),
        counted_judgments=judgments.count_judgments(votes),
        sources=dict(Counter(votes["source"][votes["step"] == 1].to_numpy())),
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
    return Outputs(workers, review, unfinished, treebank), summary


def _codebooks(votes: pd.DataFrame, inputs: Inputs) -> list[dict[str, Any]]:
    """A platform shows the codebook of a task's batch. The server records what it shows."""
    tasks, is_served = inputs.tasks, votes["source"] == Source.SERVER
    judged = positions(votes["task"][~is_served], pd.Index(tasks["id"]))
    numbers = pd.unique(tasks["batch"].to_numpy()[judged])
    schemes = [inputs.batches[number - 1].scheme for number in sorted(numbers)]
    schemes += inputs.served.codebooks if is_served.any() else []
    distinct = (each for n, each in enumerate(schemes) if each and each not in schemes[:n])
    return [scheme.model_dump(mode="json") for scheme in distinct]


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
