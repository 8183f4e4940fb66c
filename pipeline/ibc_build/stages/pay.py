"""`pay`: who is owed what for their time on the annotation server."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ibc_build.aggregation import judgments
from ibc_build.aggregation.judgments import VOID, Source, SubmissionStatus
from ibc_build.io.files import AnyPath, paths
from ibc_build.io.tables import write_csv
from ibc_build.platforms import prolific
from ibc_build.server import reconciliation, records
from ibc_build.server.allowlist import read_allow_list
from ibc_build.server.database import opened
from ibc_build.server.submissions import submissions
from ibc_build.stages.shared.database import check_database
from ibc_build.stages.shared.erasure import erase_from_database
from ibc_build.study.choices import Others
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Payroll:
    file: str
    submissions: int
    outcomes: dict[str, int]
    listings: dict[str, int]
    rewards: float
    bonuses: float
    fee: float
    unlisted: list[str]
    """Workers with a submission that Prolific has no record of. It is neither paid nor counted."""
    without_work: list[str]
    """Participants whom Prolific lists, but who never agreed to take part here."""
    reward_unset: bool
    """Whether Prolific has paid a reward that study.toml does not know, so bonuses are too high."""


def pay(
    study: Study,
    exports: AnyPath | Sequence[AnyPath] = (),
    *,
    others: Others | None = None,
    encoding: str = "utf-8",
) -> Payroll:
    """Check the submissions against Prolific's `exports`, if there are any, and write pay.csv.

    `others` says whether to keep or drop workers who came from none of the exported studies.
    """
    check_database(study)
    if not study.database.exists():
        problem = f"this does not exist yet. Run `{study.command('serve')}`."
        raise InputError(problem, study.database)
    if others and (others not in list(Others) or not exports):
        raise InputError("--others is keep or drop, and goes with Prolific's export.")
    rules, given = study.settings.serve, [prolific.read_export(f, encoding) for f in paths(exports)]
    with study.locked(), opened(study.database) as database:
        erase_from_database(database, study.withdrawals())
        if given:
            allowed = read_allow_list(study.allowed) if study.allowed.exists() else {}
            everyone = submissions(database, "worker NOT NULL")
            records.mark(database, reconciliation.check(everyone, given, allowed, others))
            _update_stored_statuses(study, records.read_answers(database))
        table = records.pay_list(submissions(database, "worker NOT NULL"), rules)
        write_csv(study.pay, table, private=True)
    known = {*map(judgments.worker_hash, table["worker"]), *study.withdrawals()}
    listed = {
        worker
        for export in given
        for worker, sessions in export.statuses.items()
        if set(sessions.values()) - set(VOID)
    }
    rewards, bonuses = (round(float(table[name].sum()), 2) for name in ("reward", "bonus"))
    rewarded = ["unchecked", SubmissionStatus.LISTED, SubmissionStatus.APPROVED]
    finished = table[table["listing"].isin(rewarded) & (table["outcome"] == "finished")]
    return Payroll(
        file=str(study.pay),
        submissions=len(table),
        outcomes=dict(Counter(table["outcome"])),
        listings=dict(Counter(filter(None, table["listing"]))),
        rewards=rewards,
        bonuses=bonuses,
        fee=round((rewards + bonuses) * rules.fee, 2),
        unlisted=table.loc[table["listing"] == SubmissionStatus.UNLISTED, "worker"].tolist(),
        without_work=sorted(each for each in listed if judgments.worker_hash(each) not in known),
        reward_unset=bool((finished["reward"] == 0).any()),
    )


def _update_stored_statuses(study: Study, served: pd.DataFrame) -> None:
    """Update the stored judgments if some stopped or started counting. The treebank goes stale."""
    if study.judgments.exists():
        stored = judgments.read_judgments(study.judgments)
        key = ["judgment", "worker", "task"]
        now = stored[key].join(served.groupby(key)["listing"].first(), on=key)["listing"]
        now = now.where(stored["source"] == Source.SERVER).fillna(stored["listing"])
        if (now.isin(VOID) != stored["listing"].isin(VOID)).any():
            origin = read_provenance(study.judgments)
            stored["listing"] = now
            write_parquet(study.judgments, stored, judgments.JUDGMENTS, origin, private=True)
