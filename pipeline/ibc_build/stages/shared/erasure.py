"""Deleting workers who have withdrawn from every file that names them."""

import codecs
import re
import sqlite3
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from ibc_build.aggregation import judgments
from ibc_build.io.files import write_text
from ibc_build.io.tables import read_table, write_csv
from ibc_build.server import records
from ibc_build.server.database import opened, scalar
from ibc_build.server.payments import LEDGER, Payments
from ibc_build.server.snapshots import snapshots
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError

type Change = Callable[[], None]


def erase_workers(study: Study, hashes: Collection[str], *, in_part: bool = False) -> list[str]:
    """Delete the workers with these hashes from every file, or from none if one is unreadable.

    `in_part` erases what it can instead, and returns what is wrong with the other files. The
    withdrawal is recorded first, so that no command reads what an interruption leaves.
    """
    everyone = study.withdrawals().union(hashes)
    if not everyone:
        return []
    planners = {
        study.judgments: _plan_parquet,
        study.workers: _plan_csv,
        study.pay: _plan_csv,
        **dict.fromkeys(study.payments.glob("*.csv"), _plan_list),
        **dict.fromkeys([*snapshots(study.snapshots), study.database], _plan_database),
    }
    changes, problems = [], []
    for file, plan in planners.items():
        try:
            changes.append(plan(file, everyone) if file.exists() else None)
        except InputError as error:
            if not in_part:
                raise InputError(f"{error} Nothing has been changed.") from None
            problems.append(str(error))
    write_text(study.withdrawn, "".join(f"{each}\n" for each in sorted(everyone)), private=True)
    for unfinished in study.snapshots.glob(".*"):
        unfinished.unlink()
    for change in filter(None, changes):
        change()
    return problems


def erase_from_database(database: sqlite3.Connection, hashes: Collection[str]) -> None:
    for (worker,) in database.execute("SELECT id FROM workers").fetchall():
        if judgments.worker_hash(worker) in hashes:
            records.erase(database, worker)


def _plan_database(file: Path, hashes: Collection[str]) -> Change:
    def erase() -> None:
        with opened(file) as database:
            erase_from_database(database, hashes)

    with opened(file) as database:
        if scalar(database, "PRAGMA quick_check") != "ok":
            raise InputError("this is damaged. Restore it, or delete it if it is a snapshot.", file)
    return erase


def _plan_parquet(file: Path, hashes: Collection[str]) -> Change | None:
    stored = judgments.read_judgments(file)
    if len(rest := judgments.without(stored, hashes)) == len(stored):
        return None
    origin = read_provenance(file)
    return partial(write_parquet, file, rest, judgments.JUDGMENTS, origin, private=True)


def _plan_csv(file: Path, hashes: Collection[str]) -> Change | None:
    try:
        table = read_table(file, ["worker"], encoding=_encoding(file))
    except InputError:
        problem = "this cannot be read as a table of workers."
        raise InputError(f"{problem} Delete it: a command can write it again.", file) from None
    gone = table["worker"].str.removeprefix("'").map(judgments.worker_hash).isin(hashes)
    return partial(write_csv, file, table[~gone], private=True) if gone.any() else None


def _plan_list(file: Path, hashes: Collection[str]) -> Change | None:
    """A list of bonuses, whose lines start with a worker's id or a submission's."""
    entries = Payments.read(file.with_name(LEDGER)).entries
    payees = {*hashes, *(each.payee for each in entries if each.worker in hashes)}
    lines = file.read_text(_encoding(file), "replace").lstrip("\ufeff").splitlines(keepends=True)
    rest = [e for e in lines if judgments.worker_hash(re.split("[,;\t]", e)[0]) not in payees]
    return partial(write_text, file, "".join(rest), private=True) if rest != lines else None


def _encoding(file: Path) -> str:
    """That of a file of ours which Excel may have saved again."""
    content = file.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8" if content.decode(errors="ignore").encode() == content else "cp1252"
