"""The one error that users are meant to see."""

from enum import StrEnum
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message gives the place, the value and the remedy.

    >>> print(InputError("'libral' is not an answer. Write liberal.", "gold.csv", 7))
    gold.csv, line 7: 'libral' is not an answer. Write liberal.
    """

    def __init__(self, problem: str, file: Path | str | None = None, line: int | None = None):
        super().__init__(f"{place(file, line)}: {problem}" if file else problem)


def place(file: Path | str, line: int | None = None) -> str:
    return str(file) if line is None else f"{file}, line {line}"


def check_choice(name: str, value: str, choices: type[StrEnum]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} is {value!r}. Choose one of {', '.join(choices)}.")


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value}. Give a number from {low} to {high}.")
