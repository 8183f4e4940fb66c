"""The rows of delimited text, from the header on, all as wide as the header."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ibc_build.io.files import MAX_CELL, cell_too_long, read_lines
from ibc_build.util.errors import InputError

type Row = tuple[int, list[str]]
"""A line number, and the cells of the row that starts there."""

ROWS_ABOVE_HEADER = 20
_DELIMITERS = ";,\t|"
_NO_DELIMITER = "\x1f"
"""For a table of one column, where commas and semicolons are text."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


def column_name(header: str) -> str:
    return unicodedata.normalize("NFC", header.strip().lower())


def columns_found(cells: Iterable[str], required: Sequence[str]) -> int:
    """How many of the required columns this row would name as a header."""
    return len(set(required) & set(map(column_name, cells)))


class Layout(NamedTuple):
    """How a file of delimited text is written, as its header shows."""

    header: str
    line: int
    """The header's line number."""
    delimiter: str
    width: int

    @property
    def is_quoted(self) -> bool:
        """Whether quotes must follow RFC 4180."""
        return self.width > 1 and self.delimiter in ",;"

    @property
    def is_spaced(self) -> bool:
        return f"{self.delimiter} " in self.header


def delimited_rows(path: Path, required: Sequence[str], encoding: str) -> Iterator[Row]:
    yield from split_rows(*open_delimited(path, required, encoding), path)


def open_delimited(
    path: Path, required: Sequence[str], encoding: str
) -> tuple[Layout, Iterator[str]]:
    """The file's layout, and its lines after the header."""
    lines = read_lines(path, encoding)
    top = list(islice(lines, ROWS_ABOVE_HEADER))
    above, header, delimiter = _find_header(top, required)
    layout = Layout(header, above + 1, delimiter, len(_cells(header, delimiter)))
    return layout, chain(top[above + 1 :], lines)


def split_rows(layout: Layout, lines: Iterable[str], path: Path) -> Iterator[Row]:
    """The header, and then the rows of the `lines` that follow it."""
    header, number, delimiter, width = layout
    read = _quoted_rows if layout.is_quoted else _LooseRows
    lines = chain([header] if header else [], lines)
    rows = read(lines, header, delimiter if width > 1 else _NO_DELIMITER)
    try:
        for cells, line_count in rows:
            if extra := "".join(cells[width:]).strip():
                raise InputError(
                    f"{extra[:40]!r} lies beyond the header's {width} columns. "
                    f"Put double quotes around any cell that holds {delimiter!r}.",
                    path,
                    number,
                )
            if any(map(str.strip, cells)):
                yield number, cells[:width] + [""] * (width - len(cells))
            number += line_count
    except csv.Error as error:
        if "field limit" in str(error):
            raise cell_too_long(path, number) from None
        problem = f"a quoted cell does not end properly ({error}). Double each quote inside a cell."
        raise InputError(problem, path, number) from None


def _quoted_rows(
    lines: Iterator[str], header: str, delimiter: str
) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, and how many lines it takes. Quotes follow RFC 4180."""
    is_spaced, count = f"{delimiter} " in header, 0
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    for cells in reader:
        yield cells, reader.line_num - count
        count = reader.line_num


class _LooseRows:
    """Like `_quoted_rows`, for files with tabs, bars or one column, which often have no quoting.

    A quotation mark is only text if reading it as a quote would fail, or would swallow the cells
    of a line that is a whole row as it stands.
    """

    def __init__(self, lines: Iterator[str], header: str, delimiter: str):
        self._lines, self._put_back, self._taken = lines, list[str](), list[str]()
        self._delimiter, self._is_spaced = delimiter, f"{delimiter} " in header
        self._width = len(_cells(header, delimiter))

    def __iter__(self) -> Iterator[tuple[list[str], int]]:
        while (first := self._take()) is not None:
            cells: list[str] | None
            try:
                cells = self._read_quoted(first)
                if self._swallows(cells):
                    cells = None
            except csv.Error:
                if not self._is_whole(first):
                    raise
                cells = None
            if cells is None:
                self._put_back += reversed(self._taken[1:])
                yield list(map(_unquoted, self._taken[0].split(self._delimiter))), 1
            else:
                yield cells, len(self._taken)
            self._taken.clear()

    def _read_quoted(self, first: str) -> list[str]:
        if '"' not in first and not self._is_spaced:
            return first[:-1].split(self._delimiter)
        lines = chain([first], iter(self._take, None))
        return next(
            csv.reader(
                lines, delimiter=self._delimiter, skipinitialspace=self._is_spaced, strict=True
            )
        )

    def _take(self) -> str | None:
        line = self._put_back.pop() if self._put_back else next(self._lines, None)
        if line is None:
            return None
        self._taken.append(line)
        return line + "\n"

    def _is_whole(self, line: str) -> bool:
        cells = line.split(self._delimiter)
        return len(cells) >= self._width and not "".join(cells[self._width :]).strip()

    def _swallows(self, cells: Sequence[str]) -> bool:
        first, last = self._taken[0], self._taken[-1]
        if len(self._taken) == 1:
            return len(cells) < self._width and self._is_whole(first)
        if not all(self._delimiter in line for line in self._taken if line.strip()):
            return False
        if self._is_whole(last) and not self._is_whole(first):
            raise csv.Error("it seems to run over several rows")
        return self._is_whole(first)


def _cells(line: str, delimiter: str) -> list[str]:
    is_spaced = f"{delimiter} " in line
    return next(csv.reader([line[:200_000]], delimiter=delimiter, skipinitialspace=is_spaced))


def _find_header(lines: Iterable[str], required: Sequence[str]) -> tuple[int, str, str]:
    """The first line that has the most required columns: its index, its text and its delimiter."""

    def fit(choice: tuple[int, str, str]) -> tuple[int, int, int]:
        above, line, delimiter = choice
        cells = _cells(line, delimiter)
        return columns_found(cells, required), -above, len(cells)

    filled = ((n, line) for n, line in enumerate(lines) if line.strip(f"{_DELIMITERS} "))
    choices = ((*line, delimiter) for line in filled for delimiter in _DELIMITERS)
    return max(choices, key=fit, default=(ROWS_ABOVE_HEADER, "", ","))


def _unquoted(cell: str) -> str:
    inside = cell[1:-1]
    is_quoted = cell == f'"{inside}"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell
