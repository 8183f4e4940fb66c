"""Deleting workers who have withdrawn from every file that names them."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

from ibc_build.aggregation import judgments
from ibc_build.io.files import write_text
from ibc_build.io.tables import read_table, write_csv
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.server.snapshots import snapshots
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError


def erase_workers(study: Study, hashes: Collection[str]) -> list[InputError]:
    """Delete the workers with these hashes, and return an error for each file that is unreadable.

    The withdrawal is recorded first, so that no command reads what an interruption leaves.
    """
    everyone = study.withdrawals().union(hashes)
    if not everyone:
        return []
    write_text(study.withdrawn, "".join(f"{each}\n" for each in sorted(everyone)), private=True)
    for unfinished in study.snapshots.glob(".*"):
        unfinished.unlink()
    erasers = {
        study.judgments: _erase_from_parquet,
        study.workers: _erase_from_csv,
        study.pay: _erase_from_csv,
        **dict.fromkeys([*snapshots(study.snapshots), study.database], _erase_from_file),
    }
    failures = []
    for file, erase in erasers.items():
        try:
            if file.exists():
                erase(file, everyone)
        except InputError as error:
            failures.append(error)
    return failures


def erase_from_database(database: sqlite3.Connection, hashes: Collection[str]) -> None:
    for (worker,) in database.execute("SELECT id FROM workers").fetchall():
        if judgments.worker_hash(worker) in hashes:
            records.erase(database, worker)


def _erase_from_file(file: Path, hashes: Collection[str]) -> None:
    with opened(file) as database:
        erase_from_database(database, hashes)


def _erase_from_parquet(file: Path, hashes: Collection[str]) -> None:
    stored = judgments.read_judgments(file)
    if len(rest := judgments.without(stored, hashes)) < len(stored):
        write_parquet(file, rest, judgments.JUDGMENTS, read_provenance(file), private=True)


def _erase_from_csv(file: Path, hashes: Collection[str]) -> None:
    table = read_table(file, ["worker"], "Delete this file, which a command can write again.")
    gone = table["worker"].str.removeprefix("'").map(judgments.worker_hash).isin(hashes)
    if gone.any():
        write_csv(file, table[~gone], private=True)
