"""`train`: from a treebank to a saved model, and its accuracy on sentences that it never saw."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ibc_build.evaluation import accuracy, splitting
from ibc_build.evaluation.accuracy import Accuracy
from ibc_build.evaluation.examples import is_unparsed, read_examples
from ibc_build.evaluation.protocol import EvaluationRules, Labels
from ibc_build.io.files import AnyPath, fingerprint
from ibc_build.models.hyperparameters import BUILT_IN, HELD_OUT, Hyperparameters
from ibc_build.models.origin import Origin, Seen
from ibc_build.models.registry import (
    MODELS,
    Trainer,
    check_language,
    check_options,
    given_options,
    save_model,
)
from ibc_build.stages.shared.training import parser_for, parsing_of
from ibc_build.study.folder import Study
from ibc_build.study.sources import find_source
from ibc_build.util.errors import InputError, check_range


@dataclass(frozen=True)
class Trained:
    model: str
    treebank: str
    parsers: list[str]
    """What made the trees: a parser's name, or "given" if they came with the file."""
    simulated: bool
    labels: str
    protocol: str
    sentences: int
    """The number of training sentences."""
    left_out: dict[str, int]
    dimensions: int
    passes: int
    held_out: int
    held_out_authors: int | None
    """None unless authors are known and none is on both sides of the split."""
    accuracy: float | None
    interval: tuple[float, float] | None
    guessing: float | None
    """The majority baseline: the accuracy of always predicting the commonest label."""
    lexicon_only: Accuracy | None
    """On the held-out sentences that a lexicon word picked. The sticky bigrams that picked the rest
    were chosen by looking at the authors' sides."""
    rests_on: str
    """Who gave the labels: human, model, mixed or simulated. It is empty if that is not known."""
    values: dict[str, float]
    """Each label's value, on an ordered scale."""
    correlation: float | None
    """On an ordered scale, Pearson's r of the model's expected value with the label's."""
    mean_error: float | None
    """The mean absolute difference between those."""


def train(
    study: Study,
    treebank: AnyPath | None = None,
    *,
    model: str | None = None,
    held_out: float | None = None,
    test: AnyPath | None = None,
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
    seed: int = 0,
) -> Trained:
    """Fit a model to the study's treebank or another, and save it as models/NAME.

    `treebank` can also be a table of text, label and author. The default `model` is rnn2, or
    rnn2-w2v with `vectors`. For labelled sentences without trees it is lr-tfidf, or lr-w2v. It is
    tested on the treebank `test`, or else on a share `held_out`, by default a tenth.
    """
    rules = EvaluationRules(labels, protocol, neutral, balance)
    given = given_options(vectors, encoder, optimizer, iterations, dimensions, l2)
    hyperparameters = Hyperparameters(**given)
    check_options([model] if model else list(MODELS), given)
    if test and held_out is not None:
        raise InputError("--test and --held-out each say what to test on. Give only one.")
    share = HELD_OUT if held_out is None else held_out
    check_range("held_out", share, 0, 0.9)
    source, provenance = find_source(study, treebank, candidates=labels == Labels.SIDE)
    if labels != Labels.SIDE and not parser and is_unparsed(source):
        model = model or ("lr-w2v" if vectors else "lr-tfidf")
    model = model or ("rnn2-w2v" if vectors else "rnn2")
    check_options([model], given)
    chosen = parser_for(study, source, rules, [model], parser)
    parsing = parsing_of(study, source, rules, chosen)
    check_language([model], given, parsing.language)
    examples = read_examples(source, rules, study.settings.scheme, chosen)
    rules, rng = examples.rules, np.random.default_rng(seed)
    if test:
        provenance.sources.append(fingerprint(Path(test)))
        examples, split = examples.tested_on(Path(test), chosen, rng)
    else:
        split = splitting.hold_out(examples.sentences, share, rules, rng)

    trainer = Trainer(model, hyperparameters, split.training)
    fit = trainer.fit(split.training, examples.labels, rng)
    rows = accuracy.predictions(fit.model, split)
    overall = accuracy.on_sentences(rows)
    correlation, mean_error = accuracy.on_scale(rows)
    summary = Trained(
        model=model,
        treebank=source.name,
        parsers=parsing.names,
        simulated=examples.simulated,
        labels=str(labels),
        protocol=str(protocol),
        sentences=len(split.training),
        left_out=examples.counting_unused(len(split.training) + len(split.held_out)),
        dimensions=fit.model.dimensions,
        passes=fit.passes,
        held_out=len(split.held_out),
        held_out_authors=splitting.count_authors(split.held_out) if split.by_author else None,
        accuracy=overall.accuracy if overall else None,
        interval=overall.interval if overall else None,
        guessing=overall.guessing if overall else None,
        lexicon_only=accuracy.on_lexicon_picks(rows, seed) if examples.were_filtered else None,
        rests_on=examples.rests_on,
        values=examples.codebook.values,
        correlation=correlation,
        mean_error=mean_error,
    )
    provenance.options = trainer.settings | asdict(rules) | {"held_out": None if test else share}
    provenance.seed, provenance.simulated = seed, examples.simulated
    provenance.stage, provenance.summary = "train", asdict(summary)
    provenance.codebook, folder = examples.codebook, study.models / model
    used = {"treebank": source} | ({"vectors": Path(vectors)} if vectors else {})
    files = {
        name: os.path.relpath(file.resolve(), folder.resolve())
        for name, file in used.items()
        if str(file) != BUILT_IN
    }
    origin = Origin(parsing=parsing, seen=Seen.in_training(split.training), files=files)
    study.create()
    with study.locked():
        save_model(folder, model, fit.model, provenance, origin)
    return summary
