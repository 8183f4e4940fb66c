"""What each output records about how it was made."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ibc_build.study.migrations import upgrade_provenance
from ibc_build.study.scheme import Scheme
from ibc_build.util.errors import InputError

FORMAT = 4
PARQUET_KEY = b"ibc_build"


class Provenance(BaseModel):
    format: int = FORMAT
    stage: str = ""
    """The command whose result `summary` holds."""
    settings: dict[str, Any] = {}
    """Values of study.toml that the output depends on, by dotted name."""
    options: dict[str, Any] = {}
    seed: int | None = None
    inputs: dict[str, str] = {}
    """The SHA-256 of each of the study's own files that the output depends on."""
    sources: list[tuple[str, str]] = []
    """The name and SHA-256 of each file from outside the study."""
    simulated: bool = False
    codebook: Scheme | None = None
    """What the output's labels mean."""
    summary: dict[str, Any] = {}


def check_format(version: object, path: Path) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"this is format {version}, and this release reads up to {FORMAT}. Upgrade ibc-build.",
            path,
        )


def read_provenance(path: Path) -> Provenance:
    """The record in a Parquet or JSON output. It is empty if another program wrote the file."""
    try:
        if path.suffix == ".json":
            record = path.read_bytes()
        else:
            from pyarrow import parquet

            record = (parquet.read_schema(path).metadata or {}).get(PARQUET_KEY, b"{}")
        provenance = Provenance.model_validate_json(record)
    except ValueError:
        raise InputError("this file is damaged. Restore it from a backup.", path) from None
    check_format(provenance.format, path)
    return Provenance(**upgrade_provenance(provenance.model_dump(), provenance.format))
