"""The command that puts a language model to work."""

from typing import Annotated

from typer import Exit, Option

import ibc_build
from ibc_build.cli.common import STUDY, Folder, Json, note, running, show


def annotate(
    endpoint: Annotated[
        str, Option(metavar="URL", help="An OpenAI-compatible API, which often ends in /v1.")
    ],
    model: Annotated[str, Option(metavar="NAME", help="The endpoint's name for the model.")],
    screen: Annotated[
        bool, Option("--screen", help="Read the candidates, for triage, in place of the tasks.")
    ] = False,
    limit: Annotated[
        int | None, Option(help="How many to judge, or 0 for all. --screen's default is 20,000.")
    ] = None,
    input_price: Annotated[
        float | None, Option(help="The price of a million input tokens.")
    ] = None,
    output_price: Annotated[
        float | None, Option(help="The price of a million output tokens.")
    ] = None,
    max_cost: Annotated[float, Option(help="The most that the study's runs cost in all.")] = 10,
    concurrency: Annotated[int, Option(help="How many requests to send at once.")] = 32,
    timeout: Annotated[float, Option(help="Seconds to wait for a reply.")] = 120,
    reply_tokens: Annotated[int, Option(help="The longest reply, reasoning included.")] = 100,
    reasoning_effort: Annotated[
        str | None, Option(help="How hard a model reasons, such as none or low.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the cost, and send nothing.")
    ] = False,
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Have a language model take the quiz and answer the tasks, or screen the candidates.

    The key, if one is needed, comes from the environment variable IBC_BUILD_API_KEY.

    Example: ibc-build annotate --endpoint http://localhost:11434/v1 --model qwen3:8b
    """
    from ibc_build.io.rendering import render

    with running(as_json):
        study = ibc_build.Study(folder)
        result = ibc_build.annotate(
            study,
            endpoint=endpoint,
            model=model,
            screen=screen,
            limit=limit,
            input_price=input_price,
            output_price=output_price,
            max_cost=max_cost,
            concurrency=concurrency,
            timeout=timeout,
            reply_tokens=reply_tokens,
            reasoning_effort=reasoning_effort,
            dry_run=dry_run,
            on_estimate=lambda it: note(render("terminal/annotate-cost.txt", **vars(it)).strip()),
        )
        show(result, "annotate", as_json, study=study, status=ibc_build.status)
    if result.stopped and not dry_run:
        raise Exit(1)
