"""Reading Parquet files in batches."""

import io
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ibc_build.io.files import read_bytes
from ibc_build.util.errors import InputError

_PARQUET_ROWS_AT_ONCE = 10_000

type ColumnPicker = Callable[[Sequence[str]], list[int]]
"""From a header to the numbers of the columns to read."""


def parquet_batches(
    path: Path, pick: ColumnPicker, rows: int = _PARQUET_ROWS_AT_ONCE
) -> Iterator[pa.RecordBatch]:
    try:
        is_packed = path.suffix.lower() == ".gz"
        with io.BytesIO(read_bytes(path)) if is_packed else path.open("rb") as source:
            file = parquet.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
            names = file.schema_arrow.names
            columns = [names[number] for number in pick(names)]
            yield from file.iter_batches(rows, columns=columns)
            if not file.metadata.num_rows:
                yield pa.RecordBatch.from_pylist([], file.schema_arrow)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None
    except pa.ArrowException, OSError, UnicodeError:
        raise InputError("this is not a whole Parquet file. Save it again.", path) from None


def to_frame(table: pa.Table | pa.RecordBatch, lists_in_arrow: bool = False) -> pd.DataFrame:
    """Lists that stay in Arrow take a tenth of the room, but are slow to read one by one."""
    lists = {kind: pd.ArrowDtype(kind) for kind in table.schema.types if pa.types.is_list(kind)}
    frame: pd.DataFrame = table.to_pandas(
        integer_object_nulls=True,
        ignore_metadata=True,
        types_mapper=lists.get if lists_in_arrow else None,
    )
    return frame
