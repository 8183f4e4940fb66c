"""Getting bonuses to workers: through Prolific's API, or on lists that are paid by hand."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ibc_build.aggregation.judgments import worker_hash
from ibc_build.io.files import write_text
from ibc_build.platforms.prolific import Listing
from ibc_build.platforms.prolific_api import MOST_IN_A_BATCH, Prolific, ProlificError, bulk_format
from ibc_build.server.payments import Bonus, Payments, State
from ibc_build.server.submissions import Submission


def paid_on_prolific(prolific: Prolific, worker: str, listing: Listing) -> Bonus:
    """The sum of the bonuses that Prolific has paid for a submission."""
    if not (remote := prolific.submission(listing.id)):
        raise ProlificError(f"Prolific does not show submission {listing.id}. Try again.")
    return Bonus(worker, listing.study, listing.id, worker, round(sum(remote.bonus_payments)))


def send_bonuses(
    prolific: Prolific, bonuses: Iterable[Bonus], ledger: Payments, save: Callable[[], None]
) -> None:
    """Pay in batches. `save` puts the ledger on disk before each is sent, and after.

    A batch that gets no clear reply stays on the ledger as `sending`, and is not sent again.
    """

    def send(study: str, due: Sequence[Bonus]) -> None:
        prepared = prolific.prepare_bonuses(study, {each.submission: each.cents for each in due})
        batch = ledger.add("sent", due, State.SENDING, time.time())
        save()
        try:
            prolific.pay_bonuses(prepared)
            ledger.mark(batch, State.ACCEPTED)
        except ProlificError as error:
            if error.refused:
                ledger.cancel(batch)
                raise
        finally:
            save()

    by_study = defaultdict(list)
    for bonus in bonuses:
        by_study[bonus.study].append(bonus)
    for study, due in by_study.items():
        for start in range(0, len(due), MOST_IN_A_BATCH):
            send(study, due[start : start + MOST_IN_A_BATCH])


def write_lists(folder: Path, ledger: Payments, everyone: Iterable[Submission]) -> dict[str, int]:
    """Give each waiting batch a file, and return the cents on each.

    A list never changes while it waits, and is deleted once it is settled.
    """
    waiting = {folder / f"{batch}.csv": n for batch, n in ledger.by_batch(State.WAITING).items()}
    for kind in "bonuses", "direct":
        for settled in set(folder.glob(f"{kind}-[0-9]*.csv")) - waiting.keys():
            settled.unlink()
    ids = {worker_hash(id): id for each in everyone for id in (each.worker, each.session)}
    for file in waiting:
        if not file.exists():
            cents = Counter[str]()
            for each in ledger.entries:
                if (each.batch, each.state) == (file.stem, State.WAITING) and each.payee in ids:
                    cents[ids[each.payee]] += each.cents
            write_text(file, f"{bulk_format(cents)}\n", private=True)
    return {str(file): cents for file, cents in waiting.items()}
