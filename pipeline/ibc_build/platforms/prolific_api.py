"""Prolific's API: the calls that ibc-build makes, and which of them are safe to repeat."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, Literal
from urllib.parse import quote

import httpx
from pydantic import AliasChoices, BaseModel, Field, ValidationError

from ibc_build.util.errors import InputError

TOKEN_VARIABLE, ADDRESS_VARIABLE = "PROLIFIC_TOKEN", "PROLIFIC_API_URL"
MOST_IN_A_BATCH = 200
FIRST_PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30.0

_ADDRESS = "https://api.prolific.com/api/v1/"
_LONGEST_PAUSE_SECONDS = 60
_NOT_FOUND = (400, 403, 404)


class ProlificError(InputError):
    """A call failed. If it was `refused`, it certainly had no effect. Otherwise it may have."""

    def __init__(self, problem: str, *, refused: bool = False, status: int = 0):
        super().__init__(problem)
        self.refused, self.status = refused, status


class RemoteSubmission(BaseModel):
    id: str
    participant: str = Field("", validation_alias=AliasChoices("participant", "participant_id"))
    status: str
    study_id: str = ""
    parent_study_id: str | None = None
    return_requested: str | None = None
    bonus_payments: list[float] = []
    """In cents. Only a submission that is fetched by its id has them."""


class CompletionCode(BaseModel, extra="allow"):
    code: str | None
    actions: list[dict[str, Any]]


class RemoteStudy(BaseModel):
    """Sums are in cents."""

    id: str
    status: str
    external_study_url: str
    total_available_places: int
    estimated_completion_time: float
    reward: float
    completion_codes: list[CompletionCode] = []

    @property
    def screen_out(self) -> dict[str, Any]:
        """The action that pays for a screen-out, or an empty dict if there is none."""
        actions = (action for code in self.completion_codes for action in code.actions)
        return next((each for each in actions if "fixed_screen_out_reward" in each), {})


class _Page(BaseModel):
    results: list[RemoteSubmission]
    links: dict[str, Any] | None = Field(None, alias="_links")


class _Filters(BaseModel):
    results: list[dict[str, Any]]


class _Bonuses(BaseModel):
    id: str
    amount: float | None = None


class _Cost(BaseModel):
    total_cost: float


class _Account(BaseModel):
    currency_code: str | None = None


def bulk_format(cents: Mapping[str, int]) -> str:
    """Bonuses as Prolific takes them, by participant or submission id.

    >>> bulk_format({"ann": 150, "bob": 5}).splitlines()
    ['ann,1.50', 'bob,0.05']
    """
    return "\n".join(f"{payee},{amount / 100:.2f}" for payee, amount in cents.items())


def is_secure(address: str) -> bool:
    """Whether what is sent there is encrypted, or stays on this machine."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        return False
    is_local = url.scheme == "http" and url.host in ("127.0.0.1", "::1", "localhost")
    return is_local or (url.scheme == "https" and bool(url.host))


