"""Reading CSV with Arrow, which is several times as fast as Python, for as long as it is regular.

Arrow gives no line numbers and forgives broken quotes. So a block of lines is checked first, and
one with anything unusual in it is left to rows.py, which repairs it or says what is wrong.
"""

import csv
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from ibc_build.io.files import MAX_CELL
from ibc_build.io.rows import Layout
from ibc_build.util.arrays import Integers


def header_cells(layout: Layout) -> list[str] | None:
    """The column names, if the header is one line of standard CSV."""
    is_standard = layout.is_quoted and not layout.is_spaced
    if not (is_standard and _is_well_quoted(f"{layout.header}\n".encode(), layout.delimiter)):
        return None
    cells = next(csv.reader([layout.header], delimiter=layout.delimiter))
    return cells if any(map(str.strip, cells)) else None


def next_block(lines: Iterator[str], characters: int) -> list[str]:
    """Lines of about that many characters in all, ending outside quotes unless those run on."""
    block, size = [], 0
    for line in lines:
        block.append(line)
        if (size := size + len(line) + 20) >= characters:
            break
    quotes = sum(line.count('"') for line in block)
    while quotes % 2 and size < 2 * characters and (more := next(lines, None)) is not None:
        block.append(more)
        quotes, size = quotes + more.count('"'), size + len(more) + 20
    return block


def read_block(
    block: Sequence[str], layout: Layout, header: Sequence[str], kept: Sequence[int]
) -> pd.DataFrame | None:
    """The `kept` columns of the lines that follow the layout's header, indexed by line.

    None if a quote is out of place, or a row is empty, of another width or like the header.
    """
    text, names = "\n".join([layout.header, *block, ""]).encode(), list(map(str, kept))
    if not kept or len(text) > 2**30 or not _is_well_quoted(text, layout.delimiter):
        return None
    if (lines := _first_lines(text)) is None:
        return None
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(len(header)))),
                skip_rows=1,
                block_size=len(text) + 1,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(["1", *names], pa.large_string()),
                include_columns=list(dict.fromkeys(["1", *names])),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if compute.any(compute.equal(table["1"], header[1])).as_py():
        return None
    part: pd.DataFrame = table.select(names).to_pandas(use_threads=False)
    return part.set_axis(lines + layout.line)


def _first_lines(text: bytes) -> Integers | None:
    """How many lines below the header each row starts. None if a row is too long, or has no letter
    or digit."""
    codes = np.frombuffer(text, np.uint8)
    line_ends = np.flatnonzero(codes == ord("\n"))
    ends_row = np.flatnonzero(codes == ord('"')).searchsorted(line_ends) % 2 == 0
    ends = line_ends[ends_row]
    rows = pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))
    are_filled = compute.all(compute.match_substring_regex(rows, r"[\pL\pN]")).as_py()
    is_regular = are_filled and np.diff(ends).max() <= MAX_CELL
    return np.flatnonzero(ends_row[:-1]) + 1 if is_regular else None


def _is_well_quoted(text: bytes, delimiter: str) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one. `text` ends a line.

    >>> _is_well_quoted(b'a,"b ""c"" d"\\n', ","), _is_well_quoted(b'a,b "c" d\\n', ",")
    (True, False)
    """
    codes = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{delimiter}\n"'.encode())).all())
