"""The commands that train and apply models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Folder,
    Json,
    Seed,
    running,
    show,
)
from ibc_build.methods.models.training import ENCODER, HELD_OUT, Optimizer, Training
from ibc_build.methods.protocol import Labels, Protocol

MODELS = "random, lr1, lr2, lr3, lr-w2v, rnn1, rnn2, rnn1-w2v, rnn2-w2v or encoder."

Treebank = Annotated[
    Path | None,
    Argument(help="Parquet, JSON Lines, brackets or the IBC's pickle. By default the study's own."),
]
LabelSource = Annotated[
    Labels, Option(help="side labels the study's candidates by their authors' sides.")
]
Splitting = Annotated[
    Protocol, Option(help="paper ignores authors and how sentences were selected, and flatters.")
]
Neutral = Annotated[bool, Option("--neutral", help="Learn neutral as a label of its own.")]
Balance = Annotated[bool, Option(help="Keep equally many sentences of each label.")]
VectorFile = Annotated[
    Path | None, Option(help="A word2vec or GloVe file, in place of the built-in vectors.")
]
Encoder = Annotated[str, Option(help="The name or folder of encoder's pretrained transformer.")]
Method = Annotated[
    Optimizer | None, Option(help="By default adam for the -w2v RNNs, or else lbfgs.")
]
Iterations = Annotated[int | None, Option(help="Steps of L-BFGS, or epochs of Adam or encoder.")]
Dimensions = Annotated[int, Option(help="For rnn1 and rnn2.")]
Penalty = Annotated[float, Option("--l2", help="The RNNs' weight penalty.")]


def train(
    treebank: Treebank = None,
    model: Annotated[str | None, Option(help=f"{MODELS} By default rnn2.")] = None,
    held_out: Annotated[float, Option(help="The share to test on. 0 trains on all.")] = HELD_OUT,
    test: Annotated[Path | None, Option(help="A treebank to test on instead.")] = None,
    labels: LabelSource = Labels.CROWD,
    protocol: Splitting = Protocol.HONEST,
    neutral: Neutral = False,
    balance: Balance = True,
    vectors: VectorFile = None,
    encoder: Encoder = ENCODER,
    optimizer: Method = None,
    iterations: Iterations = None,
    dimensions: Dimensions = Training.dimensions,
    l2: Penalty = Training.l2,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit a model, test it on held-out sentences, and save it.

    Example: ibc-build train --model rnn2-w2v
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        trained = ibc_build.train(
            study,
            treebank,
            model=model,
            held_out=held_out,
            test=test,
            labels=labels,
            protocol=protocol,
            neutral=neutral,
            balance=balance,
            vectors=vectors,
            encoder=encoder,
            optimizer=optimizer,
            iterations=iterations,
            dimensions=dimensions,
            l2=l2,
            seed=seed,
        )
        show(trained, "train", as_json, study=study)


def evaluate(
    treebank: Treebank = None,
    models: Annotated[
        list[str] | None, Option("--model", help=f"{MODELS} By default the paper's Table 1.")
    ] = None,
    folds: Annotated[int, Option(help="How many parts to test on in turn.")] = 10,
    labels: LabelSource = Labels.CROWD,
    protocol: Splitting = Protocol.HONEST,
    neutral: Neutral = False,
    balance: Balance = True,
    vectors: VectorFile = None,
    encoder: Encoder = ENCODER,
    optimizer: Method = None,
    iterations: Iterations = None,
    dimensions: Dimensions = Training.dimensions,
    l2: Penalty = Training.l2,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compare models by cross-validation, as the paper's Table 1 does.

    Example: ibc-build evaluate --model lr2 --model rnn2-w2v
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        evaluation = ibc_build.evaluate(
            study,
            treebank,
            models=models or (),
            folds=folds,
            labels=labels,
            protocol=protocol,
            neutral=neutral,
            balance=balance,
            vectors=vectors,
            encoder=encoder,
            optimizer=optimizer,
            iterations=iterations,
            dimensions=dimensions,
            l2=l2,
            seed=seed,
        )
        show(evaluation, "evaluate", as_json, study=study, wanted_folds=folds)


COMMANDS = (train, evaluate)
