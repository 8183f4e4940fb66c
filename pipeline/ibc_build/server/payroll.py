"""What is still owed to each worker: the bonuses that they have earned, less the ledger."""

from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from ibc_build.aggregation.judgments import SubmissionStatus, worker_hash
from ibc_build.platforms.prolific import Listing
from ibc_build.server import records
from ibc_build.server.pay import Hold, hold, pay
from ibc_build.server.payments import SENT, Bonus, Payments
from ibc_build.server.submissions import Stage, Submission
from ibc_build.study.costs import wage
from ibc_build.study.settings import ServeSettings


class Accounts:
    """Sums are in cents. They are netted by worker, since time can move between submissions."""

    def __init__(
        self,
        everyone: Sequence[Submission],
        rules: ServeSettings,
        ledger: Payments,
        matches: Mapping[int, Listing],
    ):
        self._everyone, self._rules, self._ledger = everyone, rules, ledger
        self._matches = matches
        # Where some came from Prolific, any id may be a participant's, typed in.
        is_mixed = any(each.via_prolific for each in everyone)
        self.holds = {
            each.id: Hold.UNCHECKED if is_mixed and not each.listing else hold(each, rules)
            for each in everyone
        }
        self._earned = {
            each.id: 0 if self.holds[each.id] else round(pay(each, rules).bonus * 100)
            for each in everyone
        }

    def approvals(self) -> list[Submission]:
        """The finished submissions that await review. Any other is the researcher's to judge."""
        return [
            each
            for each in self._everyone
            if (match := self._current(each)) and match.status == SubmissionStatus.LISTED
            if each.stage == Stage.FINISHED and not match.return_requested
        ]

    def through_prolific(self) -> list[Bonus]:
        """The bonuses that are in no batch yet, for submissions that have just been checked."""
        due = self._unpaid(self._ledger.by_worker())
        counts = Counter(match.participant for match in self._matches.values())
        bonuses = []
        for each in self._everyone:
            if due[each.id] and (match := self._current(each)):
                payee = (
                    each.session if each.session and counts[match.participant] > 1 else each.worker
                )
                bonuses.append(Bonus(each.worker, match.study, match.id, payee, due[each.id]))
        return bonuses

    def direct(self) -> list[Bonus]:
        """The same for workers whom the researcher pays some other way."""
        due, sums = self._unpaid(self._ledger.by_worker()), Counter[str]()
        for each in self._everyone:
            if each.listing in (SubmissionStatus.UNCHECKED, SubmissionStatus.VOUCHED):
                sums[each.worker] += due[each.id]
        return [Bonus(worker, "", "", worker, cents) for worker, cents in sums.items() if cents]

    def overpaid(self) -> dict[str, int]:
        """Those with more in the ledger than they are now due, as after a late rejection."""
        ledger = self._ledger.by_worker()
        excess = {each.worker: ledger[worker_hash(each.worker)] for each in self._everyone}
        for each in self._everyone:
            excess[each.worker] -= round(pay(each, self._rules).bonus * 100)
        return {worker: cents for worker, cents in excess.items() if cents > 0}

    def table(self) -> pd.DataFrame:
        """pay.csv. A bonus on a list is `owed` until the list is marked as paid."""
        paid = Counter(self._ledger.by_worker(*SENT))
        owed, last = self._unpaid(paid), {each.worker: each.id for each in self._everyone}
        rows = []
        for each in self._everyone:
            key = worker_hash(each.worker)
            part = (
                paid[key] if last[each.worker] == each.id else self._earned[each.id] - owed[each.id]
            )
            paid[key] -= part
            earned = wage(each.seconds, each.hourly_rate)
            rows.append((earned, part / 100, owed[each.id] / 100, self.holds[each.id] or ""))
        more = pd.DataFrame(rows, columns=["wage", "paid", "owed", "held"])
        return records.pay_list(self._everyone, self._rules).join(more)

    def _current(self, submission: Submission) -> Listing | None:
        """Its listing, unless that is from an older export than an earlier run had."""
        match = self._matches.get(submission.id)
        return match if match and match.status == submission.listing else None

    def _unpaid(self, paid: Mapping[str, int]) -> dict[int, int]:
        """What is left of each bonus, if a worker's payments go to their earliest ones first."""
        credit, unpaid = Counter(paid), {}
        for each in self._everyone:
            key = worker_hash(each.worker)
            covered = min(credit[key], self._earned[each.id])
            credit[key] -= covered
            unpaid[each.id] = self._earned[each.id] - covered
        return unpaid
