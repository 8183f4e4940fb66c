"""`withdraw`: delete a participant and all their data from a study."""

from dataclasses import dataclass
from pathlib import Path

from ibc_build.aggregation import judgments
from ibc_build.io.files import write_text
from ibc_build.io.tables import read_table, write_csv
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.server.pay import pay
from ibc_build.server.submissions import submissions
from ibc_build.study.folder import Study
from ibc_build.study.outputs import write_parquet
from ibc_build.study.provenance import read_provenance
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Withdrawal:
    worker: str
    answers: int
    reward: float
    """What Prolific pays them."""
    bonus: float
    """What they have earned on the server beyond that. They are gone from the pay list."""


def withdraw(study: Study, worker: str) -> Withdrawal:
    """Delete a worker and their answers. The treebank is then stale until `aggregate` has run."""
    study.require(study.tasks, "export-tasks")
    worker, folded = worker.strip(), worker.strip().casefold()
    with study.locked(), opened(study.database if study.database.exists() else None) as database:
        everyone = submissions(database, "worker NOT NULL")
        theirs = [each for each in everyone if each.worker.casefold() == folded]
        served, answers = records.read_answers(database), set()
        stored = judgments.read_judgments(study.judgments) if study.judgments.exists() else None
        for table in [served] if stored is None else [served, stored]:
            rows = table[table["worker"].astype("str").str.casefold() == folded]
            answers |= set(zip(rows["judgment"], rows["step"], strict=True))
        hashed, before = judgments.worker_hash(worker), study.withdrawals()
        if not (theirs or answers or hashed in before):
            problem = f"there is no worker {worker!r}. workers.csv and pay.csv have the ids."
            raise InputError(problem, study.folder)

        # Record the withdrawal first, so that no command reads what an interruption leaves.
        write_text(study.withdrawn, "".join(f"{each}\n" for each in sorted({*before, hashed})))
        if stored is not None:
            rest, origin = judgments.without(stored, {hashed}), read_provenance(study.judgments)
            write_parquet(study.judgments, rest, judgments.JUDGMENTS, origin)
        for file in study.workers, study.pay:
            _drop_rows(file, folded)
        if theirs:
            records.erase(database, theirs[0].worker)
    paid = [pay(each, study.settings.serve) for each in theirs]
    reward, bonus = sum(each.reward for each in paid), sum(each.bonus for each in paid)
    return Withdrawal(worker, len(answers), round(reward, 2), round(bonus, 2))


def _drop_rows(file: Path, worker: str) -> None:
    if file.exists():
        table = read_table(file, ["worker"], "Delete this file, which a command can write again.")
        write_csv(file, table[table["worker"].str.removeprefix("'").str.casefold() != worker])
