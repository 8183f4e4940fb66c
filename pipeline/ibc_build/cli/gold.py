"""The command that makes gold."""

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Folder,
    Json,
    ParserOption,
    Port,
    Seed,
    note,
    running,
    show,
    until_interrupted,
)


def gold(
    port: Port = 8002,
    parser: ParserOption = None,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make gold questions from the study's own sentences, in the browser.

    Example: ibc-build gold --study brexit
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        page = ibc_build.gold_in_browser(study, port=port, parser=parser, seed=seed)
        with until_interrupted(), page:
            note(f"Open {page.url}")
            page.wait()
        show(ibc_build.gold_summary(study), "gold", as_json, study=study, status=ibc_build.status)
