"""Asking Prolific whether it sent a newcomer, so that a made-up id gets nowhere."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ibc_build.aggregation.judgments import SubmissionStatus
from ibc_build.platforms.prolific_api import Prolific, connected
from ibc_build.server.database import opened, transaction
from ibc_build.server.recruitment import Recruitment
from ibc_build.server.submissions import submissions
from ibc_build.util.errors import InputError

RECHECK_SECONDS = 60.0
_PATIENCE_SECONDS = 5
_QUIET_SECONDS = 15
"""After a failure, newcomers do not wait for Prolific for this long."""

log = logging.getLogger(__name__)


class Verifier:
    """Its methods wait for the network, so call them off the event loop."""

    def __init__(self, prolific: Prolific, database: Path, record: Path):
        self._prolific, self._database, self._record = prolific, database, record
        self._genuine: set[tuple[str, str, str]] = set()
        self._quiet_until = 0.0

    def admits(self, worker: str, study: str, session: str, *, prolific: bool) -> bool:
        """Whether this visitor may begin. If Prolific cannot say, they may, and are checked later.

        An id that did not come by Prolific's link is refused once `recruit` has published.
        """
        try:
            if not prolific:
                return not Recruitment.read(self._record).published
            if time.monotonic() < self._quiet_until:
                return bool(session)
            return self._is_genuine(worker, study, session)
        except InputError as error:
            self._quiet_until = time.monotonic() + _QUIET_SECONDS
            log.warning("Newcomers get in unchecked for now. %s", error)
            return True

    def recheck(self) -> None:
        """Unlist the submissions that got in unchecked, and that Prolific does not know."""
        unchecked = "worker NOT NULL AND prolific AND session != '' AND listing = ''"
        with opened(self._database) as database:
            for each in submissions(database, unchecked):
                if not self._is_genuine(each.worker, each.study, each.session):
                    with transaction(database):
                        database.execute(
                            f"UPDATE submissions SET listing = ? WHERE id = ? AND {unchecked}",
                            [SubmissionStatus.UNLISTED, each.id],
                        )

    def _is_genuine(self, worker: str, study: str, session: str) -> bool:
        key = worker.casefold(), study.casefold(), session.casefold()
        if key in self._genuine or not session:
            return bool(session)
        found = self._prolific.submission(session)
        if not found:
            # Another account's token finds no submission at all, and must not shut everyone out.
            ours = Recruitment.read(self._record).studies
            if ours and not self._prolific.study(ours[-1]):
                raise InputError("This token's account does not have the study.", self._record)
            return False
        studies = "", found.study_id.casefold(), (found.parent_study_id or "").casefold()
        if found.participant.casefold() == key[0] and key[1] in studies:
            self._genuine.add(key)
        return key in self._genuine


@contextmanager
def verifying(database: Path, record: Path) -> Iterator[Verifier | None]:
    """A verifier that also rechecks in the background, or None if there is no token."""
    with connected(attempts=1, timeout=_PATIENCE_SECONDS) as prolific:
        if not prolific:
            yield None
            return
        verifier, stopping = Verifier(prolific, database, record), threading.Event()

        def repeat() -> None:
            while not stopping.wait(RECHECK_SECONDS):
                try:
                    verifier.recheck()
                except (InputError, OSError, sqlite3.Error) as error:
                    log.warning("Some submissions are still unchecked. %s", error)

        thread = threading.Thread(target=repeat, daemon=True)
        thread.start()
        try:
            yield verifier
        finally:
            stopping.set()
            thread.join(_PATIENCE_SECONDS)
