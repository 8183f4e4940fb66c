"""The commands that turn judgments into labels."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Encoding, Folder, Json, note, running, show
from ibc_build.study.choices import VotingMethod

_PROBLEMS_SHOWN = 20


def aggregate(
    reports: Annotated[
        list[Path] | None,
        Argument(help="Tables, CrowdFlower reports or Label Studio exports, to add to the study."),
    ] = None,
    method: Annotated[
        VotingMethod | None, Option(help="How votes make a label. By default vote.method.")
    ] = None,
    kind: Annotated[
        Literal["human", "model"] | None, Option(help="Who gave the answers in a plain table.")
    ] = None,
    model: Annotated[
        str | None, Option(help="The language model that gave all the answers in these files.")
    ] = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Score the workers against the gold, vote, and write the treebank.

    Example: ibc-build aggregate f123456.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        result = ibc_build.aggregate(
            study, reports or [], method=method, kind=kind, model=model, encoding=encoding
        )
        for problem in result.problems[:_PROBLEMS_SHOWN]:
            note(problem)
        show(result, "aggregate", as_json, study=study, status=ibc_build.status)


def vote(
    files: Annotated[
        list[Path], Argument(help="A table, a CrowdFlower report, or Label Studio's exports.")
    ],
    output: Annotated[Path, Option(help="The CSV to write.")],
    method: Annotated[VotingMethod, Option(help="How votes make a label.")] = VotingMethod.MAJORITY,
    task_column: Annotated[str, Option(help="The column of tasks.")] = "task",
    worker_column: Annotated[str, Option(help="The column of workers.")] = "worker",
    label_column: Annotated[str, Option(help="The column of answers.")] = "label",
    order: Annotated[
        str | None, Option(help="The labels of an ordered scale, lowest first, as in 1,2,3.")
    ] = None,
    kind_column: Annotated[
        str | None, Option(help="The column that says human or model. Models are then tested.")
    ] = None,
    epsilon: Annotated[float, Option(help="The alt-test's allowance for a model's cost.")] = 0.1,
    keep_rejected: Annotated[
        bool, Option("--keep-rejected", help="Count tainted and rejected judgments too.")
    ] = False,
    encoding: Encoding = "utf-8",
    as_json: Json = False,
) -> None:
    """Label each task of any table of judgments.

    Example: ibc-build vote judgments.csv --output labels.csv --method bayes
    """
    with running(as_json):
        result = ibc_build.vote(
            files,
            output=output,
            method=method,
            task_column=task_column,
            worker_column=worker_column,
            label_column=label_column,
            order=order,
            kind_column=kind_column,
            epsilon=epsilon,
            keep_rejected=keep_rejected,
            encoding=encoding,
        )
        show(result.tally, "vote", as_json, output=output)