@contextmanager
def connected(attempts: int = 6, timeout: float | None = None) -> Iterator[Prolific | None]:
    """A client with the environment's token, or None if there is no token."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not token:
        yield None
        return
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{TOKEN_VARIABLE} has a space or an odd character. Copy it again.")
    address = os.environ.get(ADDRESS_VARIABLE) or _ADDRESS
    if not is_secure(address):
        raise InputError(f"{ADDRESS_VARIABLE} must begin with https://, to keep the token secret.")
    with httpx.Client(
        base_url=address,
        headers={"Authorization": f"Token {token}"},
        timeout=timeout or TIMEOUT_SECONDS,
        trust_env=httpx.URL(address).scheme == "https",  # A proxy could read plain HTTP.
    ) as client:
        yield Prolific(client, attempts)


class Prolific:
    def __init__(self, client: httpx.Client, attempts: int):
        self._client, self._attempts = client, attempts

    def currency(self) -> str | None:
        return self._read(_Account, "GET", "users/me/").currency_code

    def choices(self, filter_id: str) -> dict[str, str]:
        """A filter's choices: the id of each by its label."""
        filters = self._read(_Filters, "GET", "filters/").results
        found = next((each for each in filters if each.get("filter_id") == filter_id), {})
        return {str(label): id for id, label in found.get("choices", {}).items()}

    def cost(self, reward: float, places: int) -> float:
        """In cents, with this account's fee and tax."""
        body = {"reward": reward, "total_available_places": places}
        return self._read(_Cost, "POST", "study-cost-calculator/", json=body).total_cost

    def create_draft(self, fields: Mapping[str, object]) -> RemoteStudy:
        return self._read(RemoteStudy, "POST", "studies/", json=fields, repeatable=False)

    def update_study(self, id: str, fields: Mapping[str, object]) -> RemoteStudy:
        return self._read(RemoteStudy, "PATCH", _path("studies", id), json=fields)

    def transition(self, id: str, action: Literal["PUBLISH", "PAUSE", "START"]) -> RemoteStudy:
        path, body = f"{_path('studies', id)}transition/", {"action": action}
        return self._read(RemoteStudy, "POST", path, json=body, repeatable=False)

    def study(self, id: str) -> RemoteStudy | None:
        return self._find(RemoteStudy, _path("studies", id))

    def submission(self, id: str) -> RemoteSubmission | None:
        return self._find(RemoteSubmission, _path("submissions", id))

    def submissions(self, study: str) -> list[RemoteSubmission]:
        """All of a study's submissions. New ones come last, so none slips between two pages."""
        found: dict[str, RemoteSubmission] = {}
        for number in count(1):
            query = {"study": study, "ordering": "started_at", "page": number, "page_size": 100}
            try:
                page = self._read(_Page, "GET", "submissions/", params=query)
            except ProlificError as error:
                if error.status == 404 and number > 1:
                    break
                raise
            new = {each.id: each for each in page.results if each.id not in found}
            found |= new
            if not new or (page.links and not (page.links.get("next") or {}).get("href")):
                break
        return [each.model_copy(update={"study_id": study}) for each in found.values()]

    def approve(self, submissions: Sequence[str]) -> None:
        for start in range(0, len(submissions), MOST_IN_A_BATCH):
            body = {"submission_ids": submissions[start : start + MOST_IN_A_BATCH]}
            self._send("POST", "submissions/bulk-approve/", json=body)

    def prepare_bonuses(self, study: str, cents: Mapping[str, int]) -> str:
        """The id of a batch of bonuses for these submissions. It pays nothing yet."""
        body = {"study_id": study, "csv_bonuses": bulk_format(cents)}
        batch = self._read(_Bonuses, "POST", "submissions/bonus-payments/", json=body)
        if batch.amount is not None and round(batch.amount) != sum(cents.values()):
            problem = f"Prolific read {sum(cents.values())} cents of bonuses as {batch.amount:g}"
            raise ProlificError(f"{problem}, so they were not paid. Pay from an export.")
        return batch.id

    def pay_bonuses(self, batch: str) -> None:
        """Each call that reaches Prolific pays the whole batch again."""
        self._send("POST", f"{_path('bulk-bonus-payments', batch)}pay/", repeatable=False)

    def _find[Reply: BaseModel](self, model: type[Reply], path: str) -> Reply | None:
        try:
            return self._read(model, "GET", path)
        except ProlificError as error:
            if error.status in _NOT_FOUND:
                return None
            raise

    def _read[Reply: BaseModel](
        self, model: type[Reply], method: str, path: str, **request: Any
    ) -> Reply:
        try:
            return model.model_validate_json(self._send(method, path, **request).content)
        except ValidationError:
            problem = f"Prolific's reply to {method} {path} is not as its API describes."
            raise ProlificError(f"{problem} Try again later.") from None

    def _send(
        self, method: str, path: str, repeatable: bool = True, **request: Any
    ) -> httpx.Response:
        """A call that is not `repeatable` is sent again only if it certainly had no effect."""
        for attempt in count(1):
            pause = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1)
            try:
                response = self._client.request(method, path, **request)
            except httpx.HTTPError as error:
                failure = ProlificError(
                    f"Prolific did not answer ({type(error).__name__}). Try again later.",
                    refused=isinstance(error, httpx.ConnectError | httpx.ConnectTimeout),
                )
            else:
                if response.is_success:
                    break
                failure = self._failure(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    pause = int(asked)
            may_pass = failure.status in (0, 408, 429) or failure.status >= 500
            if attempt == self._attempts or not (may_pass and (repeatable or failure.refused)):
                raise failure
            time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
        return response

    def _failure(self, response: httpx.Response) -> ProlificError:
        status, token = response.status_code, self._client.headers["Authorization"].split()[1]
        said = " ".join(response.text.replace(token, "...").split())[:400]
        problem = f"Prolific answered with status {status}: {said}"
        if status == 401:
            problem = f"Prolific does not accept {TOKEN_VARIABLE}. Make a new one in its settings."
        refused = response.is_client_error and status != 408
        return ProlificError(problem, refused=refused, status=status)


def _path(collection: str, id: str) -> str:
    return f"{collection}/{quote(id, safe='')}/"
