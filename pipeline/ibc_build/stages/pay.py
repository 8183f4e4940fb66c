"""`pay`: check the server's submissions against Prolific, and pay each worker once."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from ibc_build.aggregation.judgments import VOID, SubmissionStatus, worker_hash
from ibc_build.io.files import AnyPath, paths, write_text
from ibc_build.io.tables import write_csv
from ibc_build.platforms import prolific as prolific_lists
from ibc_build.platforms.prolific import Listing, SubmissionList
from ibc_build.platforms.prolific_api import TOKEN_VARIABLE, Prolific, RemoteStudy, connected
from ibc_build.server import payout, reconciliation, records
from ibc_build.server.allowlist import read_allow_list
from ibc_build.server.database import opened
from ibc_build.server.pay import Hold
from ibc_build.server.payments import UNSETTLED, Payments, State, server_id
from ibc_build.server.payroll import Accounts
from ibc_build.server.recruitment import Recruitment
from ibc_build.server.submissions import Submission, submissions
from ibc_build.stages.shared.database import check_database
from ibc_build.stages.shared.erasure import erase_from_database
from ibc_build.stages.shared.locks import sole_payer
from ibc_build.stages.shared.payments import (
    doubt_file,
    has_lost_ledger,
    has_older_ledger,
    ledger_file,
    predates_ledger,
    update_stored_statuses,
)
from ibc_build.study.choices import Others
from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError

type Ids = str | Sequence[str]


@dataclass(frozen=True)
class Order:
    """What is to be done through Prolific's API."""

    approvals: int
    rewards: float
    bonuses: dict[str, float]
    """By worker."""
    total: float
    """With the fee."""
    confirmed: bool = False


@dataclass(frozen=True)
class Payroll:
    file: str
    submissions: int
    outcomes: dict[str, int]
    listings: dict[str, int]
    rewards: float
    bonuses: float
    fee: float
    paid: float
    owed: float
    """These two are bonuses only."""
    order: Order | None
    lists: dict[str, float]
    """The files of bonuses that wait to be paid by hand, with their sums."""
    ledger_in_doubt: bool
    """Whether there are no new lists, because some bonuses may have been paid off the ledger."""
    unconfirmed: dict[str, float]
    """The batches that were sent to Prolific, and that it does not list yet."""
    held: dict[str, list[str]]
    """The workers who get no bonus for now, by the reason."""
    to_review: list[str]
    """Workers who await review on Prolific, but did not finish. `pay` does not approve them."""
    overpaid: dict[str, float]
    unlisted: list[str]
    """Workers with a submission that Prolific has no record of. It is neither paid nor counted."""
    without_work: list[str]
    """Participants whom Prolific lists, but who never agreed to take part here."""
    reward_unset: bool
    """Whether bonuses are held because study.toml does not say what Prolific pays."""


def pay(
    study: Study,
    exports: AnyPath | Sequence[AnyPath] = (),
    *,
    others: Others | None = None,
    keep: Ids = (),
    drop: Ids = (),
    paid: Ids = (),
    unpaid: Ids = (),
    list_again: bool = False,
    confirm: bool | Callable[[Payroll], bool] = False,
    encoding: str = "utf-8",
) -> Payroll:
    """Check the submissions against Prolific, write pay.csv, and pay or list what is still owed.

    Given `exports`, it lists bonuses in a file. Otherwise it uses the API if PROLIFIC_TOKEN is set,
    but approves and pays only if `confirm` is True, or is a function that returns True for the
    payroll. `keep` and `drop` decide on workers whom Prolific does not list, and `others` on all
    who are still undecided. `paid` and `unpaid` say what became of earlier batches. `list_again`
    lists bonuses even though the study was restored or upgraded, and its ledger may lack some.
    """
    check_database(study)
    if not study.database.exists():
        problem = f"this does not exist yet. Run `{study.command('serve')}`."
        raise InputError(problem, study.database)
    lists = [prolific_lists.read_export(file, encoding) for file in paths(exports)]
    decisions = _decisions(keep, drop)
    with (
        sole_payer(study),
        nullcontext() if lists else connected() as prolific,
        opened(study.database) as database,
    ):
        if others and (others not in list(Others) or not (lists or prolific)):
            raise InputError("--others is keep or drop, and goes with Prolific's export or token.")
        if confirm is True and not prolific:
            raise InputError(f"Paying needs {TOKEN_VARIABLE}, and no export. Or leave out --yes.")
        run = _Run(study, database, lists)
        run.ledger.settle(_names(paid), _names(unpaid))
        if prolific:
            run.fetch(prolific)
        run.check(decisions, others)
        if prolific:
            run.reconcile(prolific)
        if list_again:
            doubt_file(study).unlink(missing_ok=True)
        payroll = run.write()
        if not (prolific and payroll.order):
            return payroll
        if (confirm(payroll) if callable(confirm) else confirm) is not True:
            return payroll
        try:
            run.send(prolific)
        finally:
            after = run.write()
        return replace(after, order=replace(payroll.order, confirmed=True))


