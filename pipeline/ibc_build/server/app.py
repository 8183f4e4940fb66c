"""The annotation server: `/` for workers, `/researcher`, and the upkeep between requests."""

import asyncio
import logging
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.server import admission
from ibc_build.server.committer import Committer
from ibc_build.server.dashboard import dashboard
from ibc_build.server.database import checkpoint, scalar, transaction
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import ENDS
from ibc_build.server.verification import Verifier
from ibc_build.server.worker_pages import WorkerPages
from ibc_build.tasks.gold import GoldPath
from ibc_build.util.errors import InputError

_MAINTENANCE_SECONDS = 1

log = logging.getLogger(__name__)


class StudyFiles(Protocol):
    """What the server reads from the study's folder, and writes to it."""

    job: Job

    def reload(self, reassess: bool = False) -> None:
        """Replace `job` if it may be out of date. New answers wait a while, unless `reassess`."""

    def add_gold(self, gold: GoldPath) -> None: ...

    def retire_gold(self, task: str) -> None: ...


class AnnotationApp:
    """The web app. It has one event loop and one connection, so requests never interleave."""

    def __init__(
        self,
        path: Path,
        database: sqlite3.Connection,
        on_commit: Callable[[], None],
        files: StudyFiles,
        verifier: Verifier | None,
    ):
        self._path, self._database, self._files = path, database, files
        self._offered: dict[str, GoldPath] = {}
        self._reloading = asyncio.Lock()
        self._departed = 0
        self._commit = Committer(database, on_commit)
        self._start_sessions()
        self._workers = WorkerPages(lambda: self.sessions, self._commit, verifier)
        self.app = Starlette(
            routes=[
                Route("/", self._workers.respond, methods=["GET", "POST"]),
                Route("/researcher", self._researcher, methods=["GET", "POST"]),
            ],
            exception_handlers=dict.fromkeys(
                (HTTPException, InputError, sqlite3.OperationalError), self._refusal
            ),
            lifespan=self._maintaining,
            max_body_size=web.MAX_BODY_BYTES,
        )

    async def _refusal(self, request: Request, error: Exception) -> Response:
        if isinstance(error, sqlite3.OperationalError):
            log.error("The database failed: %s", error)
            error = HTTPException(503, self.sessions.job.say("not_saved"))
        if request.url.path == "/researcher":
            return await web.refusal(request, error)
        return self._workers.refusal(request, error)

    async def _researcher(self, request: Request) -> Response:
        token = self.sessions.secrets["researcher_token"]
        web.require_token(request, token)
        if request.method == "POST":
            section = await self._act(await web.read_form(request))
            return web.see(f"{urlencode({'token': token})}#{section}")
        sessions, now = self.sessions, time.time()
        totals, ledger = sessions.queue.totals(), sessions.ledger()
        paused = admission.is_paused(sessions)
        figures = await asyncio.to_thread(dashboard, self._path, sessions.job, now)
        self._offered |= {each.task: each.gold for each in figures.agreed_tasks}
        return web.page(
            "researcher", **vars(figures), totals=totals, ledger=ledger, codes=sessions.codes,
            job=sessions.job, paused=paused,
        )  # fmt: skip

    async def _act(self, form: dict[str, str]) -> str:
        """Do what the researcher's button says, and name the section of the page to go back to."""
        match form:
            case {"gold": task}:
                if task not in self.sessions.job.twins:  # Otherwise it is a second click.
                    if task not in self._offered:
                        raise InputError("This task is not on offer as gold. Reload the page.")
                    await self._edit(lambda: self._files.add_gold(self._offered[task]))
                return "agreed"
            case {"retire": task}:
                await self._edit(lambda: self._files.retire_gold(task))
                return "suspects"
            case {"paused": "yes" | "no" as choice}:
                paused = choice == "yes"
                await self._commit(lambda: admission.set_paused(self.sessions, paused, time.time()))
                return "top"
            case {"release": worker}:
                await self._commit(lambda: admission.release(self.sessions, worker))
                return "workers"
        raise InputError("The server does not know this form. Reload the page.")

    async def _edit(self, change: Callable[[], None]) -> None:
        await asyncio.to_thread(change)
        await self._follow_changes()

    @asynccontextmanager
    async def _maintaining(self, _: Starlette) -> AsyncIterator[None]:
        maintenance = asyncio.create_task(self._maintain())
        yield
        maintenance.cancel()

    async def _maintain(self) -> None:
        while True:
            await asyncio.sleep(_MAINTENANCE_SECONDS)
            try:
                await self._follow_changes()
                await self._commit(lambda: self.sessions.maintain(time.time()))
                checkpoint(self._database, self._path)
            except Exception:
                log.exception("The server could not update the task queue, and will try again.")

    async def _follow_changes(self) -> None:
        """Reload after the study is edited, or `pay` or `withdraw` changes the database."""
        async with self._reloading:
            await asyncio.to_thread(self._files.reload, self._may_seem_full())
        if self._files.job is not self.sessions.job or self._changes() != self._changes_seen:
            self._start_sessions()

    def _may_seem_full(self) -> bool:
        """Whether no task is left, but someone has just gone whose answers may not count."""
        if self.sessions.queue.task_for("") is not None:
            return False
        gone = "SELECT count(*) FROM submissions WHERE away OR stage IN (?, ?, ?)"
        before, self._departed = self._departed, int(scalar(self._database, gone, *ENDS))
        return self._departed != before

    def _start_sessions(self) -> None:
        with transaction(self._database):
            sessions = Sessions(self._database, self._files.job, secrets.SystemRandom())
            changes = self._changes()
        self.sessions, self._changes_seen = sessions, changes

    def _changes(self) -> int:
        """A number that changes when another connection commits."""
        return int(scalar(self._database, "PRAGMA data_version"))
