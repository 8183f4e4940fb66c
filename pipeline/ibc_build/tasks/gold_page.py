"""The page on which a researcher makes gold. Each path is saved as it is made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.study.scheme import Scheme, accepted
from ibc_build.tasks.gold import GoldPath
from ibc_build.tasks.own_gold import GoldCandidate
from ibc_build.util.errors import InputError

_MAX_BODY_BYTES = 64_000  # A form holds a whole sentence.


@dataclass(frozen=True)
class GoldSummary:
    own: dict[str, int]
    """The active paths that accept each answer, without the starter's."""
    starter: int
    needed: int
    """How many more paths `serve` needs."""
    unexported: int
    can_retire_starter: bool
    """Whether there is enough gold without it, and no real worker has been scored on it."""


class GoldEditor(Protocol):
    """A study's gold.csv."""

    @property
    def scheme(self) -> Scheme: ...
    def summary(self) -> GoldSummary: ...
    def suggestion(self, candidate: GoldCandidate) -> tuple[str, str] | None:
        """A language model's name, and its answer for the whole sentence."""

    def add(self, candidate: GoldCandidate, phrase: str, answer: str, reason: str) -> GoldPath: ...
    def remove(self, gold: GoldPath) -> None: ...
    def retire_starter(self) -> list[GoldPath]: ...
    def restore(self, gold: list[GoldPath]) -> None: ...


class _Action(NamedTuple):
    description: str
    undo: Callable[[], None]
    took_candidate: bool = True


def with_neighbours(answer: str, scheme: Scheme) -> str:
    """A point of a scale as the range that reaches one point further each way, but never to the
    other side. Any other answer stays as it is."""
    points = list(scheme.values)
    if answer not in points:
        return answer
    place = points.index(answer)
    near = points[max(place - 1, 0) : place + 2]
    return ",".join(point for point in near if not scheme.opposed(point, answer))


def gold_site(
    candidates: Sequence[GoldCandidate], editor: GoldEditor, token: str, leave: Callable[[], None]
) -> Starlette:
    """The Finish button calls `leave`."""
    actions: list[_Action] = []
    turn = 0

    def current() -> GoldCandidate | None:
        done = sum(action.took_candidate for action in actions)
        return candidates[done] if done < len(candidates) else None

    def act(form: dict[str, str]) -> None:
        if "undo" in form:
            if actions:
                actions[-1].undo()
                actions.pop()
        elif "retire" in form:
            undo = partial(editor.restore, editor.retire_starter())
            actions.append(_Action("Retired the starter gold.", undo, took_candidate=False))
        elif "skip" in form and current():
            actions.append(_Action("Skipped a sentence.", lambda: None))
        elif candidate := current():
            phrase, answer, reason = (form.get(name, "") for name in ("phrase", "answer", "reason"))
            if "near" in form:
                answer = with_neighbours(answer, editor.scheme)
            gold = editor.add(candidate, phrase, answer, reason)
            answer = " or ".join(accepted(gold.answer))
            actions.append(_Action(f"Saved as {answer}: “{phrase}”", partial(editor.remove, gold)))

    async def respond(request: Request) -> Response:
        nonlocal turn
        web.require_token(request, token)
        if request.method != "POST":
            return web.page(
                "gold",
                candidate=(candidate := current()),
                suggestion=candidate and editor.suggestion(candidate),
                summary=editor.summary(),
                scheme=editor.scheme,
                last=actions[-1].description if actions else "",
                turn=turn,
            )
        form = await web.read_form(request)
        if "finish" in form:
            response = web.page("gold_saved", summary=editor.summary())
            response.background = BackgroundTask(leave)
            return response
        # A form that is sent twice, or from an older tab, must not answer the next sentence.
        if form.get("turn") == str(turn):
            act(form)
            turn += 1
        return web.see(urlencode({"token": token}))

    return Starlette(
        routes=[Route("/", respond, methods=["GET", "POST"])],
        exception_handlers={HTTPException: web.refusal, InputError: web.refusal},
        max_body_size=_MAX_BODY_BYTES,
    )
