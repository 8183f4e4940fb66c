"""The command that parses text."""

import sys
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ibc_build
from ibc_build.cli.common import (
    STUDY,
    Encoding,
    Json,
    ParserOption,
    Scheduler,
    input_lines,
    note_too_long,
    print_json,
    running,
)
from ibc_build.treebank.trees import read_tree
from ibc_build.util import progress


def parse(
    file: Annotated[Path, Argument(help="A sentence per line, or - for standard input.")],
    tokenized: Annotated[bool, Option("--tokenized", help="Split tokens at spaces only.")] = False,
    draw: Annotated[bool, Option("--draw", help="Print each tree as text art.")] = False,
    parser: ParserOption = None,
    scheduler: Scheduler = None,
    encoding: Encoding = "utf-8",
    folder: Annotated[
        Path | None,
        Option(
            "--study",
            metavar="DIR",
            help="A study whose parser to use. By default study, if it is there.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a constituency tree for each line.

    Example: ibc-build parse sentences.txt > trees.txt
    """
    from ibc_build.stages.parse import open_parser

    study, too_long = ibc_build.Study(folder or STUDY), []
    home = study if folder or study.toml.exists() else None

    def trees() -> Iterator[str]:
        lines, ahead = tee(input_lines(file, encoding))
        parsed = open_parser(parser, home, scheduler).brackets(ahead, tokenized)
        for number, (tree, line) in enumerate(zip(parsed, lines, strict=True), 1):
            if line.strip() and not tree:
                too_long.append(number)
            yield _drawn(tree) if draw and tree else tree

    with running(as_json):
        if as_json:
            print_json({"trees": list(trees()), "too_long": too_long})
        else:
            for tree in trees():
                if is_terminal := sys.stdout.isatty():
                    progress.pause()
                sys.stdout.buffer.write(f"{tree}\n".encode())
                if is_terminal:
                    sys.stdout.buffer.flush()
        note_too_long(too_long)


def _drawn(brackets: str) -> str:
    from nltk.tree import TreePrettyPrinter

    return str(TreePrettyPrinter(read_tree(brackets).to_nltk()).text(maxwidth=None))
