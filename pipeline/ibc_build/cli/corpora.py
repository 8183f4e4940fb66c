"""The commands that read a corpus."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    ParserOption,
    Scheduler,
    Seed,
    running,
    show,
)
from ibc_build.selection.choices import Filter
from ibc_build.util.errors import InputError

TextColumn = Annotated[str, Option(help="The column of texts.")]
SideColumn = Annotated[str, Option(help="The column of sides or parties.")]
AuthorColumn = Annotated[
    str | None, Option(help="The column of authors. By default author, if there is one.")
]
SideOption = Annotated[
    list[str] | None, Option(metavar="VALUE=SIDE", help="What a value of the side column means.")
]
DocumentColumn = Annotated[
    str | None, Option(help="The column of document ids. By default document or id.")
]
DateColumn = Annotated[
    str | None, Option(help="The column of dates. By default date, if there is one.")
]
Governed = Annotated[
    list[str] | None,
    Option(metavar="SIDE=FROM..TO", help="When a side governed. It overrules the corpus."),
]
Language = Annotated[
    str | None, Option(help="A language code, such as fr. By default the study's or corpus's.")
]
LexiconOption = Annotated[Path | None, Option(help="Your own LIWC .dic or .dicx file.")]


def select(
    corpus: Annotated[
        list[Path],
        Argument(help="Tables, ParlaMint, ConvoKit, or texts in a folder per side."),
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
    document_column: DocumentColumn = None,
    date_column: DateColumn = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column to carry with each sentence.")
    ] = None,
    side: SideOption = None,
    governed: Governed = None,
    filter: Annotated[
        Filter | None,
        Option(help="With none, keep all usable sentences. A scale or no sides implies it."),
    ] = None,
    lexicon: LexiconOption = None,
    language: Language = None,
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
            document_column=document_column,
            date_column=date_column,
            keep=keep or (),
            governed=governed or (),
            filter=filter,
            language=language,
            sides=parse_sides(side),
            lexicon=lexicon,
            encoding=encoding,
            scheduler=scheduler,
            seed=seed,
        )
        show(selection, "select", as_json, study=study, status=ibc_build.status)


def audit(
    corpus: Annotated[list[Path], Argument(help="Tables of speeches, ParlaMint or ConvoKit.")],
    government_column: Annotated[
        str | None, Option(help="The column of who governed at the time, or of speakers' status.")
    ] = None,
    text_column: TextColumn = "text",
    side_column: SideColumn = "side",
    author_column: AuthorColumn = None,
    section_column: Annotated[
        str | None, Option(help="The column of sections, such as question period.")
    ] = None,
    date_column: DateColumn = None,
    side: SideOption = None,
    compare: Annotated[
        tuple[str, str] | None, Option(help="The two sides to test, if the study has more or none.")
    ] = None,
    governed: Governed = None,
    section: Annotated[
        list[str] | None,
        Option(metavar="VALUE=SECTION", help="The sections to test. By default the largest three."),
    ] = None,
    lexicon: LexiconOption = None,
    language: Language = None,
    min_words: Annotated[
        int | None,
        Option(min=1, help="Leave out speakers who said less. By default 500 at most."),
    ] = None,
    model: Annotated[
        str | None, Option(help="Also test this model: its name in the study, or its folder.")
    ] = None,
    parser: ParserOption = None,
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
            date_column=date_column,
            governed=governed or (),
            sides=parse_sides(side),
            compare=compare or (),
            sections=_parse_mappings("section", section, "OQP=questions"),
            lexicon=lexicon,
            language=language,
            min_words=min_words,
            model=model,
            parser=parser,
            encoding=encoding,
            seed=seed,
        )
        show(result, "audit", as_json, study=study)


def parse_sides(flags: list[str] | None) -> dict[str, str]:
    return _parse_mappings("side", flags, "D=liberal")


def _parse_mappings(option: str, flags: list[str] | None, example: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for flag in flags or []:
        value, _, name = flag.rpartition("=")
        if not value or names.setdefault(value.strip().casefold(), name) != name:
            raise InputError(
                f"--{option} {flag} must give one value one {option}, as in --{option} {example}."
            )
    return names
