"""What several commands must know about paying: the ledger, and who is unchecked."""

import re
import sqlite3
from collections.abc import Collection
from pathlib import Path

from ibc_build.aggregation import judgments
from ibc_build.aggregation.judgments import VOID, Source, SubmissionStatus
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.server.payments import LEDGER, SENT, Payments
from ibc_build.server.submissions import submissions
from ibc_build.stages.shared.database import check_database, pay_rows
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError

_UNSETTLED = (SubmissionStatus.UNCHECKED, SubmissionStatus.ACTIVE, SubmissionStatus.UNKNOWN)


def ledger_file(study: Study) -> Path:
    return study.payments / LEDGER


def doubt_file(study: Study) -> Path:
    """While this exists, bonuses may have been paid that the ledger lacks, and none is listed."""
    return study.folder / ".ledger-in-doubt"


def has_lost_ledger(study: Study) -> bool:
    """Whether the ledger is gone, though pay.csv or a list of bonuses shows that there was one."""
    if ledger_file(study).exists():
        return False
    return bool(_cents_shown_paid(study) or _last_list(study))


def has_older_ledger(study: Study, ledger: Payments) -> bool:
    """Whether pay.csv or a list of bonuses knows of a payment that the ledger lacks."""
    paid, withdrawn = ledger.by_worker(*SENT), study.withdrawals()
    recorded = sum(cents for worker, cents in paid.items() if worker not in withdrawn)
    return _cents_shown_paid(study) > recorded or _last_list(study) > ledger.batches


def _cents_shown_paid(study: Study) -> int:
    """A spreadsheet may have given pay.csv decimal commas."""
    cells = ((row.get("paid") or "").replace(",", ".") for row in pay_rows(study))
    return sum(round(float(cell) * 100) for cell in cells if re.fullmatch(r"\d{1,9}\.?\d*", cell))


def _last_list(study: Study) -> int:
    """The number of the latest batch that has a list, or 0."""
    numbers = (
        re.fullmatch(r"(?:bonuses|direct)-(\d+)", e.stem) for e in study.payments.glob("*.csv")
    )
    return max((int(found[1]) for found in numbers if found), default=0)


def predates_ledger(study: Study) -> bool:
    """Whether pay.csv is from a release that kept no ledger, so that it may have been paid."""
    return not ledger_file(study).exists() and any("paid" not in row for row in pay_rows(study))


def update_stored_statuses(
    study: Study, database: sqlite3.Connection, returned: Collection[str]
) -> None:
    """Update the stored judgments if some stopped or started counting. The treebank goes stale.

    Answers that a restored database lacks are voided too, if their worker is among the `returned`.
    """
    if study.judgments.exists():
        stored, served = judgments.read_judgments(study.judgments), records.read_answers(database)
        key = ["judgment", "worker", "task"]
        now = stored[key].join(served.groupby(key)["listing"].first(), on=key)["listing"]
        is_returned = stored["worker"].astype("str").str.casefold().isin(returned)
        now = now.mask(now.isna() & is_returned, str(SubmissionStatus.RETURNED))
        now = now.where(stored["source"] == Source.SERVER).fillna(stored["listing"])
        if (now.isin(VOID) != stored["listing"].isin(VOID)).any():
            origin = read_provenance(study.judgments)
            stored["listing"] = now
            write_parquet(study.judgments, stored, judgments.JUDGMENTS, origin, private=True)


def require_checked(study: Study) -> None:
    """Refuse while stored answers are from Prolific submissions that may have been returned."""
    if not study.judgments.exists():
        return
    stored = judgments.read_judgments(study.judgments)
    is_counted = (stored["source"] == Source.SERVER) & ~stored["listing"].isin(VOID)
    if not (counted := set(stored.loc[is_counted, "judgment"])):
        return
    check_database(study)
    with opened(study.database) as database:
        rows = database.execute("SELECT CAST(id AS TEXT), submission FROM assignments")
        used = {submission for judgment, submission in rows if judgment in counted}
        doubtful = {
            each.worker: None
            for each in submissions(database)
            if each.id in used and each.via_prolific and each.listing in (*_UNSETTLED, *VOID)
        }
    if doubtful:
        raise InputError(
            f"{len(doubtful)} workers' submissions are not checked against Prolific, or were still "
            f"under way: {', '.join([*doubtful][:10])}. A returned one withdraws consent. Run "
            f"`{study.command('pay')}` with your token or a new export, and then aggregate.",
            study.judgments,
        )
