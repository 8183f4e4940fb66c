"""The commands that set up a study and its tasks."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    Parser,
    Port,
    Scheduler,
    Seed,
    note,
    running,
    show,
    until_interrupted,
)
from ibc_build.core.errors import InputError


class Platform(StrEnum):
    CROWDFLOWER = "crowdflower"
    LABEL_STUDIO = "labelstudio"


def init(
    sides: Annotated[tuple[str, str] | None, Option(help="The two sides' names.")] = None,
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Write study.toml and gold.csv, to edit before you select.

    Example: ibc-build init --sides leave remain
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        if study.toml.exists():
            raise InputError(
                "this study exists already. Edit it, or choose another --study.", folder
            )
        study.create(study.settings.with_sides(sides) if sides else None)
        show(ibc_build.status(study), "status", as_json)


def triage(
    sentences: Annotated[Path | None, Option(help="A table of text and label.")] = None,
    words: Annotated[Path | None, Option(help="A table of word and label.")] = None,
    browser: Annotated[bool, Option(help="Label in the browser, unless files are given.")] = True,
    port: Port = 8001,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Drop neutral candidates, by labelling some sentences and words as biased or neutral.

    Example: ibc-build triage --sentences labelled.csv --words words.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        if sentences or words or not browser:
            result = ibc_build.triage(study, sentences=sentences, words=words, encoding=encoding)
        else:
            with until_interrupted(), ibc_build.triage_in_browser(study, port=port) as page:
                note(f"Open {page.url}")
                page.wait()
            if page.result is None:
                note(
                    f"Your labels are saved. `{study.command('triage --no-browser')}` applies them."
                )
                return
            result = page.result
        show(result, "triage", as_json, study=study)


def export_tasks(
    count: Annotated[
        int | None,
        Option(min=1, help="The study's total. By default 7000 at first, and then no more."),
    ] = None,
    platform: Annotated[Platform, Option("--format", help="The platform.")] = Platform.CROWDFLOWER,
    parser: Parser = None,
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
        if top_up and count:
            raise InputError("--top-up adds no tasks. Leave out either it or --count.")
        if top_up:
            show(ibc_build.top_up(study, format=platform.value), "top-up", as_json)
            return
        export = ibc_build.export_tasks(
            study, count=count, format=platform.value, parser=parser, scheduler=scheduler, seed=seed
        )
        show(export, "export", as_json, study=study)


def simulate(
    output: Annotated[
        Path | None, Option(help="By default simulated-report.csv in the study.")
    ] = None,
    budget: Annotated[
        float | None, Option(help="Write nothing, and say what this would buy.")
    ] = None,
    accuracy: Annotated[float | None, Option(help="With --budget. By default 0.85.")] = None,
    spammers: Annotated[
        float | None, Option(help="Their share, with --budget. By default 0.1.")
    ] = None,
    seconds: Annotated[
        float | None, Option(help="For an answer, with --budget. By default 4.")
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


def status(folder: Folder = STUDY, as_json: Json = False) -> None:
    """Show what is done, what is stale, and what to run next.

    Example: ibc-build status --study demo-study
    """
    with running(as_json):
        show(ibc_build.status(ibc_build.Study(folder)), "status", as_json)


COMMANDS = (triage, export_tasks, simulate)
