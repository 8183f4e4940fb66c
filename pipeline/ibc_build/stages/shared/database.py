"""Making sure that the server's database belongs with the rest of the study."""

import csv
import sqlite3
from contextlib import suppress
from pathlib import Path

from ibc_build.server.database import opened, scalar
from ibc_build.server.progress import is_behind, pages_answered, progress
from ibc_build.server.snapshots import snapshots
from ibc_build.study.folder import Study
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError

type AnswerKey = tuple[str, str, int]
"""An answer's judgment, worker and step."""


def check_database(study: Study) -> None:
    """Refuse a database that is gone, or older than the study's other files."""
    if problem := database_problem(study):
        best = _newest_copy(study)
        example = f", such as {best}" if best else ""
        raise InputError(
            f"this is {problem}, so finished work would go unpaid and be bought again. Run "
            f"`{study.command('restore FILE')}` with your newest backup or copy of it{example}.",
            study.database,
        )


def _newest_copy(study: Study) -> Path | None:
    """The latest snapshot, or the database itself if that is whole and has more work."""
    work = {}
    for copy in filter(Path.exists, [*[*snapshots(study.snapshots)][-1:], study.database]):
        with suppress(InputError), opened(copy) as database:
            if scalar(database, "PRAGMA quick_check") == "ok":
                work[copy] = progress(database)
    return max(work, key=work.__getitem__, default=None)


def database_problem(study: Study, copy: Path | None = None) -> str | None:
    """What shows that the database, or a `copy` of it, has lost work, if anything does."""
    # The other files are read first, since a running server only adds to the database.
    stored, listed = stored_answers(study), sum(bool(e.get("consent")) for e in pay_rows(study))
    copied = max(snapshots(study.snapshots).values(), default=0)
    if not study.database.exists():
        has_log = study.database_logs[0].exists()
        return "gone" if stored or listed or has_log or snapshots(study.snapshots) else None
    with opened(copy or study.database) as database:
        lost = lost_judgments(database)
        missing = stored - served_answers(database) if stored else set()
        if without_withdrawn(study, {key for key in missing if key[0] not in lost}):
            return f"older than {study.judgments.name}"
        if listed > scalar(database, "SELECT count(*) FROM submissions"):
            return f"older than {study.pay.name}"
        if copied > pages_answered(database):
            return "older than its latest snapshot"
        if is_behind(database, study.progress):
            return "older than the server's last answer"
    return None


def lost_judgments(database: sqlite3.Connection) -> set[str]:
    """The judgments that only judgments.parquet has had since an older database was restored."""
    return {judgment for (judgment,) in database.execute("SELECT judgment FROM lost")}


def served_answers(database: sqlite3.Connection) -> set[AnswerKey]:
    query = "SELECT CAST(id AS TEXT), worker, step FROM answers JOIN assignments ON id = assignment"
    return set(database.execute(query))


def stored_answers(study: Study) -> set[AnswerKey]:
    """The server's answers that judgments.parquet has."""
    if not study.judgments.exists() or read_provenance(study.judgments).simulated:
        return set()
    from pyarrow import parquet  # `status` should not wait for pandas.

    names = ["judgment", "worker", "step", "source"]
    with parquet.ParquetFile(study.judgments) as file:
        columns = file.read(names).to_pydict()
    rows = zip(*(columns.get(name, ()) for name in names), strict=False)
    return {(judgment, who, step) for judgment, who, step, source in rows if source == "server"}


def without_withdrawn(study: Study, answers: set[AnswerKey]) -> set[AnswerKey]:
    if not answers:
        return answers
    from ibc_build.aggregation.judgments import worker_hash

    hashes = study.withdrawals()
    return {key for key in answers if worker_hash(key[1]) not in hashes}


def pay_rows(study: Study) -> list[dict[str, str]]:
    """What can be read of pay.csv, whatever a spreadsheet has done to it."""
    if not study.pay.exists():
        return []
    with study.pay.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        try:
            return list(csv.DictReader(file))
        except csv.Error:
            raise InputError("this is damaged. Move it aside.", study.pay) from None
