"""The command that places authors and parties."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Encoding, Folder, Json, Scheduler, Seed, running, show
from ibc_build.cli.corpora import (
    AuthorColumn,
    DateColumn,
    DocumentColumn,
    SideOption,
    TextColumn,
    parse_sides,
)
from ibc_build.cli.models import ModelsParser
from ibc_build.evaluation.protocol import Labels


def estimate(
    by: Annotated[
        list[str], Option(metavar="COLUMN", help="A column to group by, such as author or year.")
    ],
    corpus: Annotated[
        list[Path] | None, Argument(help="As for select. By default the study's candidates.")
    ] = None,
    model: Annotated[
        str | None, Option(help="A model's name or folder, or one that annotate --screen asked.")
    ] = None,
    labels: Annotated[
        Labels, Option(help="With side, learn from the authors' sides and need no annotation.")
    ] = Labels.CROWD,
    between: Annotated[
        tuple[str, str] | None,
        Option(metavar="NEGATIVE POSITIVE", help="The two ends, if there are more than two."),
    ] = None,
    correct: Annotated[
        bool, Option(help="Correct the model by people's answers on a random draw.")
    ] = True,
    min_sentences: Annotated[int, Option(min=1, help="Leave out groups that have fewer.")] = 1,
    against: Annotated[Path | None, Option(help="A table of outside scores to compare.")] = None,
    against_column: Annotated[
        str | None, Option(help="Its column of scores. By default the first with numbers.")
    ] = None,
    output: Annotated[Path | None, Option(help="Write the positions to this CSV.")] = None,
    plot: Annotated[
        Path | None, Option(help="An SVG file. By default figures/positions.svg in the study.")
    ] = None,
    treebank: Annotated[
        Path | None, Option(help="The file that the model learnt from, if it has moved.")
    ] = None,
    text_column: TextColumn = "text",
    side_column: Annotated[
        str | None, Option(help="The column of sides or parties. By default side.")
    ] = None,
    author_column: AuthorColumn = None,
    government_column: Annotated[
        str | None, Option(help="The column of who governed, to notice a change of government.")
    ] = None,
    document_column: DocumentColumn = None,
    date_column: DateColumn = None,
    side: SideOption = None,
    parser: ModelsParser = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Give each author, party or year a position, with a 95% interval.

    Example: ibc-build estimate speeches.csv --by author --labels side --output positions.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        result = ibc_build.estimate(
            study,
            corpus or None,
            by=by,
            model=model,
            labels=labels,
            between=between or (),
            correct=correct,
            min_sentences=min_sentences,
            against=against,
            against_column=against_column,
            output=output,
            plot=plot,
            treebank=treebank,
            text_column=text_column,
            side_column=side_column,
            author_column=author_column,
            government_column=government_column,
            document_column=document_column,
            date_column=date_column,
            sides=parse_sides(side),
            parser=parser,
            encoding=encoding,
            scheduler=scheduler,
            seed=seed,
        )
        plot = plot or study.figures / "positions.svg"
        show(result, "estimate", as_json, output=output, plot=plot)
