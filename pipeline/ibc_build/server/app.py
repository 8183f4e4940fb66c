"""The annotation server's two addresses: `/` for workers and `/researcher`."""

import asyncio
import logging
import secrets
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from itsdangerous import BadData, Signer
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.server import admission
from ibc_build.server.admission import EntryPage, Visitor
from ibc_build.server.allowlist import ID_RULE, WORKER_ID
from ibc_build.server.dashboard import dashboard
from ibc_build.server.database import Committer, checkpoint, connect, scalar, transaction
from ibc_build.server.job import Job
from ibc_build.server.sessions import Sessions
from ibc_build.tasks.gold import GoldPath
from ibc_build.util.errors import InputError

_PARAMETERS = ("PROLIFIC_PID", "worker", "STUDY_ID", "SESSION_ID")
_STATUSES = {EntryPage.NOT_INVITED: 403, EntryPage.OTHER_DEVICE: 403, EntryPage.BUSY: 429}
_COOKIE_SECONDS = 365 * 24 * 3600
_MAINTENANCE_SECONDS = 1

log = logging.getLogger(__name__)


class AnnotationApp:
    """The web app. It has one event loop and one connection, so requests never interleave."""

    def __init__(
        self,
        path: Path,
        job: Job,
        newer_job: Callable[[], Job | None],
        add_gold: Callable[[GoldPath], None],
    ):
        self._path, self._job, self._newer_job, self._add_gold = path, job, newer_job, add_gold
        self._offered: dict[str, GoldPath] = {}
        self._reloading = asyncio.Lock()
        self._database = connect(path)
        self._commit = Committer(self._database)
        self._changes_seen = self._changes_by_others()
        with transaction(self._database):
            self.sessions = Sessions(self._database, job, secrets.SystemRandom())
        self._problem = ""
        self._key = self.sessions.secrets["signing_key"]
        self._cookies = Signer(self._key, salt="device")
        # Browsers share cookies between a host's ports, and so between its studies.
        self._cookie = "device-" + self._cookies.get_signature("name").hex()[:8]
        self._workers, self._addresses = web.Throttle(20, burst=60), web.Throttle(20, burst=600)
        self.app = Starlette(
            routes=[
                Route("/", self._worker, methods=["GET", "POST"]),
                Route("/researcher", self._researcher, methods=["GET", "POST"]),
            ],
            exception_handlers={
                HTTPException: web.refusal,
                InputError: web.refusal,
                sqlite3.OperationalError: _not_saved,
            },
            lifespan=self._maintaining,
            max_body_size=web.MAX_BODY_BYTES,
        )

    def close(self) -> None:
        self._database.close()

    async def _worker(self, request: Request) -> Response:
        query = {name: request.query_params.get(name, "").strip() for name in _PARAMETERS}
        link = urlencode({name: value for name, value in query.items() if value})
        device = self._device(request)
        worker = query["PROLIFIC_PID"] or query["worker"]
        bound = "SELECT 1 FROM workers WHERE id = ? AND device = ?"
        if scalar(self._database, bound, worker, device):
            charge = partial(self._workers.charge, worker.casefold())
        else:
            charge = partial(self._addresses.charge, request.client.host if request.client else "")
        charge()
        if not worker and request.method != "POST":
            return web.page("welcome")
        for name, value in query.items():
            if value and not WORKER_ID.fullmatch(value):
                raise InputError(f"{name} in this link is {value[:80]!r}. {ID_RULE}")
        visitor = Visitor(
            worker,
            device or secrets.token_urlsafe(16),
            prolific=bool(query["PROLIFIC_PID"]),
            study=query["STUDY_ID"],
            session=query["SESSION_ID"],
        )
        if request.method == "POST":
            accepted = await self._reply(visitor, await web.read_form(request))
            if accepted:  # Progress is limited by the batch, so refund this request and the next.
                charge(-2)
            return web.see(link if accepted else f"{link}&repeated=1")
        response = self._show(visitor, link, repeated="repeated" in request.query_params)
        if not device:
            response.set_cookie(
                self._cookie,
                self._cookies.sign(visitor.device).decode(),
                max_age=_COOKIE_SECONDS,
                secure=request.url.scheme == "https",
                httponly=True,
            )
        return response

    def _device(self, request: Request) -> str | None:
        with suppress(BadData):
            return self._cookies.unsign(request.cookies.get(self._cookie, "")).decode()
        return None

    def _forms(self, visitor: Visitor) -> Signer:
        """A form is good only for the worker and the device that it was sent to."""
        return Signer(self._key, salt=f"form {visitor.worker} {visitor.device}")

    def _show(self, visitor: Visitor, link: str, repeated: bool) -> Response:
        now, sessions = time.time(), self.sessions
        current = admission.current_page(sessions, visitor, now)
        return web.page(
            current.page if current.turn or current.submission else "closed",
            _STATUSES.get(current.page, 200) if isinstance(current.page, EntryPage) else 200,
            page_name=current.page,
            settings=sessions.job.settings,
            link=link,
            turn=self._forms(visitor).sign(f"{current.turn}:{now:.3f}").decode(),
            repeated=repeated,
            **(sessions.show(current.submission) if current.submission else {}),
        )

    async def _reply(self, visitor: Visitor, form: dict[str, str]) -> bool:
        try:
            turn, shown = self._forms(visitor).unsign(form.get("turn", "")).decode().split(":")
        except BadData:
            why = "This form was not sent to this browser. Allow cookies, and open your link again."
            raise HTTPException(403, why) from None
        return await self._commit(
            lambda: admission.reply(self.sessions, visitor, turn, form, float(shown), time.time())
        )

    async def _researcher(self, request: Request) -> Response:
        token = self.sessions.secrets["researcher_token"]
        web.require_token(request, token)
        if request.method == "POST":
            form = await web.read_form(request)
            if "gold" in form:
                await self._accept_as_gold(form["gold"])
                return web.see(urlencode({"token": token}) + "#agreed")
            await self._commit(lambda: admission.release(self.sessions, form.get("release", "")))
            return web.see(urlencode({"token": token}))
        sessions = self.sessions
        totals, ledger = sessions.queue.totals(), sessions.ledger()
        figures = await asyncio.to_thread(dashboard, self._path, sessions.job)
        self._offered |= {each.task: each.gold for each in figures.agreed_tasks}
        return web.page(
            "researcher", **vars(figures), totals=totals, ledger=ledger, codes=sessions.codes,
            settings=sessions.job.settings, problem=self._problem,
        )  # fmt: skip

    async def _accept_as_gold(self, task: str) -> None:
        if task in self.sessions.job.twins:  # A second click.
            return
        if task not in self._offered:
            raise InputError("This task is not on offer as gold. Reload the page.")
        await asyncio.to_thread(self._add_gold, self._offered[task])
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
        try:
            async with self._reloading:
                if job := await asyncio.to_thread(self._newer_job):
                    self._job, self._problem = job, ""
        except InputError as error:
            self._problem = str(error)
            log.warning("The server keeps its earlier settings. %s", error)
        changes = self._changes_by_others()
        if self._job is not self.sessions.job or changes != self._changes_seen:
            with transaction(self._database):
                sessions = Sessions(self._database, self._job, secrets.SystemRandom())
            self.sessions, self._changes_seen = sessions, changes

    def _changes_by_others(self) -> int:
        return int(scalar(self._database, "PRAGMA data_version"))


async def _not_saved(request: Request, error: Exception) -> Response:
    log.error("The database failed: %s", error)
    why = "The server could not save that. Wait a moment, and try again."
    return await web.refusal(request, HTTPException(503, why))
