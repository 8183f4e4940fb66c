"""The commands that train and apply models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    Parser,
    Scheduler,
    Seed,
    input_lines,
    note_too_long,
    running,
    show,
)
from ibc_build.evaluation.protocol import Labels, Protocol
from ibc_build.io.files import kind
from ibc_build.models.hyperparameters import ENCODER, HELD_OUT, Hyperparameters, Optimizer
from ibc_build.util.errors import InputError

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
    dimensions: Dimensions = Hyperparameters.dimensions,
    l2: Penalty = Hyperparameters.l2,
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
    dimensions: Dimensions = Hyperparameters.dimensions,
    l2: Penalty = Hyperparameters.l2,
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


LINE = "line"


def predict(
    model: Annotated[str, Argument(help="A model's name in the study, or its folder.")],
    file: Annotated[
        Path, Argument(help="Text with a sentence or paragraph per line, a table, or - for input.")
    ],
    text_column: Annotated[str, Option(help="A table's column of texts.")] = "text",
    by: Annotated[
        str | None, Option(help="Average by this column, such as an author's, or by `line`.")
    ] = None,
    phrases: Annotated[bool, Option(help="Show each sentence's phrases.")] = True,
    output: Annotated[Path | None, Option(help="Write a CSV instead of printing.")] = None,
    trees: Annotated[Path | None, Option(help="Also draw the trees in this HTML file.")] = None,
    parser: Parser = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Label new text, by sentence and by phrase.

    Example: ibc-build predict rnn2 editorial.txt --output labels.csv
    """
    from ibc_build.stages.predict import check_output

    with running(as_json):
        if output:
            check_output(output)
        texts, groups = _texts(file, text_column, by, encoding)
        result = ibc_build.predict(
            ibc_build.Study(folder),
            model,
            texts,
            groups=groups,
            trees=trees,
            parser=parser,
            scheduler=scheduler,
        )
        note_too_long(result.too_long)
        if output:
            result.save(output, phrases)
        show(result, "predict", as_json, output=output, with_phrases=phrases)


def _texts(
    file: Path, text_column: str, by: str | None, encoding: str
) -> tuple[dict[int, str], list[str] | None]:
    """The texts by line, and the group of each."""
    from ibc_build.io import rows, tables

    by = by and rows.column_name(by)
    if kind(file) in tables.TABLE_KINDS:
        names = list(
            map(rows.column_name, [text_column, by] if by and by != LINE else [text_column])
        )
        table = tables.read_table(file, names, "Name yours with --text-column or --by.", encoding)
        columns = [tables.text_column(table, name).tolist() for name in names]
        texts = dict(zip(table.index, columns[0], strict=True))
        if len(columns) > 1:
            return texts, columns[1]
    elif by in (None, LINE):
        texts = dict(enumerate(input_lines(file, encoding), 1))
    else:
        raise InputError(f"plain text has no column {by!r}. Give a table, or --by {LINE}.", file)
    return texts, list(map(str, texts)) if by else None
