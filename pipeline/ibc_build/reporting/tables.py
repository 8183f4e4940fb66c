"""A table as the report and the dataset card show it, and the ways to write its figures."""

from collections.abc import Iterable, Sequence

from ibc_build.study.figures import Figures


class Table:
    """Floats are shown as percentages, and None as a dash. `text_columns` precede the figures.
    The `note` explains the table's terms to a reader who has not seen the manual."""

    def __init__(
        self,
        title: str,
        header: Iterable[str],
        rows: Iterable[Iterable[object]],
        text_columns: int = 1,
        note: str = "",
    ):
        self.title, self.header, self.text_columns = title, list(header), text_columns
        self.rows, self.note = [list(map(_cell, row)) for row in rows], note

    @property
    def width(self) -> int:
        """About how many characters wide it must be, given that only text can wrap."""
        total = 0
        for number, (name, *cells) in enumerate(zip(self.header, *self.rows, strict=True)):
            longest = max(map(len, ["", *name.split(), *cells]))
            wrapped = 20 if longest > 40 else min(longest, 13)
            total += 2 + (wrapped if number < self.text_columns else longest)
        return total


def _cell(value: object) -> str:
    """
    >>> [_cell(value) for value in (1234, 0.5, None, "a")]
    ['1,234', '50.0%', '–', 'a']
    """
    match value:
        case None:
            return "–"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.1%}"
    return str(value)


def between(interval: Sequence[float]) -> str:
    return "{:.1f} to {:.1f}".format(*(100 * end for end in interval))


def decimal(value: float | None) -> str | None:
    return None if value is None else f"{value:z.2f}"


def ends_of(ends: Figures | Sequence[float] | None) -> str | None:
    """An interval, given as a pair or as `low` and `high`."""
    low, high = (ends["low"], ends["high"]) if isinstance(ends, dict) else ends or (None, None)
    return None if low is None else f"{decimal(low)} to {decimal(high)}"


def listed(phrases: Iterable[str]) -> str | None:
    return "\N{NO-BREAK SPACE}· ".join(phrases) or None


def plain(name: str) -> str:
    return name.replace("_", " ")
