"""`withdraw`: delete a participant and all their data from a study."""

from dataclasses import dataclass

from ibc_build.aggregation import judgments
from ibc_build.server import records
from ibc_build.server.database import opened
from ibc_build.server.pay import pay
from ibc_build.server.payments import SENT, Payments, State
from ibc_build.server.submissions import Submission, submissions
from ibc_build.stages.shared.erasure import erase_workers
from ibc_build.stages.shared.payments import ledger_file
from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Withdrawal:
    worker: str
    answers: int
    reward: float
    """What Prolific pays them."""
    bonus: float
    """What they have earned on the server beyond that. They are gone from the pay list."""
    paid: float
    """The bonuses that they have been paid."""
    listed: float
    """What they had on lists that were not yet marked as paid. Their lines there are deleted."""
    unreadable: list[str]
    """What is wrong with each damaged file in set-aside/, which may still name the worker."""


def withdraw(study: Study, worker: str) -> Withdrawal:
    """Delete a worker and their answers, from the snapshots and what `restore` set aside too.

    The treebank is then stale until `aggregate` has run.
    """
    study.require_existing()
    worker, rules = worker.strip(), study.settings.serve
    hashed = judgments.worker_hash(worker)
    with study.locked():
        theirs, answers = _work(study, worker)
        copies = [Study(folder) for folder in sorted(study.set_aside.glob("*/"))]
        is_known = theirs or answers or hashed in study.withdrawals()
        if not (is_known or any(_was_in(copy, worker) for copy in copies)):
            problem = f"there is no worker {worker!r}. workers.csv and pay.csv have the ids."
            raise InputError(problem, study.folder)
        ledger = Payments.read(ledger_file(study))
        erase_workers(study, {hashed})
        unreadable = [why for copy in copies for why in erase_workers(copy, {hashed}, in_part=True)]
    paid = [pay(each, rules) for each in theirs]
    reward, bonus = sum(each.reward for each in paid), sum(each.bonus for each in paid)
    sent = ledger.by_worker(*SENT)[hashed] / 100
    listed = ledger.by_worker(State.WAITING)[hashed] / 100
    return Withdrawal(worker, answers, round(reward, 2), round(bonus, 2), sent, listed, unreadable)


def _work(study: Study, worker: str) -> tuple[list[Submission], int]:
    """The worker's submissions, and how many answers they gave."""
    with opened(study.database if study.database.exists() else None) as database:
        everyone, tables = (
            submissions(database, "worker NOT NULL"),
            [records.read_answers(database)],
        )
    if study.judgments.exists():
        tables.append(judgments.read_judgments(study.judgments))
    folded, answers = worker.casefold(), set()
    for table in tables:
        rows = table[table["worker"].astype("str").str.casefold() == folded]
        answers |= set(zip(rows["judgment"], rows["step"], strict=True))
    return [each for each in everyone if each.worker.casefold() == folded], len(answers)


def _was_in(copy: Study, worker: str) -> bool:
    try:
        return any(_work(copy, worker))
    except InputError:
        return False
