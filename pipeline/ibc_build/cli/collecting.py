"""The commands that deal with workers on the annotation server."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    Port,
    running,
    show,
    until_interrupted,
)
from ibc_build.study.choices import Others


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Port = 8000,
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Collect judgments in the browser.

    Example: ibc-build serve --port 8000
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        with until_interrupted(), ibc_build.serve(study, host=host, port=port) as server:
            show(server.opening, "serve", as_json, study=study)
            server.wait()


def pay(
    exports: Annotated[
        list[Path] | None, Argument(help="Prolific's exports of submissions, to check against.")
    ] = None,
    others: Annotated[
        Others | None, Option(help="For those from no study of these exports.")
    ] = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """List what each worker on the server has earned.

    Example: ibc-build pay prolific_export.csv
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        payroll = ibc_build.pay(study, exports or [], others=others, encoding=encoding)
        show(payroll, "pay", as_json, study=study)


def withdraw(
    worker: Annotated[str, Argument(help="The participant's id.")],
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Delete a participant and all their data, for good.

    Example: ibc-build withdraw student-17
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        show(ibc_build.withdraw(study, worker), "withdraw", as_json, study=study)
