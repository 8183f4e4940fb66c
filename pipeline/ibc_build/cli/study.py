"""The commands that start a study, show where it stands, and keep it safe."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Folder, Json, running, show
from ibc_build.study.choices import Template
from ibc_build.util.errors import InputError


def init(
    more_sides: Annotated[list[str] | None, Argument(hidden=True, metavar="SIDE")] = None,
    template: Annotated[
        Template, Option(help="The paper's study, several parties, or a left-right scale.")
    ] = Template.PAPER,
    sides: Annotated[
        str | None, Option(metavar="NAME NAME...", help="The names of two or more sides.")
    ] = None,
    language: Annotated[
        str, Option(help="The language of the corpus and the workers, such as es.")
    ] = "en",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Write study.toml and gold.csv, to edit before you select.

    Example: ibc-build init --template parties --sides labour conservative green
    """
    from ibc_build.stages.init import init

    with running(as_json):
        if more_sides and sides is None:
            raise InputError(f"{more_sides[0]!r} follows no option. Name a folder with --study.")
        study = ibc_build.Study(folder)
        names = None if sides is None else [sides, *(more_sides or ())]
        init(study, template=template, sides=names, language=language)
        show(ibc_build.status(study), "status", as_json)


def status(folder: Folder = STUDY, as_json: Json = False) -> None:
    """Show what is done, what is stale, and what to run next.

    Example: ibc-build status --study demo-study
    """
    with running(as_json):
        show(ibc_build.status(ibc_build.Study(folder)), "status", as_json)


def backup(
    file: Annotated[Path, Argument(help="The file to write.")],
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Copy the whole study to one file, even while the server runs.

    Example: ibc-build backup study-backup.zip
    """
    with running(as_json):
        show(ibc_build.backup(ibc_build.Study(folder), file), "backup", as_json)


def restore(
    file: Annotated[Path, Argument(help="A backup, or a file in the study's snapshots/.")],
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Put a backup back, and set aside the files that it replaces.

    Example: ibc-build restore study-backup.zip
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        show(ibc_build.restore(study, file), "restore", as_json, next=study.command("status"))
