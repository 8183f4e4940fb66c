"""The commands that read a corpus."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import STUDY, Encoding, Folder, Json, Scheduler, Seed, running, show
from ibc_build.util.errors import InputError

TextColumn = Annotated[str, Option(help="The column of texts.")]
SideColumn = Annotated[str, Option(help="The column of sides or parties.")]
AuthorColumn = Annotated[
    str | None, Option(help="The column of authors. By default author, if there is one.")
]
SideOption = Annotated[
    list[str] | None, Option(metavar="VALUE=SIDE", help="What a value of the side column means.")
]
LexiconOption = Annotated[Path | None, Option(help="Your own LIWC .dic or .dicx file.")]


def select(
    corpus: Annotated[
        list[Path], Argument(help="Tables, folders with a subfolder per side, or Convote.")
    ],
    text_column: TextColumn = "text",
    side_column: SideColumn = "side",
    author_column: AuthorColumn = None,
    government_column: Annotated[
        str | None, Option(help="The column of who governed, to balance over status too.")
    ] = None,
    tree_column: Annotated[
        str | None, Option(help="The column of each text's own trees, to skip parsing.")
    ] = None,
    side: SideOption = None,
    lexicon: LexiconOption = None,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Find the sentences that are likely to show their author's side.

    Example: ibc-build select talks.csv --side-column party --side D=liberal --side R=conservative
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        selection = ibc_build.select(
            study,
            corpus,
            text_column=text_column,
            side_column=side_column,
            author_column=author_column,
            government_column=government_column,
            tree_column=tree_column,
            sides=_parse_mappings("side", side, "D=liberal"),
            lexicon=lexicon,
            encoding=encoding,
            scheduler=scheduler,
            seed=seed,
        )
        show(selection, "select", as_json, study=study)


def audit(
    corpus: Annotated[list[Path], Argument(help="Tables with a row for each speech.")],
    government_column: Annotated[
        str, Option(help="The column of the party or side that governed at the time.")
    ],
    text_column: TextColumn = "text",
    side_column: SideColumn = "side",
    author_column: AuthorColumn = None,
    section_column: Annotated[
        str | None, Option(help="The column of sections, such as question period.")
    ] = None,
    side: SideOption = None,
    section: Annotated[
        list[str] | None,
        Option(metavar="VALUE=SECTION", help="The sections to test. By default the largest three."),
    ] = None,
    lexicon: LexiconOption = None,
    language: Annotated[
        str | None, Option(help="A code such as fr. By default that of study.toml.")
    ] = None,
    min_words: Annotated[
        int | None,
        Option(min=1, help="Leave out who said less. By default 500, or less in a small corpus."),
    ] = None,
    model: Annotated[
        str | None, Option(help="Also test this model: its name in the study, or its folder.")
    ] = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Test whether the words follow side, or only government and opposition.

    Example: ibc-build audit hansard.csv --side-column party --government-column governing_party
    """
    with running(as_json):
        study = ibc_build.Study(folder)
        result = ibc_build.audit(
            study,
            corpus,
            government_column=government_column,
            text_column=text_column,
            side_column=side_column,
            author_column=author_column,
            section_column=section_column,
            sides=_parse_mappings("side", side, "D=liberal"),
            sections=_parse_mappings("section", section, "OQP=questions"),
            lexicon=lexicon,
            language=language,
            min_words=min_words,
            model=model,
            encoding=encoding,
            seed=seed,
        )
        show(result, "audit", as_json, study=study)


def _parse_mappings(option: str, flags: list[str] | None, example: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for flag in flags or []:
        value, _, name = flag.rpartition("=")
        if not value or names.setdefault(value.strip().casefold(), name) != name:
            raise InputError(
                f"--{option} {flag} must give one value one {option}, as in --{option} {example}."
            )
    return names
