"""The page on which a researcher labels sentences and words. Each label is saved as it is given."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.selection.active_learning import dualist
from ibc_build.selection.active_learning.labels import (
    SENTENCE,
    WORD,
    TriageLabel,
    latest,
    parse_labels,
    read_labels,
    save_labels,
)
from ibc_build.util.errors import InputError

_MAX_BODY_BYTES = 64_000  # A form holds a whole sentence.


class _Click(NamedTuple):
    labels: list[TriageLabel]
    undo: Callable[[], None]


@dataclass
class TriageSite:
    learner: dualist.ActiveLearner
    candidates: int
    """How many there are. The learner's pool may be a sample of them."""
    file: Path
    token: str
    locked: Callable[[], AbstractContextManager[None]]
    finish: Callable[[], object]
    """The Finish button calls this, shows what it returns, and then calls `leave`."""
    leave: Callable[[], None]
    _clicks: list[_Click] = field(default_factory=list)

    def app(self) -> Starlette:
        return Starlette(
            routes=[Route("/", self._respond, methods=["GET", "POST"])],
            exception_handlers={HTTPException: web.refusal, InputError: web.refusal},
            max_body_size=_MAX_BODY_BYTES,
        )

    async def _respond(self, request: Request) -> Response:
        web.require_token(request, self.token)
        if request.method != "POST":
            return self._show()
        form = await web.read_form(request)
        if "finish" in form:
            response = web.page("triaged", result=self.finish())
            response.background = BackgroundTask(self.leave)
            return response
        with self.locked():
            if "undo" not in form:
                kind = WORD if WORD in form else SENTENCE
                self._label(parse_labels(kind, form.get(kind, ""), form.get("label", "")))
            # The form says how many clicks there were, so sending it twice undoes only one.
            elif self._clicks and form["undo"] == str(len(self._clicks)):
                self._clicks[-1].undo()
                self._clicks.pop()
        return web.see(urlencode({"token": self.token}))

    def _label(self, labels: list[TriageLabel]) -> None:
        given = latest(read_labels(self.file), labels[0].kind)
        if new := [each for each in labels if given.get(each.key) != each.label]:
            self._clicks.append(_Click(new, save_labels(self.file, new)))

    def _show(self) -> Response:
        labels, pool = read_labels(self.file), self.learner.pool
        model = self.learner.fit(labels)
        logits = model.logits(pool)
        return web.page(
            "triage",
            candidates=self.candidates,
            kept=round(dualist.count_kept(logits) * self.candidates / len(logits)),
            is_sampled=len(logits) < self.candidates,
            sentences=[pool.texts[row] for row in dualist.sentences_to_ask(logits)],
            words=dualist.words_to_ask(pool, logits, model.words),
            clicks=self._clicks,
            labelled={kind: len(latest(labels, kind)) for kind in (SENTENCE, WORD)},
            judged=len(self.learner.judged),
            unused=sorted(pool.unused(model.words)),
        )
