"""The commands that deal with workers on the annotation server."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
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
from ibc_build.util.errors import InputError

Yes = Annotated[bool, Option("--yes", help="Spend the money without asking.")]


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


def recruit(
    url: Annotated[
        str | None, Argument(help="The server's public address, to make a draft for.")
    ] = None,
    places: Annotated[
        int | None, Option(help="How many places the draft has. 10 at first.")
    ] = None,
    name: Annotated[str | None, Option(help="The title that participants see.")] = None,
    project: Annotated[str | None, Option(metavar="ID", help="The project on Prolific.")] = None,
    publish: Annotated[bool, Option("--publish", help="Publish the draft, or resume.")] = False,
    pause: Annotated[bool, Option("--pause", help="Send no more workers for now.")] = False,
    add_places: Annotated[int | None, Option(metavar="N", help="Add this many places.")] = None,
    yes: Yes = False,
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Create and manage the study on Prolific, with the token in PROLIFIC_TOKEN.

    Example: ibc-build recruit https://study.example.org --places 10
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        drafts = any(option is not None for option in (url, places, name, project))
        if drafts + publish + pause + (add_places is not None) > 1:
            raise InputError(
                "Take one step at a time: a draft, --publish, --pause or --add-places."
            )
        if publish:
            confirm = yes or _asking("Publish it?", "recruit", as_json, study)
            offer = ibc_build.publish_study(study, confirm=confirm)
        elif add_places is not None:
            confirm = yes or _asking(f"Add {add_places} places?", "recruit", as_json, study)
            offer = ibc_build.add_places(study, add_places, confirm=confirm)
        elif pause:
            offer = ibc_build.pause_study(study)
        else:
            offer = ibc_build.recruit(study, url, places=places, name=name, project=project)
        show(offer, "recruit", as_json, study=study, asking=False)


def pay(
    exports: Annotated[
        list[Path] | None, Argument(help="Prolific's exports of submissions, if you have no token.")
    ] = None,
    others: Annotated[
        Others | None,
        Option(help="Keep or drop all undecided workers whom Prolific does not list."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Pay and count this worker, though Prolific does not list them."),
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="ID", help="Neither pay nor count this worker.")
    ] = None,
    paid: Annotated[
        list[str] | None, Option(metavar="BATCH", help="Mark this list of bonuses as paid.")
    ] = None,
    unpaid: Annotated[
        list[str] | None,
        Option(metavar="BATCH", help="Mark this list as never paid, so that it is owed again."),
    ] = None,
    list_again: Annotated[
        bool, Option("--list-again", help="List bonuses after a restore or an upgrade.")
    ] = False,
    yes: Yes = False,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Show what each worker is still owed, and pay it on Prolific once you confirm.

    Example: ibc-build pay
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        payroll = ibc_build.pay(
            study,
            exports or [],
            others=others,
            keep=keep or [],
            drop=drop or [],
            paid=paid or [],
            unpaid=unpaid or [],
            list_again=list_again,
            confirm=yes or _asking("Approve and pay these?", "pay", as_json, study),
            encoding=encoding,
        )
        show(payroll, "pay", as_json, study=study, asking=False)


def _asking(question: str, template: str, as_json: bool, study: object) -> Callable[[object], bool]:
    """Show what is about to be spent, and ask. With nobody at a terminal, the answer is no."""

    def ask(result: object) -> bool:
        if as_json or not _is_at_a_terminal():
            return False
        show(result, template, as_json, study=study, asking=True)
        return typer.confirm(question, default=False)

    return ask


def _is_at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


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
