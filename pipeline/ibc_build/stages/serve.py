"""`serve`: collect judgments in the browser."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

from ibc_build.aggregation import adaptive, judgments
from ibc_build.io import web
from ibc_build.server import records
from ibc_build.server.allowlist import read_allow_list
from ibc_build.server.app import AnnotationApp
from ibc_build.server.database import opened
from ibc_build.server.job import Job
from ibc_build.server.qualification import check_gold
from ibc_build.server.submissions import Stage
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.settings import read_settings
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import check_sides, phrases_by_task
from ibc_build.util.errors import InputError

REFIT_SECONDS = 60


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
        try:
            resources.enter_context(FileLock(study.folder / ".serving", 0, thread_local=False))
        except Timeout:
            problem = "a server is running on this study. Stop it first."
            raise InputError(problem, study.folder) from None
        watcher = _Watcher(study)
        job = watcher.job
        listener = resources.enter_context(web.listen(host, port))
        site = AnnotationApp(study.database, job, watcher.newer_job)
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


def load_job(study: Study) -> Job:
    settings = read_settings(study.toml)
    tasks = read_output(study.require(study.tasks, "export-tasks"))
    check_sides(tasks, settings.scheme.sides, study.toml)
    gold = study.require(study.gold, "init")
    key = read_key(gold, settings.scheme.answers, phrases_by_task(tasks[tasks["gold"]]))
    check_gold(len(key), settings.workers, study.gold)
    collected = []
    if study.judgments.exists():
        stored = judgments.read_judgments(study.judgments)
        served = stored["source"] == judgments.Source.SERVER
        if served.any() and not study.database.exists():
            problem = "this is gone, so finished work would be bought again. Restore it."
            raise InputError(problem, study.database)
        collected.append(stored[~stored["simulated"] & ~served])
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