def _names(given: Ids) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _decisions(keep: Ids, drop: Ids) -> dict[str, SubmissionStatus]:
    kept, dropped = ({id.strip().casefold() for id in _names(ids)} for ids in (keep, drop))
    if both := kept & dropped:
        raise InputError(f"{min(both)!r} is both kept and dropped. Choose one.")
    vouched = dict.fromkeys(kept, SubmissionStatus.VOUCHED)
    return vouched | dict.fromkeys(dropped, SubmissionStatus.UNLISTED)


class _Run:
    """The steps of one run. The study is locked only while its files change."""

    def __init__(self, study: Study, database: sqlite3.Connection, lists: list[SubmissionList]):
        self._study, self._database, self._lists = study, database, lists
        self._rules = study.settings.serve
        self._remote: dict[str, RemoteStudy] = {}
        self._matches: Mapping[int, Listing] = {}
        self._checked: Sequence[Submission] = ()
        if has_lost_ledger(study):
            raise InputError(
                "this is gone, so workers would be paid again. Copy it out of your latest backup. "
                f"If you have none, move pay.csv and payments/ aside and set {TOKEN_VARIABLE}.",
                ledger_file(study),
            )
        self.ledger = Payments.read(ledger_file(study))
        if predates_ledger(study) or has_older_ledger(study, self.ledger):
            write_text(doubt_file(study), "")

    def fetch(self, prolific: Prolific) -> None:
        now, sent = time.time(), submissions(self._database, "worker NOT NULL AND prolific")
        studies = {*Recruitment.read(self._study.prolific).studies, *(e.study for e in sent)} - {""}
        sessions = {each.session for each in sent} - {""}
        self._remote, listings = prolific_lists.fetch(prolific, sorted(studies), sorted(sessions))
        if self._remote:
            self._lists = [SubmissionList(listings, now)]
        elif studies or sent:
            raise InputError(
                f"The account of {TOKEN_VARIABLE} has none of the studies that these workers came "
                "from. Use the token of the account that has, or give an export."
            )

    def check(self, decisions: Mapping[str, SubmissionStatus], others: Others | None) -> None:
        study, database = self._study, self._database
        with study.locked():
            erase_from_database(database, study.withdrawals())
            has_list = self._lists and study.allowed.exists()
            allowed = read_allow_list(study.allowed) if has_list else {}
            found = reconciliation.check(self._everyone(), self._lists, decisions, allowed, others)
            self._matches = found.matches
            records.mark(database, found, self._remote)
            self._checked = self._everyone()
            update_stored_statuses(study, database, self._participants(void=True))

    def reconcile(self, prolific: Prolific) -> None:
        """Ask what Prolific has paid to each worker who seems to be owed, or is being paid."""
        unsettled = self.ledger.by_worker(*UNSETTLED)
        owed = {bonus.worker for bonus in self._accounts().through_prolific()}
        listed = [
            payout.paid_on_prolific(prolific, each.worker, self._matches[each.id])
            for each in self._checked
            if each.id in self._matches
            if each.worker in owed or unsettled[worker_hash(each.worker)]
        ]
        self.ledger.reconcile(listed, time.time())

    def send(self, prolific: Prolific) -> None:
        accounts = self._accounts()
        prolific.approve([self._matches[each.id].id for each in accounts.approvals()])
        payout.send_bonuses(prolific, accounts.through_prolific(), self.ledger, self._save_ledger)

    def write(self) -> Payroll:
        """Put what is not paid through the API on lists, and write those and pay.csv."""
        study, ledger, accounts = self._study, self.ledger, self._accounts()
        through_form = [] if self._remote else accounts.through_prolific()
        by_hand = {"bonuses": through_form, "direct": accounts.direct()}
        is_listing = any(by_hand.values()) or bool(ledger.by_batch(State.WAITING))
        in_doubt = is_listing and doubt_file(study).exists()
        for kind, due in by_hand.items():
            if due and not in_doubt:
                ledger.add(kind, due, State.WAITING)
        self._save_ledger()
        with study.locked():
            withdrawn = study.withdrawals()
            self._checked = [e for e in self._checked if worker_hash(e.worker) not in withdrawn]
            accounts = self._accounts()
            lists = payout.write_lists(study.payments, ledger, self._checked)
            table = accounts.table()
            write_csv(study.pay, table, private=True)
        rewards, bonuses, paid, owed = (
            round(float(table[name].sum()), 2) for name in ("reward", "bonus", "paid", "owed")
        )
        held = {str(why): list(rows["worker"]) for why, rows in table.groupby("held") if why}
        awaiting = table[table["listing"] == SubmissionStatus.LISTED]
        known = {*map(worker_hash, table["worker"]), *withdrawn}
        return Payroll(
            file=str(study.pay),
            submissions=len(table),
            outcomes=dict(Counter(table["outcome"])),
            listings=dict(Counter(filter(None, table["listing"]))),
            rewards=rewards,
            bonuses=bonuses,
            fee=round((rewards + bonuses) * self._rules.fee, 2),
            paid=paid,
            owed=owed,
            order=self._order(accounts),
            lists={} if in_doubt else _money(lists),
            ledger_in_doubt=in_doubt,
            unconfirmed=_money(ledger.by_batch(State.SENDING, State.ACCEPTED)),
            held=held,
            to_review=awaiting.loc[awaiting["outcome"] != "finished", "worker"].tolist(),
            overpaid=_money(accounts.overpaid()),
            unlisted=table.loc[table["listing"] == SubmissionStatus.UNLISTED, "worker"].tolist(),
            without_work=sorted(
                each for each in self._participants(void=False) if worker_hash(each) not in known
            ),
            reward_unset=Hold.REWARD_UNSET in held,
        )

    def _order(self, accounts: Accounts) -> Order | None:
        approvals, cents = accounts.approvals(), Counter[str]()
        for bonus in accounts.through_prolific():
            cents[bonus.worker] += bonus.cents
        if not (self._remote and (approvals or cents)):
            return None
        rewards = round(sum(each.reward for each in approvals), 2)
        total = (rewards + cents.total() / 100) * (1 + self._rules.fee)
        return Order(len(approvals), rewards, _money(cents), round(total, 2))

    def _save_ledger(self) -> None:
        if self.ledger.batches:
            self.ledger.server = server_id(self._database)
            with self._study.locked():
                self.ledger.write(ledger_file(self._study))

    def _everyone(self) -> list[Submission]:
        return submissions(self._database, "worker NOT NULL")

    def _accounts(self) -> Accounts:
        """As at the check, so that what is paid is what was shown, though workers go on."""
        return Accounts(self._checked, self._rules, self.ledger, self._matches)

    def _participants(self, void: bool) -> set[str]:
        """Those whose submissions on Prolific are all void, or else the rest."""
        listings = [each for one in self._lists for each in one.listings]
        valid = {each.participant for each in listings if each.status not in VOID}
        return {each.participant for each in listings} - valid if void else valid


def _money(cents: Mapping[str, int]) -> dict[str, float]:
    return {name: amount / 100 for name, amount in cents.items()}
