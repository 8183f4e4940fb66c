"""The page on which a researcher labels sentences and words. Each label is saved as it is given."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.selection.active_learning.labels import (
    SENTENCE,
    WORD,
    ActiveLearner,
    TriageLabel,
    read_labels,
    write_labels,
)
from ibc_build.util.errors import InputError

_MAX_BODY_BYTES = 64_000  # A form holds a whole sentence.


def triage_site(
    learner: ActiveLearner,
    file: Path,
    token: str,
    finish: Callable[[], object],
    leave: Callable[[], None],
) -> Starlette:
    """The Finish button calls `finish`, shows what it returns, and then calls `leave`."""

    async def respond(request: Request) -> Response:
        web.require_token(request, token)
        labels = read_labels(file) if file.exists() else []
        if request.method != "POST":
            return _show(learner, labels)
        form = await web.read_form(request)
        if "finish" in form:
            response = web.page("triaged", result=finish())
            response.background = BackgroundTask(leave)
            return response
        if "undo" in form:
            # The form says how many labels there were, so sending it twice undoes only one.
            changed = labels[:-1] if form["undo"] == str(len(labels)) else labels
        else:
            kind = WORD if WORD in form else SENTENCE
            label = TriageLabel.checked(kind, form.get(kind, ""), form.get("label", ""))
            changed = labels if labels[-1:] == [label] else [*labels, label]
        if changed != labels:
            write_labels(file, changed)
        return web.see(urlencode({"token": token}))

    return Starlette(
        routes=[Route("/", respond, methods=["GET", "POST"])],
        exception_handlers={HTTPException: web.refusal, InputError: web.refusal},
        max_body_size=_MAX_BODY_BYTES,
    )


def _show(learner: ActiveLearner, labels: list[TriageLabel]) -> Response:
    model = learner.fit(labels)
    return web.page(
        "triage",
        candidates=learner.size,
        kept=int(model.kept[: learner.size].sum()),
        sentences=[learner.texts[row] for row in model.sentences_to_ask()],
        words=model.words_to_ask(),
        labels=labels,
        labelled=Counter(each.kind for each in labels),
        unused=[word for word in model.words if word not in model.bags.vocabulary],
    )
