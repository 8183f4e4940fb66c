"""The ledger of bonuses. A payment is written down before it is made, so it is never made twice.

    through the API:  sending ─ accepted ─┐
                                          ├─ paid, once Prolific lists it or the researcher says so
    from a list:      waiting ────────────┘

It holds ids only as hashes, so a worker who withdraws leaves nothing in it to erase.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, ValidationError

from ibc_build.aggregation.judgments import worker_hash
from ibc_build.io.files import write_text
from ibc_build.server.database import scalar
from ibc_build.util.errors import InputError

LEDGER = "ledger.json"
LOST_AFTER_SECONDS = 24 * 3600
"""Prolific pays within minutes. A call with no reply that it has not listed by now never came."""


def server_id(database: sqlite3.Connection) -> str:
    """What all copies of one database have in common."""
    return worker_hash(scalar(database, "SELECT value FROM secrets WHERE name = 'signing_key'"))


class Record(BaseModel):
    """A file about what has been done outside the study, which no restore can undo."""

    server: str = ""
    revision: int = 0

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise InputError("this is damaged. Copy it out of your latest backup.", path) from None

    def write(self, path: Path) -> None:
        if self != self.read(path):
            self.revision += 1
            write_text(path, self.model_dump_json(indent=1), private=True)


class State(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    ACCEPTED = "accepted"
    PAID = "paid"


SENT = (State.SENDING, State.ACCEPTED, State.PAID)
UNSETTLED = (State.WAITING, State.SENDING, State.ACCEPTED)


class Bonus(NamedTuple):
    worker: str
    study: str
    submission: str
    """Prolific's id of it, or empty if the worker is paid some other way."""
    payee: str
    """The id on a list: the worker's, unless they have several submissions on Prolific."""
    cents: int


class Payment(BaseModel):
    batch: str
    state: State
    worker: str
    submission: str
    payee: str
    cents: int
    sent: float | None = None


class Payments(Record):
    batches: int = 0
    entries: list[Payment] = Field(default_factory=list)

    def add(
        self, kind: str, bonuses: Iterable[Bonus], state: State, sent: float | None = None
    ) -> str:
        """Record a batch, and return its name."""
        self.batches += 1
        batch = f"{kind}-{self.batches}"
        for bonus in bonuses:
            ids = {n: worker_hash(getattr(bonus, n)) for n in ("worker", "submission", "payee")}
            self.entries.append(
                Payment(batch=batch, state=state, cents=bonus.cents, sent=sent, **ids)
            )
        return batch

    def mark(self, batch: str, state: State) -> None:
        for each in self.entries:
            if each.batch == batch and each.state != State.PAID:
                each.state = state

    def cancel(self, batch: str) -> None:
        """What is not known to have been paid in this batch is owed again."""
        self.entries = [e for e in self.entries if e.batch != batch or e.state == State.PAID]

    def settle(self, paid: Sequence[str], unpaid: Sequence[str]) -> None:
        """Take the researcher's word on batches, each given by its name or its file.

        Marking one as paid twice does no harm, as after an interruption.
        """
        if both := {Path(name).stem for name in paid} & {Path(name).stem for name in unpaid}:
            raise InputError(f"{min(both)!r} is both paid and unpaid. Choose one.")
        for name in *paid, *unpaid:
            batch, pending = Path(name).stem, self.by_batch(*UNSETTLED)
            if batch not in (self.by_batch(*State) if name in paid else pending):
                known = ", ".join(pending) or "none"
                raise InputError(f"{name!r} is not a batch that waits. Those that do: {known}.")
            if name in paid:
                self.mark(batch, State.PAID)
            else:
                self.cancel(batch)

    def reconcile(self, listed: Iterable[Bonus], now: float) -> None:
        """Bring the ledger in line with the sum that Prolific lists for each of some submissions.

        A sum that the ledger cannot explain was paid by hand, or from another copy of the study.
        """
        unexplained = []
        for bonus in listed:
            key = worker_hash(bonus.submission)
            theirs = [each for each in self.entries if each.submission == key]
            surplus = bonus.cents - sum(each.cents for each in theirs if each.state == State.PAID)
            for each in theirs:
                if each.state != State.PAID and each.cents <= surplus:
                    each.state, surplus = State.PAID, surplus - each.cents
                elif each.state == State.SENDING and now > (each.sent or now) + LOST_AFTER_SECONDS:
                    self.entries.remove(each)
            if surplus > 0:
                unexplained.append(bonus._replace(cents=surplus))
        if unexplained:
            self.add("found", unexplained, State.PAID)

    def by_worker(self, *states: State) -> Mapping[str, int]:
        """The cents in these states, or in any, by the worker's hash. Others have 0."""
        return self._sums("worker", states or State)

    def by_batch(self, *states: State) -> Mapping[str, int]:
        return self._sums("batch", states)

    def _sums(self, field: str, states: Iterable[State]) -> Counter[str]:
        sums, wanted = Counter[str](), set(states)
        for each in self.entries:
            if each.state in wanted:
                sums[getattr(each, field)] += each.cents
        return sums
