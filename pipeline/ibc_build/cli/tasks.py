"""The commands that make tasks, and rehearse them."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ibc_build
from ibc_build.cli.common import STUDY, Folder, Json, ParserOption, Scheduler, Seed, running, show
from ibc_build.study.choices import Draw, Platform
from ibc_build.util.errors import InputError


def export_tasks(
    count: Annotated[
        int | None,
        Option(min=1, help="How many tasks the study is to have. By default 7000 in a new one."),
    ] = None,
    platform: Annotated[
        Platform, Option("--format", help="The platform to write files for.")
    ] = Platform.CROWDFLOWER,
    draw: Annotated[
        Draw | None, Option(help="How to pick. By default ranked: the likeliest to take a side.")
    ] = None,
    parser: ParserOption = None,
    scheduler: Scheduler = None,
    top_up: Annotated[
        bool, Option("--top-up", help="Only ask again for the unfinished tasks.")
    ] = False,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Parse candidates, pick a path in each, and write a job for workers.

    Example: ibc-build export-tasks --count 500
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        if top_up:
            given = {"count": count, "draw": draw, "parser": parser, "scheduler": scheduler}
            if unused := [name for name, value in given.items() if value]:
                raise InputError(f"--top-up adds no tasks. Leave out either it or --{unused[0]}.")
            show(ibc_build.top_up(study, format=platform), "top-up", as_json)
            return
        export = ibc_build.export_tasks(
            study,
            count=count,
            draw=draw or Draw.RANKED,
            format=platform,
            parser=parser,
            scheduler=scheduler,
            seed=seed,
        )
        show(export, "export", as_json, study=study)


def simulate(
    output: Annotated[
        Path | None,
        Option(help="The report to write. By default simulated-report.csv in the study."),
    ] = None,
    budget: Annotated[
        float | None, Option(help="Forecast what this budget would buy, and write nothing.")
    ] = None,
    accuracy: Annotated[
        float | None, Option(help="With --budget: how often a worker is right. By default 0.85.")
    ] = None,
    spammers: Annotated[
        float | None, Option(help="With --budget: the share who guess. By default 0.1.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="With --budget: the time for an answer. By default study.toml's.")
    ] = None,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Rehearse a study with simulated workers, or see what a budget would buy.

    Example: ibc-build simulate --output rehearsal.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        given = {"accuracy": accuracy, "spammers": spammers, "seconds": seconds}
        quality = {name: value for name, value in given.items() if value is not None}
        if budget is None and not quality:
            report = ibc_build.simulate(study, output=output, seed=seed)
            show(report, "simulate", as_json, study=study)
        elif budget is None or output:
            raise InputError("a forecast takes --budget, and no --output.")
        else:
            show(ibc_build.forecast(study, budget, seed=seed, **quality), "forecast", as_json)
