"""The commands that show a study to others."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Folder, Json, Seed, running, show


def report(
    treebank: Annotated[
        Path | None, Argument(help="A treebank to show in place of the study's own.")
    ] = None,
    model: Annotated[
        str | None, Option(help="The model whose n-grams and mistakes are shown.")
    ] = None,
    output: Annotated[
        Path | None, Option(help="The HTML file to write, in place of the one in the study.")
    ] = None,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write one HTML page on all that the study has so far, and its charts as SVG.

    Example: ibc-build report --study demo-study
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        result = ibc_build.report(study, treebank, model=model, output=output, seed=seed)
        charts = result.figures and Path(result.figures[0]).parent
        show(result, "report", as_json, study=study, charts=charts)


def release(folder: Folder = STUDY, seed: Seed = 0, as_json: Json = False) -> None:
    """Write the treebank in splits, its judgments under pseudonyms, and a dataset card.

    Example: ibc-build release --study demo-study
    """
    with running(as_json):
        show(ibc_build.release(ibc_build.Study(folder), seed=seed), "release", as_json)
