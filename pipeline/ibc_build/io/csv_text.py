"""A table as CSV text in which no cell is a formula. It is made a column at a time, for speed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from ibc_build.io.spreadsheets import FORMULA_STARTS, as_text

_ROWS_AT_ONCE = 50_000


def csv_parts(table: pd.DataFrame) -> Iterator[bytes]:
    r"""The header, and then some rows at a time.

    >>> list(csv_parts(pd.DataFrame({"a": ["=1", "x, y"], "b": [0.5, None]})))
    [b'a,b\n', b'\'=1,0.5\n"x, y",\n']
    """
    yield _lines([",".join(_cells(pd.Series(table.columns, dtype=object)).tolist())])
    comma = pa.scalar(",", pa.large_string())
    for first in range(0, len(table) if table.size else 0, _ROWS_AT_ONCE):
        part = table.iloc[first : first + _ROWS_AT_ONCE]
        columns = (pa.array(_cells(column), pa.large_string()) for _, column in part.items())
        yield _lines(compute.binary_join_element_wise(*columns, comma).to_pylist())


def _lines(rows: list[str]) -> bytes:
    """A row of one empty cell must not look like an empty line."""
    return "\n".join([*(row or '""' for row in rows), ""]).encode()


def _cells(column: pd.Series[Any]) -> pd.Series[str]:
    """Each cell as it stands in the file."""
    if column.dtype.kind in "biuf" and isinstance(column.dtype, np.dtype):
        # Each distinct number is spelled once. They are told apart by their bits, as -0.0 must be.
        codes, distinct = pd.factorize(column.to_numpy().view(f"u{column.dtype.itemsize}"))
        return pd.Series(distinct.view(column.dtype)).astype("str").fillna("").take(codes)
    cells = column.astype("str").fillna("")
    if not pd.api.types.is_numeric_dtype(column) and cells.str.startswith(FORMULA_STARTS).any():
        cells = column.astype(object).map(as_text).astype("str").fillna("")
    if (needs_quotes := cells.str.contains('[",\r\n]')).any():
        return cells.mask(needs_quotes, '"' + cells.str.replace('"', '""') + '"')
    return cells
