"""Conventions of the spreadsheet programs that researchers open our files in."""

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
YES = frozenset({"true", "t", "yes", "y", "x", "1"})
NO = frozenset({"false", "f", "no", "n", "0", ""})


def as_text(cell: object) -> object:
    """A cell that a spreadsheet will not run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
