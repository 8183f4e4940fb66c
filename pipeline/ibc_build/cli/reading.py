"""The commands that read new text."""

import sys
from collections.abc import Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Folder,
    Json,
    Parser,
    Scheduler,
    note,
    print_json,
    running,
    show,
)
from ibc_build.core import progress
from ibc_build.core.errors import InputError
from ibc_build.core.files import decode_lines, kind, read_lines
from ibc_build.core.trees import MAX_CHARACTERS, MAX_TOKENS

LINE = "line"


def predict(
    model: Annotated[str, Argument(help="A model's name in the study, or its folder.")],
    file: Annotated[
        Path, Argument(help="Text with a sentence or paragraph per line, a table, or - for input.")
    ],
    text_column: Annotated[str, Option(help="A table's column of texts.")] = "text",
    by: Annotated[
        str | None, Option(help="Average by this column, such as an author's, or by `line`.")
    ] = None,
    phrases: Annotated[bool, Option(help="Show each sentence's phrases.")] = True,
    output: Annotated[Path | None, Option(help="Write a CSV instead of printing.")] = None,
    trees: Annotated[Path | None, Option(help="Also draw the trees in this HTML file.")] = None,
    parser: Parser = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Folder = STUDY,
    as_json: Json = False,
) -> None:
    """Label new text, by sentence and by phrase.

    Example: ibc-build predict rnn2 editorial.txt --output labels.csv
    """
    from ibc_build.stages.predict import check_output

    with running(as_json):
        if output:
            check_output(output)
        texts, groups = _texts(file, text_column, by, encoding)
        result = ibc_build.predict(
            ibc_build.Study(folder),
            model,
            texts,
            groups=groups,
            trees=trees,
            parser=parser,
            scheduler=scheduler,
        )
        _note_too_long(result.too_long)
        if output:
            result.save(output, phrases)
        show(result, "predict", as_json, output=output, with_phrases=phrases)


def parse(
    file: Annotated[Path, Argument(help="A sentence per line, or - for standard input.")],
    tokenized: Annotated[bool, Option("--tokenized", help="Split tokens at spaces only.")] = False,
    parser: Parser = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Annotated[
        Path | None, Option("--study", metavar="DIR", help="By default study, if it is there.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a constituency tree for each line.

    Example: ibc-build parse sentences.txt > trees.txt
    """
    from ibc_build.stages.parse import brackets

    study, too_long = ibc_build.Study(folder or STUDY), []
    home = study if folder or study.toml.exists() else None

    def trees() -> Iterator[str]:
        lines, ahead = tee(_lines(file, encoding))
        parsed = brackets(ahead, tokenized, parser, home, scheduler)
        for number, (tree, line) in enumerate(zip(parsed, lines, strict=True), 1):
            if line.strip() and not tree:
                too_long.append(number)
            yield tree

    with running(as_json):
        if as_json:
            print_json({"trees": list(trees()), "too_long": too_long})
        else:
            for tree in trees():
                if is_watched := sys.stdout.isatty():
                    progress.pause()
                sys.stdout.buffer.write(f"{tree}\n".encode())
                if is_watched:
                    sys.stdout.buffer.flush()
        _note_too_long(too_long)


def _texts(
    file: Path, text_column: str, by: str | None, encoding: str
) -> tuple[dict[int, str], list[str] | None]:
    """The texts by line, and the group of each."""
    from ibc_build.core import rows, tables

    by = by and rows.column_name(by)
    if kind(file) in tables.TABLE_KINDS:
        names = list(
            map(rows.column_name, [text_column, by] if by and by != LINE else [text_column])
        )
        table = tables.read_table(file, names, "Name yours with --text-column or --by.", encoding)
        columns = [tables.text_column(table, name).tolist() for name in names]
        texts = dict(zip(table.index, columns[0], strict=True))
        if len(columns) > 1:
            return texts, columns[1]
    elif by in (None, LINE):
        texts = dict(enumerate(_lines(file, encoding), 1))
    else:
        raise InputError(f"plain text has no column {by!r}. Give a table, or --by {LINE}.", file)
    return texts, list(map(str, texts)) if by else None


def _lines(file: Path, encoding: str) -> Iterable[str]:
    if file != Path("-"):
        return read_lines(file, encoding)
    progress.pause()  # Someone may be typing.
    return decode_lines(sys.stdin.buffer, "standard input", encoding)


def _note_too_long(lines: list[int]) -> None:
    if lines:
        shown = ", ".join(map(str, lines[:20]))
        limit = f"{MAX_TOKENS} tokens or {MAX_CHARACTERS:,} characters"
        note(f"Skipped {len(lines)} of more than {limit}, on line {shown}.")


COMMANDS = (predict, parse)
