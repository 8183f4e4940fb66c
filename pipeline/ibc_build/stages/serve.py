"""`serve`: collect judgments in the browser."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ibc_build.aggregation import adaptive, judgments
from ibc_build.io import web
from ibc_build.server import records
from ibc_build.server.allowlist import read_allow_list
from ibc_build.server.app import AnnotationApp
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.qualification import check_gold
from ibc_build.server.snapshots import take_snapshot
from ibc_build.server.submissions import Stage
from ibc_build.stages.shared.database import check_database, lost_judgments, sole_server
from ibc_build.stages.shared.erasure import erase_from_database
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks.gold import GoldPath, read_key
from ibc_build.tasks.own_gold import save_and_export
from ibc_build.tasks.table import check_sides, phrases_by_task
from ibc_build.util.errors import InputError

REFIT_SECONDS = 60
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
        watcher = _Watcher(study)
        job = watcher.job
        listener = resources.enter_context(web.listen(host, port))
        with opened(study.database) as database:
            erase_from_database(database, study.withdrawals())
        resources.enter_context(_keeping_snapshots(study))
        site = AnnotationApp(study.database, job, watcher.newer_job, partial(_add_gold, study))
        resources.callback(site.close)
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


def _add_gold(study: Study, gold: GoldPath) -> None:
    with study.locked():
        save_and_export(study.gold, study.tasks, study.settings, gold)


def load_job(study: Study) -> Job:
    study.require_existing()
    settings = study.settings
    tasks = read_output(study.require(study.tasks, "export-tasks"))
    check_sides(tasks, settings.scheme.sides, study.toml)
    gold = study.require(study.gold, "init")
    key = read_key(gold, settings.scheme.answers, phrases_by_task(tasks[tasks["gold"]]))
    check_gold(len(key), settings.workers, study.gold)
    collected = []
    if study.judgments.exists():
        stored = judgments.read_judgments(study.judgments)
        served = stored["source"] == judgments.Source.SERVER
        collected.append(stored[~stored["simulated"] & ~served])
        if served.any() and study.database.exists():
            with opened(study.database) as database:
                lost = stored[served & stored["judgment"].isin(lost_judgments(database))]
            # The queue cannot find these in the database, so they count as a platform's do.
            collected.append(lost.assign(source="restored"))
    if adaptive.learns(settings.vote) and study.database.exists():
        with opened(study.database) as database:
            collected.append(records.read_answers(database))
    return replace(
        Job.of(settings, tasks, key, *collected),
        allowed=read_allow_list(study.allowed) if study.allowed.exists() else None,
        withdrawn=study.withdrawals(),
    )


class _Watcher:
    """Loads the job, and again whenever it may have changed."""

    def __init__(self, study: Study):
        self._study = study
        self._stamps, self._loaded = self._file_stamps(), time.monotonic()
        self.job = load_job(study)

    def newer_job(self) -> Job | None:
        before, self._stamps = self._stamps, self._file_stamps()
        is_old = time.monotonic() > self._loaded + REFIT_SECONDS
        if self._stamps == before and not (is_old and adaptive.learns(self.job.settings.vote)):
            return None
        self._loaded = time.monotonic()
        self.job = load_job(self._study)
        return self.job

    def _file_stamps(self) -> dict[Path, tuple[int, int]]:
        study = self._study
        files = study.toml, study.gold, study.tasks, study.judgments, study.allowed, study.withdrawn
        stats = {file: file.stat() for file in files if file.exists()}
        return {file: (stat.st_mtime_ns, stat.st_size) for file, stat in stats.items()}
