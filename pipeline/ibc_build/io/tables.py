"""The one reader for users' tables, and the writers for ours."""

import codecs
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ibc_build.io import standard_csv
from ibc_build.io.csv_text import csv_parts
from ibc_build.io.files import kind, read_lines, replacing
from ibc_build.io.parquet import ColumnPicker, parquet_batches, to_frame
from ibc_build.io.rows import Row, column_name, open_delimited, split_rows
from ibc_build.io.spreadsheets import ROUNDED_NUMBER
from ibc_build.io.workbooks import check_cells, sheet_rows
from ibc_build.util.batches import batched
from ibc_build.util.errors import InputError, place

JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_KINDS = (".csv", ".tsv", ".parquet", *JSON_LINES, *WORKBOOKS)
_STATISTICS_KINDS = (".rds", ".rda", ".rdata", ".dta", ".sav")
_OTHER_KINDS = (".zip", ".json", ".numbers", ".docx", ".pdf", *_STATISTICS_KINDS)
# Matches escapes from left to right, and captures a surrogate that is not part of a pair.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f]..))", re.IGNORECASE)
# Python's lists take ten times the room of the columns, so only a few rows are held at once.
_CHARACTERS_AT_ONCE = 4_000_000


class MissingColumnError(InputError):
    def __init__(self, column: str, found: Sequence[str], remedy: str, path: Path):
        self.found = found
        listed = ", ".join(name[:40] for name in found[:30]) or "none"
        if "\0" in listed:
            remedy = "Their zero bytes suggest UTF-16. Save the file as UTF-8, or give --encoding."
        super().__init__(
            f"there is no column {column!r}. The columns are: {listed}. {remedy}", path
        )


def read_table(
    path: Path, required: Sequence[str], remedy: str = "", encoding: str = "utf-8"
) -> pd.DataFrame:
    """A CSV, TSV, JSON Lines or Parquet file, gzipped or not, or a workbook, indexed by line.

    Column names are lower-cased, and a repeated one gets its position. No type is guessed: `007`
    and `NA` stay as they were written.
    """
    return pd.concat(stream_table(path, required, remedy, encoding))


