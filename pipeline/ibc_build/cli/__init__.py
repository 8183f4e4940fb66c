"""The command line. A command reads its options, calls a stage and shows the result.

Each file is named after the manual's page on its commands. What they print is in
templates/terminal.
"""

import typer

from ibc_build.cli.collecting import pay, serve, withdraw
from ibc_build.cli.corpora import audit, select
from ibc_build.cli.demo import demo
from ibc_build.cli.gold import gold
from ibc_build.cli.models import evaluate, predict, train
from ibc_build.cli.parsing import parse
from ibc_build.cli.publishing import release, report
from ibc_build.cli.repeats import Command
from ibc_build.cli.study import backup, init, restore, status
from ibc_build.cli.tasks import export_tasks, simulate
from ibc_build.cli.triage import triage
from ibc_build.cli.voting import aggregate, vote

app = typer.Typer(
    help="Turn political text into a phrase-labelled treebank, and train ideology models on it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for command in (
    demo,
    init,
    audit,
    select,
    triage,
    gold,
    export_tasks,
    simulate,
    serve,
    pay,
    withdraw,
    aggregate,
    vote,
    train,
    evaluate,
    predict,
    parse,
    report,
    release,
    status,
    backup,
    restore,
):
    app.command(cls=Command)(command)
