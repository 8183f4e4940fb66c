"""The commands that start a study, show where it stands, and keep it safe."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Folder, Json, running, show
from ibc_build.util.errors import InputError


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
