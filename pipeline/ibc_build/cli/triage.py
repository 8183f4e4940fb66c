"""The command that drops neutral candidates."""

from pathlib import Path
from typing import Annotated

from typer import Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    Port,
    Scheduler,
    note,
    running,
    show,
    until_interrupted,
)


def triage(
    sentences: Annotated[Path | None, Option(help="A table of text and label.")] = None,
    words: Annotated[Path | None, Option(help="A table of word and label.")] = None,
    browser: Annotated[bool, Option(help="Label in the browser, unless files are given.")] = True,
    port: Port = 8001,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Drop neutral candidates, by the ranker and by the sentences and words that you label.

    Example: ibc-build triage --sentences labelled.csv --words words.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        if sentences or words or not browser:
            result = ibc_build.triage(
                study, sentences=sentences, words=words, encoding=encoding, scheduler=scheduler
            )
        else:
            with (
                until_interrupted(),
                ibc_build.triage_in_browser(study, port=port, scheduler=scheduler) as page,
            ):
                note(f"Open {page.url}")
                page.wait()
            if page.result is None:
                note(
                    f"Your labels are saved. `{study.command('triage --no-browser')}` applies them."
                )
                return
            result = page.result
        show(result, "triage", as_json, study=study)
