"""Writing and reading the stages' Parquet files, each with its provenance."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from ibc_build.io.files import replacing
from ibc_build.io.parquet import parquet_batches, to_frame
from ibc_build.study.migrations import upgrade_tasks, upgrade_treebank
from ibc_build.study.provenance import FORMAT, PARQUET_KEY, Provenance, read_provenance


def write_parquet(
    path: Path,
    table: pd.DataFrame,
    schema: pa.Schema,
    provenance: Provenance,
    *,
    private: bool = False,
) -> None:
    whole = pa.Table.from_pandas(table, schema, preserve_index=False)
    write_parts(path, [whole], schema, provenance, private=private)


def write_parts(
    path: Path,
    parts: Iterable[pa.Table],
    schema: pa.Schema,
    provenance: Provenance,
    *,
    private: bool = False,
) -> None:
    """One Parquet file of all the parts, which are never in memory together."""
    record = provenance.model_copy(update={"format": FORMAT}).model_dump_json()
    schema = schema.with_metadata({PARQUET_KEY: record})
    with (
        replacing(path, private=private) as partial,
        parquet.ParquetWriter(partial, schema, compression="zstd") as writer,
    ):
        for part in parts:
            writer.write_table(part)


def read_output(
    path: Path,
    columns: Collection[str] | None = None,
    ids: Iterable[str] | None = None,
    *,
    lists_in_arrow: bool = False,
) -> pd.DataFrame:
    """A Parquet file that a stage wrote, or some of it, in today's format."""
    made = read_provenance(path)
    batches = parquet_batches(
        path, lambda names: [n for n, name in enumerate(names) if name in (columns or names)]
    )
    if ids is not None:
        wanted = pa.array(list(ids), pa.string())
        batches = (batch.filter(compute.is_in(batch["id"], wanted)) for batch in batches)
    table = to_frame(pa.Table.from_batches(batches), lists_in_arrow)
    if made.stage == "aggregate":
        return upgrade_treebank(table, made.format)
    return upgrade_tasks(table, made.format) if made.stage == "export-tasks" else table
