"""The one writer for the CSV files that users also edit, such as triage.csv and review.csv."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd

from ibc_build.io.files import decode, read_bytes, write_text
from ibc_build.io.rows import column_name, delimited_rows
from ibc_build.io.spreadsheets import as_text, from_text
from ibc_build.io.tables import MissingColumnError


def update_csv(
    path: Path,
    rows: pd.DataFrame,
    key: Sequence[str],
    *,
    remove: Iterable[Sequence[object]] = (),
    identify: Callable[[tuple[str, ...]], object] = tuple,
) -> None:
    """Write `rows` into the file, and keep all else that the user has there.

    A row updates the lines that have the same cells in the `key` columns, or else is appended.
    A missing value leaves a cell as it is, and a column that the file lacks is added at the right.
    The lines with a key in `remove` are deleted, unless the user has written in a column of their
    own. `identify` takes a key's cells, and returns equal values for two spellings of one key.

        the file             rows          the file afterwards
        Word;My note;Label   word  label   Word;My note;Label
        tax;ask Jo;          tax   biased  tax;ask Jo;biased
        menu;;               gun   biased  menu;;
                                           gun;;biased
    """
    content = read_bytes(path) if path.exists() else b""
    lines = decode(content, path).removesuffix("\n").split("\n")
    found = list(delimited_rows(path, key, "utf-8")) if content else []
    (top, header), *body = found or [(1, list(rows.columns))]
    delimiter = max(",;\t|", key=lambda mark: _splits(lines[top - 1], mark, header))
    names = list(map(column_name, header))
    if absent := [name for name in key if name not in names]:
        raise MissingColumnError(absent[0], names, "Put it back.", path)
    added = [name for name in rows.columns if column_name(name) not in names]
    names += map(column_name, added)
    ours = [names.index(column_name(name)) for name in rows.columns]

    def identity(cells: Iterable[object]) -> object:
        return identify(tuple(from_text(str(cell).strip()) for cell in cells))

    def filled(cells: list[str], row: Sequence[object]) -> list[str]:
        given = {
            n: str(as_text(cell)) for n, cell in zip(ours, row, strict=True) if cell is not None
        }
        return [given.get(n, cell) for n, cell in enumerate(cells)]

    values = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    updates = dict(zip(map(identity, rows[list(key)].to_numpy(object)), values, strict=True))
    appended, unwanted = dict(updates), set(map(identity, remove))
    key_columns = [names.index(name) for name in key]
    # Going up from the last line keeps the numbers of the earlier ones true.
    for line, cells in reversed(body):
        name = identity(cells[n] for n in key_columns)
        span = slice(line - 1, line + "".join(cells).count("\n"))
        new = cells + [""] * len(added)
        if name in updates:
            appended.pop(name, None)
            new = filled(new, updates[name])
            for n in key_columns:
                new[n] = cells[n]
        if name in unwanted and not any(c.strip() for n, c in enumerate(cells) if n not in ours):
            del lines[span]
        elif new != cells:
            lines[span] = [_line(new, delimiter)]
    if added or not found:
        lines[top - 1 : top + "".join(header).count("\n")] = [_line(header + added, delimiter)]
    lines += (_line(filled([""] * len(names), row), delimiter) for row in appended.values())
    text = "\n".join(lines) + "\n"
    if content.startswith(codecs.BOM_UTF8) or (content.isascii() and not text.isascii()):
        text = "\ufeff" + text  # Without it, Excel does not read the file as UTF-8.
    write_text(path, text.replace("\n", "\r\n") if b"\r\n" in content else text)


def _splits(line: str, delimiter: str, header: Sequence[str]) -> bool:
    """Whether this is the delimiter after the header's first cell."""
    return line.replace('"', "").startswith(header[0].replace('"', "") + delimiter)


def _line(cells: Sequence[str], delimiter: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
