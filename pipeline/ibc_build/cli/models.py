"""The commands that train and apply models."""

from collections.abc import Callable, Iterator
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    ParserOption,
    Scheduler,
    Seed,
    input_lines,
    note_skipped,
    note_too_long,
    running,
    show,
)
from ibc_build.cli.corpora import AuthorColumn
from ibc_build.evaluation.protocol import Labels, Protocol
from ibc_build.models.hyperparameters import ENCODER, HELD_OUT, Hyperparameters, Optimizer
from ibc_build.study.choices import ParserName

if TYPE_CHECKING:
    from ibc_build.stages.predict import Predictions

MODELS = "random, lr1, lr2, lr3, lr-w2v, lr-tfidf, rnn1, rnn2, rnn1-w2v, rnn2-w2v or encoder."

Treebank = Annotated[
    Path | None,
    Argument(help="A treebank, or a table of text, label and author. By default the study's own."),
]
ModelsParser = Annotated[
    ParserName | None,
    Option(help="The parser. By default the one that the model was trained with."),
]


def _training_options(
    labels: Annotated[
        Labels, Option(help="Learn from the workers' labels, or from the authors' sides.")
    ] = Labels.CROWD,
    protocol: Annotated[
        Protocol,
        Option(help="How to test. With paper, authors are not kept apart, which flatters."),
    ] = Protocol.HONEST,
    neutral: Annotated[
        bool, Option("--neutral", help="Learn neutral as a label of its own.")
    ] = False,
    balance: Annotated[bool, Option(help="Keep equally many sentences of each label.")] = True,
    vectors: Annotated[
        Path | None, Option(help="A word2vec or GloVe file. By default built-in, for English.")
    ] = None,
    encoder: Annotated[
        str | None, Option(help=f"A transformer's name or folder. By default {ENCODER}.")
    ] = None,
    optimizer: Annotated[
        Optimizer | None,
        Option(help="For the RNNs. By default adam for the -w2v ones, or else lbfgs."),
    ] = None,
    iterations: Annotated[
        int | None, Option(help="Steps of L-BFGS, or epochs of Adam or encoder.")
    ] = None,
    dimensions: Annotated[
        int | None, Option(help=f"For rnn1 and rnn2. By default {Hyperparameters.dimensions}.")
    ] = None,
    l2: Annotated[
        float | None,
        Option("--l2", help=f"The RNNs' weight penalty. By default {Hyperparameters.l2}."),
    ] = None,
    parser: ParserOption = None,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """The options that `train` and `evaluate` share."""


def _with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the shared options in place of the command's `**options`."""
    own = [p for p in signature(command).parameters.values() if p.kind == p.POSITIONAL_OR_KEYWORD]
    shared = signature(_training_options)
    vars(command)["__signature__"] = shared.replace(parameters=[*own, *shared.parameters.values()])
    return command


@_with_training_options
def train(
    treebank: Treebank = None,
    model: Annotated[
        str | None, Option(help=f"{MODELS} By default rnn2, or lr-tfidf without trees.")
    ] = None,
    held_out: Annotated[
        float | None, Option(help=f"The share to test on, by default {HELD_OUT}. 0 trains on all.")
    ] = None,
    test: Annotated[Path | None, Option(help="A treebank to test on instead.")] = None,
    **options: Any,
) -> None:
    """Fit a model, test it on held-out sentences, and save it.

    Example: ibc-build train --model rnn2-w2v
    """
    with running(as_json := options.pop("as_json")):
        study = ibc_build.Study(options.pop("folder"))
        result = ibc_build.train(
            study, treebank, model=model, held_out=held_out, test=test, **options
        )
        show(result, "train", as_json, study=study)


@_with_training_options
def evaluate(
    treebank: Treebank = None,
    models: Annotated[
        list[str] | None, Option("--model", help=f"{MODELS} By default the paper's Table 1.")
    ] = None,
    folds: Annotated[int, Option(help="How many parts to test on in turn.")] = 10,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Compare models by cross-validation, as the paper's Table 1 does.

    Example: ibc-build evaluate --model lr2 --model rnn2-w2v
    """
    with running(as_json := options.pop("as_json")):
        study = ibc_build.Study(options.pop("folder"))
        result = ibc_build.evaluate(
            study, treebank, models=models or (), folds=folds, scheduler=scheduler, **options
        )
        show(result, "evaluate", as_json, study=study, wanted_folds=folds)


def predict(
    model: Annotated[str, Argument(help="A model's name in the study, or its folder.")],
    file: Annotated[
        Path, Argument(help="Text with a sentence or paragraph per line, a table, or - for input.")
    ],
    text_column: Annotated[
        str | None, Option(help="A table's column of texts. By default text.")
    ] = None,
    by: Annotated[
        str | None, Option(help="Give a position for each value of this column, or each `line`.")
    ] = None,
    author_column: AuthorColumn = None,
    phrases: Annotated[bool, Option(help="Show each sentence's phrases.")] = True,
    output: Annotated[Path | None, Option(help="Write a CSV instead of printing.")] = None,
    trees: Annotated[Path | None, Option(help="Also draw the trees in this HTML file.")] = None,
    parser: ModelsParser = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Label new text, by sentence and by phrase.

    Example: ibc-build predict rnn2 editorial.txt --output labels.csv
    """
    import pandas as pd

    from ibc_build.io import tables
    from ibc_build.io.rows import column_name
    from ibc_build.stages.predict import joined, predict_parts, texts_of
    from ibc_build.stages.shared.prediction_files import check_output, read_parts, write_parts

    with running(as_json):
        if output:
            check_output(output)
        study, column = ibc_build.Study(folder), column_name(text_column or "text")
        by, author = by and column_name(by), column_name(author_column or "author")
        needed = [column, *([by] if by and by != "line" else []), *([author] * bool(author_column))]
        parts = read_parts(file, needed, encoding, input_lines)
        options: dict[str, Any] = {"phrases": phrases, "parser": parser, "scheduler": scheduler}
        if not (by or trees or as_json):  # Nothing needs all the sentences at once.
            counts: list[int] = []
            last: list[Predictions] = []

            def labelled() -> Iterator[tuple[Predictions, pd.DataFrame]]:
                for each, part in predict_parts(study, model, parts, column, **options):
                    _note_unlabelled(each)
                    counts.append(len(each.sentences))
                    last[:] = [each]
                    yield each, part

            if output:
                write_parts(output, joined(labelled(), column))
                show(last[0], "predict", as_json, output=output, count=sum(counts))
            else:
                for number, (each, _) in enumerate(labelled()):
                    show(each, "predict", as_json, output=None, continued=number > 0)
            return
        table = pd.concat(parts)
        authors = tables.text_column(table, author)
        groups = table.index if by == "line" else tables.text_column(table, by) if by else None
        options["phrases"] = phrases and (as_json or not by)
        result = ibc_build.predict(
            study,
            model,
            texts_of(table, column),
            groups=groups,
            authors=authors if any(authors) else None,
            trees=trees,
            source=file.name,
            **options,
        )
        _note_unlabelled(result)
        if output:
            write_parts(
                output, [result.average_table()] if by else joined([(result, table)], column)
            )
        show(result, "predict", as_json, output=output, count=len(result.sentences))


def _note_unlabelled(result: Predictions) -> None:
    note_too_long(result.too_long)
    note_skipped(result.blank, "with no text")
