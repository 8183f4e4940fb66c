"""The command line. A command reads its options, calls a stage and shows the result.

Each file is named after the manual's page on its commands. What they print is in
templates/terminal.
"""

from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperGroup

from ibc_build.cli import (
    annotate,
    collecting,
    corpora,
    demo,
    gold,
    models,
    parsing,
    positions,
    publishing,
    study,
    tasks,
    triage,
    voting,
)
from ibc_build.cli.repeats import Command

STEPS: dict[str, list[Callable[..., None]]] = {
    "Start": [demo.demo, study.init, study.status],
    "Choose sentences": [corpora.audit, corpora.select, triage.triage],
    "Make tasks": [gold.gold, tasks.export_tasks, tasks.simulate],
    "Collect judgments": [
        collecting.serve,
        collecting.recruit,
        collecting.pay,
        collecting.withdraw,
        annotate.annotate,
    ],
    "Make labels": [voting.aggregate, voting.vote],
    "Train and apply models": [
        models.train,
        models.evaluate,
        models.predict,
        positions.estimate,
        parsing.parse,
    ],
    "Publish and keep": [publishing.report, publishing.release, study.backup, study.restore],
}
"""The commands under the steps of a study, as --help and the reference list them."""


class _ByStep(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for step, functions in STEPS.items():
            names = [function.__name__.replace("_", "-") for function in functions]
            rows = [(n.ljust(width), self.commands[n].get_short_help_str(100)) for n in names]
            with formatter.section(step):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_ByStep,
    help="Turn political text into a phrase-labelled treebank, and train ideology models on it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

for functions in STEPS.values():
    for function in functions:
        app.command(cls=Command)(function)
