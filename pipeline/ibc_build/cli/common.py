"""The options that commands share, and how they report results and errors."""

import atexit
import gc
import json
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ibc_build.io.disk import file_error
from ibc_build.io.files import decode_lines, read_lines
from ibc_build.study.choices import ParserName
from ibc_build.treebank.trees import MAX_CHARACTERS, MAX_TOKENS
from ibc_build.util import progress
from ibc_build.util.errors import InputError

STUDY = Path("study")
_LINES_SHOWN = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

Folder = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
Encoding = Annotated[str, typer.Option(help="The text encoding of the input, such as cp1252.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
Port = Annotated[
    int, typer.Option(min=0, max=65535, help="The port to listen on. 0 picks a free one.")
]
ParserOption = Annotated[
    ParserName | None, typer.Option(help="The parser. By default that of study.toml.")
]


@contextmanager
def running(as_json: bool) -> Iterator[None]:
    """Show progress, and turn bad input into a message and exit status 2."""
    # Imports and batches make many objects and hardly any cycles, and none matter at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        with progress.working():
            yield
    except BrokenPipeError:
        raise
    except (InputError, OSError) as error:
        if isinstance(error, OSError):
            error = file_error(error)
        note(f"Error: {error}")
        if as_json:
            print_json({"error": str(error)})
        raise typer.Exit(2) from None


@contextmanager
def until_interrupted() -> Iterator[None]:
    """Let Ctrl-C or SIGTERM end a server without a traceback."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def note(text: str) -> None:
    progress.pause()
    print(_printable(text), file=sys.stderr)


def print_json(result: object) -> None:
    say(json.dumps(result, default=asdict))


def say(text: str, end: str = "\n") -> None:
    progress.pause()
    encoding = sys.stdout.encoding or "utf-8"
    print(_printable(text).encode(encoding, "replace").decode(encoding), end=end, flush=True)


def _printable(text: str) -> str:
    """The text with its control characters spelled out, so that none can command the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def show(result: object, template: str, as_json: bool, **more: object) -> None:
    """Print a stage's result as JSON, or through its template in templates/terminal."""
    from ibc_build.io.rendering import render

    if as_json:
        print_json(result)
    else:
        say(render(f"terminal/{template}.txt", **vars(result), **more), end="")


def input_lines(file: Path, encoding: str) -> Iterable[str]:
    if file != Path("-"):
        return read_lines(file, encoding)
    progress.pause()  # Someone may be typing.
    return decode_lines(sys.stdin.buffer, "standard input", encoding)


def note_too_long(lines: list[int]) -> None:
    note_skipped(lines, f"of more than {MAX_TOKENS} tokens or {MAX_CHARACTERS:,} characters")


def note_skipped(lines: list[int], reason: str) -> None:
    if lines:
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        others = f" and {rest:,} more" if (rest := len(lines) - _LINES_SHOWN) > 0 else ""
        noun = "lines" if len(lines) > 1 else "line"
        note(f"Skipped {len(lines):,} {reason}, on {noun} {shown}{others}.")
