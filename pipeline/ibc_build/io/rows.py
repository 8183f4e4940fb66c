"""The rows of delimited text and of workbooks, from the header on, all as wide as the header."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from ibc_build.io.files import MAX_CELL, cell_too_long, check_size, read_bytes, read_lines
from ibc_build.io.spreadsheets import EXACT_DIGITS
from ibc_build.util.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

    from python_calamine import CalamineSheet

Row = tuple[int, list[str]]
"""A line number, and the cells of the row that starts there."""

_DELIMITERS = ";,\t|"
_ROWS_ABOVE_HEADER = 20

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))


def column_name(header: str) -> str:
    return header.strip().lower()


def _columns_found(cells: Iterable[str], required: Sequence[str]) -> int:
    """How many of the required columns this row would name as a header."""
    return len(set(required) & set(map(column_name, cells)))


def delimited_rows(path: Path, required: Sequence[str], encoding: str) -> Iterator[Row]:
    lines = partial(read_lines, path, encoding)
    if not path.is_file():  # A pipe can be read only once.
        lines = partial(iter, list(lines()))
    above, header, delimiter = _find_header(islice(lines(), _ROWS_ABOVE_HEADER), required)

    def body() -> Iterator[tuple[int, str]]:
        return ((n, line) for n, line in enumerate(lines(), 1) if n > above and line.strip(" |\t"))

    width = header.count(delimiter)
    if delimiter in "\t|" and all(line.count(delimiter) == width for _, line in body()):
        # Each line is a whole row. So a quotation mark that opens a cell and does not close it is
        # only text, and cannot swallow the lines that follow.
        return ((n, list(map(_unquoted, line.split(delimiter)))) for n, line in body())
    rest = (line + "\n" for line in islice(lines(), above, None))
    return _quoted_rows(_reader(rest, header, delimiter, strict=True), above, path)


def _reader(lines: Iterable[str], header: str, delimiter: str, strict: bool = False) -> "Reader":
    """A CSV reader that skips spaces after delimiters if the header has such spaces."""
    is_spaced = f"{delimiter} " in header
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=strict)


def _find_header(lines: Iterable[str], required: Sequence[str]) -> tuple[int, str, str]:
    """The first line that has the most required columns: its index, its text and its delimiter."""

    def fit(choice: tuple[int, str, str]) -> tuple[int, int, int]:
        above, line, delimiter = choice
        cells = next(_reader([line[:200_000]], line, delimiter))
        return _columns_found(cells, required), -above, len(cells)

    filled = ((n, line) for n, line in enumerate(lines) if line.strip(f"{_DELIMITERS} "))
    choices = ((*line, delimiter) for line in filled for delimiter in _DELIMITERS)
    return max(choices, key=fit, default=(0, "", ","))


def _unquoted(cell: str) -> str:
    inside = cell[1:-1]
    is_quoted = cell == f'"{inside}"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if is_quoted else cell


def _quoted_rows(reader: "Reader", above: int, path: Path) -> Iterator[Row]:
    line, width, mark = above + 1, 0, reader.dialect.delimiter
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                width = width or len(cells)
                if len(cells) != width:
                    if extra := "".join(cells[width:]).strip():
                        raise InputError(
                            f"{extra[:40]!r} lies beyond the header's {width} columns. "
                            f"Put double quotes around any cell that holds {mark!r}.",
                            path,
                            line,
                        )
                    cells[width:] = [""] * (width - len(cells))
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise cell_too_long(path, line) from None
        problem = f"a quoted cell does not end properly ({error}). Double each quote inside a cell."
        raise InputError(problem, path, line) from None


def sheet_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows of the one sheet that has the required columns."""
    found = []
    for name, rows in _sheets(path):
        if top := list(islice(rows, _ROWS_ABOVE_HEADER)):
            scores = [_columns_found(cells, required) for _, cells in top]
            found.append((max(scores), name, chain(top[scores.index(max(scores)) :], rows)))
    if len(whole := [name for score, name, _ in found if score == len(set(required))]) > 1:
        problem = f"the sheets {whole[0]!r} and {whole[1]!r} both have these columns."
        raise InputError(f"{problem} Save each as a file of its own.", path)
    return max(found, key=lambda sheet: sheet[0])[2] if found else iter(())


def _sheets(path: Path) -> list[tuple[str, Iterator[Row]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    content = io.BytesIO(read_bytes(path))
    try:
        if zipfile.is_zipfile(content):
            check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), path)
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        return [(n, _shown_rows(book.get_sheet_by_name(n, load_merged_cells=True))) for n in names]
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise InputError(
            f"cannot read this workbook ({error}). Copy the table into a new one with no password, "
            "or save it as CSV.",
            path,
        ) from None


def _shown_rows(sheet: "CalamineSheet") -> Iterator[Row]:
    """A cell that is merged over several rows belongs to each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    numbered = enumerate((list(map(_shown, row)) for row in rows), 1)
    return ((number, cells) for number, cells in numbered if any(map(str.strip, cells)))


def _shown(cell: object) -> str:
    """A cell as its CSV would have it.

    >>> [_shown(cell) for cell in (7.0, 0.5, datetime(2016, 3, 24), "a\\r\\nb")]
    ['7', '0.5', '2016-03-24', 'a\\nb']
    """
    match cell:
        case float() if abs(cell) >= 10**EXACT_DIGITS:
            return f"{cell:.14E}"
        case float() if cell.is_integer():
            return str(int(cell))
        case datetime() if cell.time() == time():
            return str(cell.date())
    return str(cell).replace("\r\n", "\n")
