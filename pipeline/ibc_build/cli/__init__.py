"""Layer 4: the command line. A command reads its options, calls a stage and shows the result."""

import typer

from ibc_build.cli import building, demo, modelling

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
    building.select,
    building.export_tasks,
    building.simulate,
    building.aggregate,
    modelling.train,
    modelling.predict,
    modelling.parse,
    building.status,
):
    app.command()(command)
