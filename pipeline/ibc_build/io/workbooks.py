"""The rows of a workbook, from the header on, with each cell as a spreadsheet shows it."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ibc_build.io.files import check_size, kind, read_bytes
from ibc_build.io.rows import ROWS_ABOVE_HEADER, Row, columns_found
from ibc_build.io.spreadsheets import EXACT_DIGITS
from ibc_build.util.errors import InputError

type Formulas = dict[tuple[int, int], str]
"""By row and column, from 0."""

_NO_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)\s*(?:<v ?/>|<v></v>)?\s*</c>")


class BrokenCell(str):
    """A cell without a value, such as #N/A. It matters only in a column that is used."""


def sheet_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows of the one sheet that has the required columns."""
    found = []
    for name, rows in _sheets(path):
        if top := list(islice(rows, ROWS_ABOVE_HEADER)):
            scores = [columns_found(cells, required) for _, cells in top]
            found.append((max(scores), name, chain(top[scores.index(max(scores)) :], rows)))
    if len(whole := [name for score, name, _ in found if score == len(set(required))]) > 1:
        problem = f"the sheets {whole[0]!r} and {whole[1]!r} both have these columns."
        raise InputError(f"{problem} Save each as a file of its own.", path)
    return max(found, key=lambda sheet: sheet[0])[2] if found else iter(())


def check_cells(rows: Iterator[Row], is_used: Callable[[str], bool], path: Path) -> Iterator[Row]:
    """The same rows, unless a column whose header `is_used` has a `BrokenCell`."""
    used = None
    for line, cells in rows:
        if used is None:
            used = [number for number, name in enumerate(cells) if is_used(name)]
        for number in used:
            if isinstance(cells[number], BrokenCell):
                raise InputError(
                    f"cell {_letters(number)}{line} has no value, only {cells[number]!r:.60}. "
                    "Open the workbook, correct or compute the cell, and save it.",
                    path,
                    line,
                )
        yield line, cells


def _letters(column: int) -> str:
    """A column's name in a spreadsheet.

    >>> _letters(0), _letters(27)
    ('A', 'AB')
    """
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _sheets(path: Path) -> list[tuple[str, Iterator[Row]]]:
    import python_calamine as calamine

    content = io.BytesIO(read_bytes(path))
    try:
        formulas: dict[str, Formulas] = {}
        if zipfile.is_zipfile(content):
            check_size(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), path)
            formulas = _formulas(content)
        content.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(content)
        visible = calamine.SheetVisibleEnum.Visible
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        merges = kind(path) != ".ods"
        sheets = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names)
        return [(s.name, _shown_rows(_cells(s, formulas.get(s.name, {})))) for s in sheets]
    except InputError:
        raise
    except Exception as error:  # On a damaged file, these libraries raise errors of many kinds.
        raise InputError(
            f"cannot read this workbook ({error!s:.80}). Copy the table into a new one with no "
            "password, or save it as CSV.",
            path,
        ) from None


def _formulas(content: io.BytesIO) -> dict[str, Formulas]:
    """Each sheet's formulas, if any may lack its result. Calamine reads such a cell as empty."""
    archive = zipfile.ZipFile(content)
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    if not any(_NO_RESULT.search(archive.read(name)) for name in sheets):
        return {}
    import openpyxl

    return {
        sheet.title: {
            (cell.row - 1, cell.column - 1): str(cell.value)
            for cell in chain.from_iterable(sheet.iter_rows())
            if cell.data_type == "f"
        }
        for sheet in openpyxl.load_workbook(content, read_only=True).worksheets
    }


def _cells(sheet: Any, formulas: Formulas) -> list[list[Any]]:
    """A sheet's values. A cell that is merged over several rows belongs to each of them."""
    from python_calamine import CellError, MergedCellsNotLoaded

    rows = [
        [BrokenCell(cell.value) if isinstance(cell, CellError) else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    ]
    for (line, column), formula in formulas.items():
        rows += [[None] * len(rows[0] if rows else []) for _ in range(line + 1 - len(rows))]
        if column < len(rows[line]) and rows[line][column] is None:
            rows[line][column] = BrokenCell(formula)
    with suppress(MergedCellsNotLoaded):  # Calamine cannot load those of .ods.
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _shown_rows(rows: list[list[Any]]) -> Iterator[Row]:
    numbered = enumerate((list(map(_shown, row)) for row in rows), 1)
    return ((number, cells) for number, cells in numbered if any(map(str.strip, cells)))


def _shown(cell: object) -> str:
    """A cell as its CSV would have it.

    >>> [_shown(cell) for cell in (7.0, 0.5, datetime(2016, 3, 24), "a\\r\\nb")]
    ['7', '0.5', '2016-03-24', 'a\\nb']
    """
    match cell:
        case None:
            return ""
        case BrokenCell():
            return cell
        case float() if abs(cell) >= 10**EXACT_DIGITS:
            return f"{cell:.14E}"
        case float() if cell.is_integer():
            return str(int(cell))
        case datetime() if cell.time() == time():
            return str(cell.date())
    return str(cell).replace("\r\n", "\n")
