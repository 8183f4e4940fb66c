"""The record of each batch of tasks, which tasks.parquet keeps in its provenance.

Settings and candidates can change after a batch has gone out. Cards and reports describe these
records, and never today's study.toml.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ibc_build.study.choices import Draw
from ibc_build.study.figures import Figures
from ibc_build.study.provenance import read_provenance
from ibc_build.study.scheme import Scheme


class BatchRecord(BaseModel):
    tasks: int
    scheme: Scheme | None
    """The codebook in its job's files. Like `selection`, it is None in a batch of format 1 to 3."""
    selection: Figures | None
    """The result of the `select` that its candidates came from, with triage in the funnel."""
    sources: list[tuple[str, str]] = []
    """The name and SHA-256 of each file that this `select` read."""
    draw: Draw
    pool: int | None = None
    """How many candidates it was drawn from."""
    expected_sided: float | None = None
    """The share that was expected to take a side, if there was a model to say."""
    screened_by: str | None = None
    """The language model whose labels ranked the draw or fed its triage, if any."""
    parser: str
    partisan_words: list[str]
    settings: dict[str, Any]
    """Those of [select], [parser] and [tasks], by dotted name."""
    inputs: dict[str, str]
    seed: int


def read_batches(tasks: Path) -> list[BatchRecord]:
    """The records in order: the first is that of batch 1."""
    records = read_provenance(tasks).summary["batches"] if tasks.exists() else []
    return list(map(BatchRecord.model_validate, records))
