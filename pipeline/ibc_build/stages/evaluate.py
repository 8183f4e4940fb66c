"""`evaluate`: the paper's Table 1, by cross-validation."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ibc_build.evaluation import accuracy, splitting
from ibc_build.evaluation.accuracy import PREDICTIONS, Accuracy
from ibc_build.evaluation.cross_validation import cross_validate
from ibc_build.evaluation.examples import read_examples
from ibc_build.evaluation.protocol import EvaluationRules, Labels
from ibc_build.io.files import AnyPath
from ibc_build.models.hyperparameters import Hyperparameters
from ibc_build.models.registry import (
    MODELS,
    TABLE_1,
    Trainer,
    check_language,
    check_options,
    english_defaults,
    given_options,
)
from ibc_build.parsing.parser import Parser
from ibc_build.stages.shared.training import parser_for, parsing_of
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance, read_provenance
from ibc_build.study.sources import find_source
from ibc_build.util.errors import InputError, check_range

BASELINE = "lr1"


@dataclass(frozen=True)
class Result:
    """A row of the table."""

    accuracy: float
    interval: tuple[float, float]
    margin: float
    """Its accuracy minus that of lr1."""
    p_value: float | None
    """Of the paired test against lr1."""
    phrases: Accuracy | None
    """On the labelled phrases that are not also phrases of a training sentence."""
    switches: Accuracy | None
    """On the sentences that switch polarity."""
    lexicon_only: Accuracy | None
    seconds: float
    settings: dict[str, Any]
    correlation: float | None
    """On an ordered scale, Pearson's r of the model's expected value with the label's."""
    mean_error: float | None
    """The mean absolute difference between those."""


@dataclass(frozen=True)
class Evaluation:
    treebank: str
    parsers: list[str]
    """What made the trees: a parser's name, or "given" if they came with the file."""
    simulated: bool
    labels: str
    protocol: str
    sentences: int
    left_out: dict[str, int]
    guessing: float
    """The majority baseline: the accuracy of always predicting the commonest label."""
    folds: int
    authors: int | None
    """None unless authors are known and none is in two folds."""
    models: dict[str, Result]
    """Those just evaluated, and those of earlier runs on the same folds."""
    discarded: list[str]
    """Models whose earlier results were for other folds or trees."""
    rests_on: str
    """Who gave the labels: human, model, mixed or simulated. It is empty if that is not known."""
    values: dict[str, float]
    """Each label's value, on an ordered scale."""


class _Run(NamedTuple):
    rows: pd.DataFrame
    seconds: float
    settings: dict[str, Any]


