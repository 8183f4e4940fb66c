"""The workers' address: it reads their link, cookie and form, and sends their next page."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from urllib.parse import urlencode

from itsdangerous import BadData, Signer
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ibc_build.io import web
from ibc_build.server import admission
from ibc_build.server.admission import CurrentPage, EntryPage, Visitor
from ibc_build.server.allowlist import WORKER_ID
from ibc_build.server.committer import Committer
from ibc_build.server.database import scalar
from ibc_build.server.sessions import Sessions
from ibc_build.server.submissions import Notice, Stage
from ibc_build.server.verification import Verifier

_PARAMETERS = ("PROLIFIC_PID", "worker", "STUDY_ID", "SESSION_ID")
_STATUSES: dict[str, int] = {
    EntryPage.NOT_INVITED: 403,
    EntryPage.OTHER_DEVICE: 403,
    EntryPage.UNVERIFIED: 403,
    EntryPage.BUSY: 429,
}
_REFUSALS = {403: "foreign_form", 429: "too_many_requests", 503: "not_saved"}
_COOKIE_SECONDS = 365 * 24 * 3600
_MOST_NOTICES = 10_000


class WorkerPages:
    def __init__(
        self, sessions: Callable[[], Sessions], commit: Committer, verifier: Verifier | None
    ):
        """`sessions` gives the current ones, which are replaced when the study is edited."""
        self._sessions, self._commit, self._verifier = sessions, commit, verifier
        self._key = sessions().secrets["signing_key"]
        self._cookies = Signer(self._key, salt="device")
        self._unsign = lru_cache(maxsize=4096)(self._cookies.unsign)
        # Browsers share cookies between a host's ports, and so between its studies.
        self._cookie = "device-" + self._cookies.get_signature("name").hex()[:8]
        self._workers, self._addresses = web.Throttle(20, burst=60), web.Throttle(20, burst=600)
        self._notices: dict[Visitor, Notice] = {}
        """Why a form was not taken. The visitor's next page says so, once."""

    async def respond(self, request: Request) -> Response:
        query = {name: request.query_params.get(name, "").strip() for name in _PARAMETERS}
        link = urlencode({name: value for name, value in query.items() if value})
        device, sessions = self._device(request), self._sessions()
        worker = query["PROLIFIC_PID"] or query["worker"]
        bound = "SELECT 1 FROM workers WHERE id = ? AND device = ?"
        if scalar(sessions.database, bound, worker, device):
            charge = partial(self._workers.charge, worker.casefold())
        else:
            charge = partial(self._addresses.charge, request.client.host if request.client else "")
        charge()
        if not worker and request.method != "POST":
            return self._page("welcome", 200, typed="")
        for name, value in query.items():
            if value and not WORKER_ID.fullmatch(value):
                if name == "worker":
                    return self._page("welcome", 400, typed=value[:80])
                why = sessions.job.say("bad_link", name=name, value=value[:80])
                return self._page("error", 400, why=why, back=False, prolific=True)
        visitor = Visitor(
            worker,
            device or secrets.token_urlsafe(16),
            prolific=bool(query["PROLIFIC_PID"]),
            study=query["STUDY_ID"],
            session=query["SESSION_ID"],
        )
        if self._verifier and not await self._is_verified(self._verifier, visitor):
            return self._current(CurrentPage(EntryPage.UNVERIFIED), prolific=visitor.prolific)
        if request.method == "POST":
            if notice := await self._reply(visitor, await web.read_form(request)):
                self._notices[visitor] = notice
                if len(self._notices) > _MOST_NOTICES:
                    del self._notices[next(iter(self._notices))]
            else:  # Progress is limited by the batch, so refund this request and the next.
                charge(-2)
            return web.see(link)
        response = self._show(visitor, link)
        if not device:
            response.set_cookie(
                self._cookie,
                self._cookies.sign(visitor.device).decode(),
                max_age=_COOKIE_SECONDS,
                secure=request.url.scheme == "https",
                httponly=True,
            )
        return response

    def refusal(self, request: Request, error: Exception) -> Response:
        """The page for an error, in the workers' language."""
        status, why = 400, str(error)
        if isinstance(error, HTTPException):
            status = error.status_code
            why = self._sessions().job.say(_REFUSALS.get(status, "bad_request"))
        prolific = "PROLIFIC_PID" in request.query_params
        response = self._page("error", status, why=why, back=status != 404, prolific=prolific)
        response.headers.update(getattr(error, "headers", None) or {})
        return response

    async def _is_verified(self, verifier: Verifier, visitor: Visitor) -> bool:
        """Prolific is asked only about a visit that would begin a submission."""
        sessions, (worker, _, prolific, study, session) = self._sessions(), visitor
        begun = """SELECT 1 FROM submissions
            WHERE worker = (SELECT id FROM workers WHERE id = ?) AND ? IN ('', session)"""
        invited = not prolific and worker.casefold() in (sessions.job.allowed or ())
        if invited or scalar(sessions.database, begun, worker, session):
            return True
        return await asyncio.to_thread(verifier.admits, worker, study, session, prolific=prolific)

    def _device(self, request: Request) -> str | None:
        with suppress(BadData):
            return self._unsign(request.cookies.get(self._cookie, "")).decode()
        return None

    def _forms(self, visitor: Visitor) -> Signer:
        """A form is good only for the worker and the device that it was sent to."""
        return Signer(self._key, salt=f"form {visitor.worker} {visitor.device}")

    def _page(self, name: str, status: int, **values: object) -> Response:
        job = self._sessions().job
        return web.page(name, status, job=job, settings=job.settings, say=job.say, **values)

    def _show(self, visitor: Visitor, link: str) -> Response:
        now, sessions = time.time(), self._sessions()
        current = admission.current_page(sessions, visitor, now)
        values = {
            "link": link,
            "turn": self._forms(visitor).sign(f"{current.turn}:{now:.3f}").decode(),
            "notice": self._notices.pop(visitor, ""),
            "prolific": visitor.prolific,
        }
        if submission := current.submission:
            values |= sessions.show(submission) | {"prolific": submission.prolific}
            values["notice"] = submission.notice or values["notice"]
            if submission.stage == Stage.FINISHED:
                session = admission.next_batch(sessions, visitor, submission, now)
                again = {"worker": visitor.worker, "SESSION_ID": session}
                values["next_batch"] = session and urlencode(again)
        return self._current(current, **values)

    def _current(self, current: CurrentPage, **values: object) -> Response:
        name = current.page if current.turn or current.submission else "closed"
        return self._page(name, _STATUSES.get(current.page, 200), page_name=current.page, **values)

    async def _reply(self, visitor: Visitor, form: dict[str, str]) -> Notice | None:
        """Take a form, or say why not."""
        try:
            turn, shown = self._forms(visitor).unsign(form.get("turn", "")).decode().split(":")
        except BadData:
            raise HTTPException(403) from None
        # The second tap of a double tap lands on the next phrase, before anyone can have read it.
        least = self._sessions().rules.min_seconds
        if least and "answer" in form and time.time() - float(shown) < least:
            return Notice.TOO_SOON

        def take() -> Notice | None:
            sessions, now = self._sessions(), time.time()
            if admission.reply(sessions, visitor, turn, form, float(shown), now):
                return None
            is_new = admission.current_page(sessions, visitor, now).page == EntryPage.CONSENT
            return Notice.CONSENT_CHANGED if is_new else Notice.REPEATED

        return await self._commit(take)
