"""The rule that stops an output file named by the user from destroying another file."""

import codecs
from collections.abc import Iterable
from pathlib import Path

from ibc_build.util.errors import InputError


def check_overwrite(path: Path, suffix: str, openings: Iterable[str], content: str) -> None:
    """Refuse `path` unless it is new, empty, or starts with one of this output's `openings`."""
    if path.suffix.lower() != suffix:
        problem = f"{content} are written as {suffix[1:].upper()}."
        raise InputError(f"{problem} End the name in {suffix}.", path)
    if not next(folder for folder in path.absolute().parents if folder.exists()).is_dir():
        raise InputError("a file is in the way of this folder. Choose another.", path.parent)
    if not path.exists():
        return
    if not path.is_file():
        raise InputError("this is not an ordinary file. Choose another name.", path)
    with path.open("rb") as file:
        existing = file.read(2**16).removeprefix(codecs.BOM_UTF8)
    if existing and not existing.startswith(tuple(map(str.encode, openings))):
        raise InputError(f"this exists and does not hold {content}. Choose another name.", path)
