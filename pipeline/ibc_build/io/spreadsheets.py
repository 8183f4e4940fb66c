"""Conventions of the spreadsheet programs that researchers open our files in."""

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
YES = frozenset({"true", "t", "yes", "y", "x", "1"})
NO = frozenset({"false", "f", "no", "n", "0", ""})
ROUNDED_NUMBER = r"-?\d(?:[.,]\d+)?[eE]\+\d+"
"""How a spreadsheet saves a number that it cannot show in full, such as 1.23457E+18."""
EXACT_DIGITS = 15
_NUMBER = re.compile(r"[-+]\d*\.?\d*")


def as_text(cell: object) -> object:
    """Escape a cell that a spreadsheet would run as a formula. A number such as -1 stays."""
    runs = isinstance(cell, str) and cell.startswith(FORMULA_STARTS) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def from_text(cell: str) -> str:
    """The cell as it was before `as_text`."""
    return cell[1:] if cell and as_text(cell[1:]) == cell else cell