def stream_table(
    path: Path,
    required: Sequence[str],
    remedy: str = "",
    encoding: str = "utf-8",
    only: Collection[str] | None = None,
    characters: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Read a table like `read_table`, but in parts. Columns not in `only` may be left out.

    A required name such as `meta.party` may be a field nested in the column `meta`. A part of a
    text file has about so many `characters`.
    """
    used = {*(only or required), *map(_outermost, required)}

    def pick(header: Sequence[str]) -> list[int]:
        """If a required column is missing, all are read, so that the error can list them."""
        names = list(map(column_name, header))
        wanted = used if only and _has_all(names, required) else names
        return [number for number, name in enumerate(names) if name in wanted]

    size = characters or _CHARACTERS_AT_ONCE
    for part in _parts(path, required, encoding, pick, size, lambda n: column_name(n) in used):
        part = with_nested(part, required)
        names = [column_name(name) for name in part.columns]
        for name in required:
            if name not in names:
                raise MissingColumnError(name, names, remedy, path)
            if names.count(name) > 1:
                raise InputError(f"two columns are called {name!r}. Rename one.", path)
        repeats = pd.Index(names).duplicated()
        numbered = (f"{name} ({n})" if repeats[n - 1] else name for n, name in enumerate(names, 1))
        yield part.set_axis(list(numbered), axis=1)


def read_header(path: Path, known_columns: Sequence[str], encoding: str = "utf-8") -> list[str]:
    """A table's column names, lower-cased, so that a caller can tell which format it is in.

    `known_columns` are names that it may have. They help to find the delimiter or the sheet.
    """
    size = _CHARACTERS_AT_ONCE if kind(path) in JSON_LINES else 1  # Any object may add a key.
    parts = _parts(path, known_columns, encoding, lambda header: list(range(len(header))), size)
    return [column_name(name) for name in next(parts).columns]


def with_nested(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """The table, with a column for each name such as `meta.party` that is a nested field.

    >>> with_nested(pd.DataFrame({"meta": [{"Party": "D"}, {}]}), ["meta.party"])["meta.party"][0]
    'D'
    """
    columns = {column_name(str(name)): name for name in table.columns}
    for name in names:
        outer, *keys = column_name(name).split(".")
        if keys and column_name(name) not in columns and outer in columns:
            cells = [_field(cell, keys) for cell in table[columns[outer]]]
            table = table.assign(**{name: pd.Series(cells, table.index, dtype=object)})
    return table


def _field(cell: object, keys: Sequence[str]) -> object:
    for key in keys:
        fields = cell.items() if isinstance(cell, dict) else ()
        cell = next((value for name, value in fields if column_name(name) == key), None)
    return cell


def _outermost(name: str) -> str:
    return name.partition(".")[0]


def _has_all(names: Collection[str], required: Iterable[str]) -> bool:
    return all(name in names or _outermost(name) in names for name in required)


def text_column(table: pd.DataFrame, name: str, *, verbatim: bool = False) -> pd.Series[str]:
    """A column as stripped text, with "" for an empty cell or a column that is not there.

    Unless `verbatim`, letters and their accents are composed, so that equal labels compare equal.
    """
    if name not in table:
        return pd.Series("", index=table.index, dtype="str")
    cells = table[name].astype("str").fillna("").str.strip()
    if verbatim or cells.str.isascii().all():
        return cells
    return cells.map(lambda cell: unicodedata.normalize("NFC", cell)).astype("str")


def per_distinct(
    cells: pd.Series[Any], convert: Callable[[pd.Series[Any]], pd.Series[Any]]
) -> pd.Series[Any]:
    """The same as `convert(cells)`, but each distinct value is converted only once."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return convert(pd.Series(distinct)).take(codes).set_axis(cells.index)


def places(path: Path, lines: pd.Index[int]) -> pd.Series[str]:
    """The `place` of each line, for messages."""
    return place(path, 0).removesuffix("0") + pd.Series(
        pa.array(lines).cast(pa.string()), lines, "str"
    )


def id_column(table: pd.DataFrame, name: str, source: Path | str) -> pd.Series[str]:
    """A `text_column` of ids. One that a spreadsheet rounded could stand for several."""
    ids = text_column(table, name)
    if len(rounded := ids[ids.str.fullmatch(ROUNDED_NUMBER)]):
        raise InputError(
            f"the {name} {rounded.iloc[0]!r} is a long number that a spreadsheet has rounded. "
            "Use the file as it was downloaded, or import this column as text.",
            source,
            rounded.index[0],
        )
    return ids


def _parts(
    path: Path,
    expected: Sequence[str],
    encoding: str,
    pick: ColumnPicker,
    size: int,
    is_used: Callable[[str], bool] = lambda name: False,
) -> Iterator[pd.DataFrame]:
    if kind(path) == ".parquet":
        return _parquet_parts(path, pick)
    if kind(path) in JSON_LINES:
        return _json_parts(path, expected, encoding, size)
    if kind(path) in WORKBOOKS:
        return _row_parts(check_cells(sheet_rows(path, expected), is_used, path), pick, size)
    if kind(path) in _OTHER_KINDS:
        raise InputError(f"cannot read {kind(path)}. Save it as CSV, .xlsx or Parquet.", path)
    return _delimited_parts(path, expected, encoding, pick, size)


def _delimited_parts(
    path: Path, expected: Sequence[str], encoding: str, pick: ColumnPicker, size: int
) -> Iterator[pd.DataFrame]:
    """Arrow reads the file up to the first block that is irregular, and Python reads the rest."""
    layout, lines = open_delimited(path, expected, encoding)
    if header := standard_csv.header_cells(layout):
        kept, block = pick(header), standard_csv.next_block(lines, size)
        while block and (part := standard_csv.read_block(block, layout, header, kept)) is not None:
            yield part.set_axis([header[n] for n in kept], axis=1)
            layout = layout._replace(line=layout.line + len(block))
            if not (block := standard_csv.next_block(lines, size)):
                return
        lines = chain(block, lines)
    yield from _row_parts(split_rows(layout, lines, path), pick, size)


def _parquet_parts(path: Path, pick: ColumnPicker) -> Iterator[pd.DataFrame]:
    line = 1
    for batch in parquet_batches(path, pick):
        yield to_frame(batch).set_axis(pd.RangeIndex(line, line + len(batch)))
        line += len(batch)


def _json_parts(
    path: Path, required: Sequence[str], encoding: str, size: int
) -> Iterator[pd.DataFrame]:
    def lines() -> Iterator[tuple[int, str]]:
        return ((n, line) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip())

    keys: dict[str, Any] = {}
    for number, line in lines():  # Any row may leave a key out, so look ahead for the required.
        keys |= _json_object(line, path, number)
        if _has_all(set(map(column_name, keys)), required):
            break
    for part in batched(lines(), lambda line: len(line[1]), size):
        rows = [_json_object(line, path, number) for number, line in part]
        for row in rows:
            keys |= row
        yield pd.DataFrame(rows, [number for number, _ in part], list(keys), dtype=object)


def json_objects(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    """The rows of a JSON Lines file, as they are."""
    lines = enumerate(read_lines(path, encoding), 1)
    return (_json_object(line, path, number) for number, line in lines if line.strip())


def _json_object(line: str, path: Path, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except ValueError, RecursionError:
        row = None
    if not isinstance(row, dict):
        problem = f"{line[:40]!r} is not a JSON object. Put one whole object on each line."
        raise InputError(problem, path, number)
    if half := next(filter(None, _ESCAPE.findall(line)), None):
        problem = f"{chr(int(half, 16))!a} is half a character, as of a cut emoji. Remove it."
        raise InputError(problem, path, number)
    return row


def _row_parts(rows: Iterator[Row], pick: ColumnPicker, size: int) -> Iterator[pd.DataFrame]:
    _, header = next(rows, (0, []))
    kept = pick(header)
    # Files that were joined repeat the header, and any byte-order mark before it.
    body = (
        (line, cells)
        for line, cells in rows
        if cells[1:] != header[1:] or cells[0].strip('\ufeff"') != header[0]
    )
    for part in batched(body, lambda row: len("".join(row[1])) + 20, size):
        columns = {n: pa.array([cells[n] for _, cells in part], pa.large_string()) for n in kept}
        table = pd.DataFrame(columns, pd.Index([line for line, _ in part], dtype=int), dtype="str")
        yield table.set_axis([header[n] for n in kept], axis=1)


def write_csv(
    path: Path, table: pd.DataFrame, *, private: bool = False, for_upload: bool = False
) -> None:
    """Write a CSV that a spreadsheet shows as it is. No cell or header becomes a formula.

    Excel needs a byte-order mark to see that text is UTF-8. An upload gets none, since a platform
    could take it for part of the first column's name.
    """
    parts = list(csv_parts(table))
    mark = b"" if for_upload or all(part.isascii() for part in parts) else codecs.BOM_UTF8
    with replacing(path, private=private) as partial, partial.open("wb") as file:
        file.writelines([mark, *parts])
