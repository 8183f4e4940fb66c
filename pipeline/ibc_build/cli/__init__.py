"""Layer 4: the command line. A command reads its options, calls a stage and shows the result."""

import typer

from ibc_build.cli import (
    building,
    collecting,
    corpora,
    demo,
    modelling,
    publishing,
    reading,
    voting,
)

app = typer.Typer(
    help="Turn political text into a phrase-labelled treebank, and train ideology models on it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    demo.demo,
    building.init,
    *corpora.COMMANDS,
    *building.COMMANDS,
    *collecting.COMMANDS,
    *voting.COMMANDS,
    *modelling.COMMANDS,
    *reading.COMMANDS,
    *publishing.COMMANDS,
    building.status,
):
    app.command()(command)