def evaluate(
    study: Study,
    treebank: AnyPath | None = None,
    *,
    models: str | Sequence[str] = (),
    folds: int = 10,
    labels: str = EvaluationRules.labels,
    protocol: str = EvaluationRules.protocol,
    neutral: bool = EvaluationRules.neutral,
    balance: bool = EvaluationRules.balance,
    vectors: AnyPath | None = None,
    encoder: AnyPath | None = None,
    optimizer: str | None = None,
    iterations: int | None = None,
    dimensions: int | None = None,
    l2: float | None = None,
    parser: str | None = None,
    scheduler: str | None = None,
    seed: int = 0,
) -> Evaluation:
    """Cross-validate `models`, by default the rows of Table 1, and write evaluation.parquet.

    With the address of a Dask `scheduler`, the cluster's workers each take a fold at a time.
    """
    rules = EvaluationRules(labels, protocol, neutral, balance)
    given = given_options(vectors, encoder, optimizer, iterations, dimensions, l2)
    hyperparameters = Hyperparameters(**given)
    names = [models] if isinstance(models, str) else list(models)
    check_options(names or TABLE_1, given)
    check_range("folds", folds, 2, 1000)
    source, provenance = find_source(study, treebank, candidates=labels == Labels.SIDE)
    can_parse = Parser(study.settings, choice=parser).suits_language
    chosen = parser_for(study, source, rules, names or (TABLE_1 if can_parse else []), parser)
    parsing = parsing_of(study, source, rules, chosen)
    check_language(names, given, parsing.language)
    examples = read_examples(source, rules, study.settings.scheme, chosen)
    rules, rng = examples.rules, np.random.default_rng(seed)
    splits = splitting.cross_validation(examples.sentences, folds, rules, rng)
    if not splits:
        raise InputError("some label has only one sentence. Collect more judgments.", source)
    tested = [sentence for split in splits for sentence in split.held_out]
    if not names:
        has_phrases = any(len(sentence.labels) > 1 for sentence in tested)
        names = [
            name
            for name in TABLE_1
            if (has_phrases or not MODELS[name].phrases)
            and (parsing.parsers or not MODELS[name].needs_trees)
            and not english_defaults(name, given, parsing.language)
        ]
    provenance.stage, provenance.codebook = "evaluate", examples.codebook
    provenance.options = asdict(rules) | {
        "folds": len(splits),
        "parsing": parsing.model_dump(mode="json"),
    }
    provenance.seed, provenance.simulated = seed, examples.simulated

    runs: dict[str, _Run] = {}
    discarded: list[str] = []
    trainers = [
        Trainer(name, hyperparameters, tested) for name in dict.fromkeys([BASELINE, *names])
    ]
    for trainer in trainers:
        runs[trainer.name] = _timed_run(trainer, splits, examples.labels, seed, scheduler)
        # Each model is saved when it is done, because the next may take an hour. The baseline
        # waits for the first, so that a run which fails replaces no earlier results.
        if trainer.name == BASELINE and len(trainers) > 1:
            continue
        study.create()
        with study.locked():
            earlier, lost = _earlier(study.evaluation, provenance, runs[BASELINE])
            discarded += lost
            kept = {name: run for name in MODELS if (run := (earlier | runs).get(name))}
            summary = Evaluation(
                treebank=source.name,
                parsers=parsing.names,
                simulated=examples.simulated,
                labels=str(labels),
                protocol=str(protocol),
                sentences=len(tested),
                left_out=examples.counting_unused(len(tested)),
                guessing=accuracy.majority_baseline(runs[BASELINE].rows),
                folds=len(splits),
                authors=splitting.count_authors(tested) if splits[0].by_author else None,
                models={
                    name: _result(run, kept[BASELINE], examples.were_filtered, seed)
                    for name, run in kept.items()
                },
                discarded=[name for name in discarded if name not in kept],
                rests_on=examples.rests_on,
                values=examples.codebook.values,
            )
            provenance.summary = asdict(summary)
            table = pd.concat([run.rows for run in kept.values()])
            write_parquet(study.evaluation, table, PREDICTIONS, provenance)
    return summary


def _timed_run(
    trainer: Trainer,
    splits: Sequence[splitting.Split],
    labels: list[str],
    seed: int,
    scheduler: str | None,
) -> _Run:
    started = time.perf_counter()
    rows = cross_validate(trainer, splits, labels, seed, scheduler)
    return _Run(rows, round(time.perf_counter() - started, 1), trainer.settings)


def _earlier(file: Path, now: Provenance, baseline: _Run) -> tuple[dict[str, _Run], list[str]]:
    """Earlier runs to keep, and the names of those whose folds or trees differ."""
    if not file.exists():
        return {}, []
    then, table = read_provenance(file), read_output(file)
    runs = {
        name: _Run(table[table["model"] == name], result["seconds"], result["settings"])
        for name, result in then.summary.get("models", {}).items()
    }
    same_input = then.model_copy(update={"summary": now.summary, "codebook": now.codebook}) == now
    tested = [run.rows[["id", "tree"]].to_numpy().tolist() for run in (baseline, *runs.values())]
    if same_input and all(sentences == tested[0] for sentences in tested):
        return runs, []
    return {}, list(runs)


def _result(run: _Run, baseline: _Run, were_filtered: bool, seed: int) -> Result:
    overall, reference = accuracy.on_sentences(run.rows), accuracy.on_sentences(baseline.rows)
    assert overall
    assert reference
    correlation, mean_error = accuracy.on_scale(run.rows)
    return Result(
        accuracy=overall.accuracy,
        interval=overall.interval,
        margin=overall.accuracy - reference.accuracy,
        p_value=None if run is baseline else accuracy.paired_test(run.rows, baseline.rows),
        phrases=accuracy.on_phrases(run.rows),
        switches=accuracy.on_sentences(run.rows[run.rows["switches"]]),
        lexicon_only=accuracy.on_lexicon_picks(run.rows, seed) if were_filtered else None,
        seconds=run.seconds,
        settings=run.settings,
        correlation=correlation,
        mean_error=mean_error,
    )
