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
    Parser,
    Scheduler,
    input_lines,
    note_too_long,
    print_json,
    running,
)
from ibc_build.util import progress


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
        lines, ahead = tee(input_lines(file, encoding))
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
        note_too_long(too_long)
