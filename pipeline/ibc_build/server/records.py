"""What other commands read from judgments.sqlite and change in it, even while the server runs."""

import sqlite3
from collections.abc import Collection, Mapping

import pandas as pd
import pyarrow as pa

from ibc_build.aggregation.judgments import JUDGMENTS, Kind, Source, SubmissionStatus
from ibc_build.platforms.prolific_api import RemoteStudy
from ibc_build.server.database import scalar, transaction, update
from ibc_build.server.pay import Hold, hold, pay
from ibc_build.server.reconciliation import Reconciliation
from ibc_build.server.submissions import ENDS, Submission
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import ServeSettings

PAY_COLUMNS = [
    "worker", "study", "session", "outcome", "listing", "minutes", "reward", "bonus", "consent",
]  # fmt: skip


def read_answers(database: sqlite3.Connection) -> pd.DataFrame:
    """Every answer in time order, with the columns of `JUDGMENTS`."""
    answers = pd.read_sql(
        """SELECT CAST(a.id AS TEXT) AS judgment, task, a.worker, step, answer, time, attempt,
            listing, answers.seconds
        FROM answers JOIN assignments a ON a.id = answers.assignment
        JOIN submissions s ON s.id = submission ORDER BY time""",
        database,
    )
    table = answers.assign(
        time=pd.to_datetime((answers["time"] * 1e6).astype("int64"), unit="us", utc=True),
        source=str(Source.SERVER),
        kind=str(Kind.HUMAN),
        expected="",
        country="",
        flagged=False,
        simulated=False,
    )
    # Through Arrow, so that a table with no rows has the right types too.
    typed: pd.DataFrame = pa.Table.from_pandas(table, JUDGMENTS).to_pandas(ignore_metadata=True)
    return typed


def read_profiles(database: sqlite3.Connection) -> pd.DataFrame:
    """Each `worker`, the versions of the `consent` text they agreed to, and their `politics`."""
    return pd.read_sql(
        """SELECT worker, group_concat(DISTINCT consent) AS consent, ifnull(politics, '') politics
        FROM submissions JOIN workers ON workers.id = worker GROUP BY worker""",
        database,
        dtype="str",
    )


def read_codebooks(database: sqlite3.Connection) -> list[Scheme]:
    """The codebooks under which some answer was given, the earliest first."""
    used = "SELECT scheme FROM codebooks WHERE id IN (SELECT codebook FROM answers) ORDER BY id"
    return [Scheme.model_validate_json(scheme) for (scheme,) in database.execute(used)]


def pay_list(everyone: Collection[Submission], rules: ServeSettings) -> pd.DataFrame:
    rows = [
        (
            *(each.worker, each.study, each.session),
            each.stage if each.stage in ENDS else "unfinished",
            each.listing or ("unchecked" if each.via_prolific else ""),
            round(each.seconds / 60, 1),
            pay(each, rules).reward,
            pay(each, rules).bonus if _bonus_is_known(each, rules) else 0.0,
            each.consent,
        )
        for each in everyone
    ]
    return pd.DataFrame(rows, columns=PAY_COLUMNS)


def _bonus_is_known(submission: Submission, rules: ServeSettings) -> bool:
    """Whether it is known what Prolific pays, if the submission turns out as it looks here."""
    if hold(submission, rules) in (Hold.UNCHECKED, Hold.ACTIVE):
        submission = submission._replace(listing=SubmissionStatus.VOUCHED)
    return not hold(submission, rules)


def mark(
    database: sqlite3.Connection, found: Reconciliation, studies: Mapping[str, RemoteStudy]
) -> None:
    """Store what a check found, with the rewards that Prolific's `studies` really pay."""
    with transaction(database):
        for id, status in found.statuses.items():
            update(database, "submissions", id, listing=status)
        for id, match in found.matches.items():
            if study := studies.get(match.study):
                screen_out = study.screen_out.get("fixed_screen_out_reward", 0) / 100
                rewards = {"reward": study.reward / 100, "screen_out_reward": screen_out}
                update(database, "submissions", id, **rewards)
        for typed, linked in found.duplicates.items():
            moved = scalar(database, "SELECT seconds FROM submissions WHERE id = ?", typed)
            add = "UPDATE submissions SET seconds = seconds + ? WHERE id = ?"
            database.executemany(add, [(moved, linked), (-moved, typed)])


def erase(database: sqlite3.Connection, worker: str) -> None:
    """Delete a worker's data from the database and its log. Only what they cost is kept."""
    with transaction(database):
        database.execute(
            """UPDATE submissions SET study = '', session = '', assignment = NULL, away = 1,
            began = 0, seen = 0 WHERE worker = ?""",
            [worker],
        )
        database.execute("DELETE FROM workers WHERE id = ?", [worker])
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
