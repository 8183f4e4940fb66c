"""`serve`: collect judgments in the browser."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ibc_build.io import web
from ibc_build.server.app import AnnotationApp
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.progress import noting_progress
from ibc_build.server.snapshots import take_snapshot
from ibc_build.server.submissions import Stage
from ibc_build.server.verification import verifying
from ibc_build.stages.shared.database import check_database
from ibc_build.stages.shared.erasure import erase_from_database
from ibc_build.stages.shared.job_files import JobFiles
from ibc_build.stages.shared.locks import sole_server
from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError

SNAPSHOT_SECONDS = 600

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Opening:
    url: str
    researcher_url: str
    finished_code: str
    screened_out_code: str
    tasks: int
    judgments_needed: int
    batch_minutes: float
    batch_cost: float
    spent: float
    budget: float
    allowed: int | None
    """How many ids are on the allow-list, if there is one."""


class Server(web.Hosted):
    opening: Opening


def serve(study: Study, *, host: str = "127.0.0.1", port: int = 8000) -> Server:
    """Start the annotation server in the background. Port 0 picks any that is free."""
    study.require(study.tasks, "export-tasks")
    with ExitStack() as resources:
        resources.enter_context(sole_server(study))
        with study.locked():
            check_database(study)
        files = JobFiles(study)
        job = files.job
        listener = resources.enter_context(web.listen(host, port))
        database = resources.enter_context(opened(study.database))
        erase_from_database(database, study.withdrawals())
        resources.enter_context(_keeping_snapshots(study))
        verifier = resources.enter_context(verifying(study.database, study.prolific))
        note_progress = resources.enter_context(noting_progress(database, study.progress))
        site = AnnotationApp(study.database, database, note_progress, files, verifier)
        sessions = site.sessions
        totals, ledger = sessions.queue.totals(), sessions.ledger()
        server = Server(site.app, listener, resources.pop_all().close)
    server.opening = Opening(
        url=f"{server.address}/",
        researcher_url=f"{server.address}/researcher?token={sessions.secrets['researcher_token']}",
        finished_code=sessions.codes[Stage.FINISHED],
        screened_out_code=sessions.codes[Stage.SCREENED_OUT],
        tasks=totals.tasks,
        judgments_needed=totals.judgments_needed,
        batch_minutes=round(ledger.batch_minutes, 1),
        batch_cost=ledger.batch_cost,
        spent=ledger.spent,
        budget=ledger.budget,
        allowed=None if job.allowed is None else len(job.allowed),
    )
    return server


@contextmanager
def _keeping_snapshots(study: Study) -> Iterator[None]:
    """Take a snapshot at the start, at intervals, and at the end."""
    stopping = threading.Event()

    def take() -> None:
        try:
            with study.locked():
                take_snapshot(study.database, study.snapshots)
        except (InputError, OSError) as error:
            log.warning("The server could not take a snapshot. %s", error)

    def repeat() -> None:
        while not stopping.wait(SNAPSHOT_SECONDS):
            take()

    take()
    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
        take()


def load_job(study: Study) -> Job:
    return JobFiles(study).job
