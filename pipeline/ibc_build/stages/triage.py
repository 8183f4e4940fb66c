"""`triage`: drop the candidates that take no side, before anyone is paid to read them."""

import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

import pyarrow as pa

from ibc_build.io import web
from ibc_build.io.files import AnyPath
from ibc_build.selection.active_learning.dualist import CLASSES
from ibc_build.selection.active_learning.labels import (
    SENTENCE,
    WORD,
    ActiveLearner,
    read_labels,
    write_labels,
)
from ibc_build.selection.active_learning.page import triage_site
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.util.errors import InputError

VERDICTS = pa.schema([("id", pa.string()), ("biased", pa.float32()), ("kept", pa.bool_())])


@dataclass(frozen=True)
class Triage:
    candidates: int
    kept: int
    kept_by_side: dict[str, int]
    labelled_sentences: int
    labelled_words: int
    unused_words: list[str]
    """Stop words, and words that no sentence has."""


class TriagePage(web.Hosted):
    url: str
    result: Triage | None = None
    """Set once the researcher has pressed Finish."""


def triage(
    study: Study,
    *,
    sentences: AnyPath | None = None,
    words: AnyPath | None = None,
    encoding: str = "utf-8",
) -> Triage:
    """Add the files' labels to those that the study has, and decide which candidates to keep."""
    candidates = read_output(study.require(study.candidates, "select CORPUS"))
    with study.locked():
        labels = read_labels(study.triage_labels) if study.triage_labels.exists() else []
        for kind, file in (SENTENCE, sentences), (WORD, words):
            labels += read_labels(Path(file), kind, encoding) if file else []
        labels = list(dict.fromkeys(labels[::-1]))[::-1]
        model = ActiveLearner(candidates, study.settings.select.stop_words).fit(labels)
        unused = sorted(model.words.keys() - model.bags.vocabulary.keys())
        taught = {*model.sentences.values(), *(model.words[w] for w in model.words.keys() - unused)}
        if missing := [label for label in CLASSES if label not in taught]:
            raise InputError(
                f"nothing is labelled {missing[0]}. Triage needs sentences or words of both kinds. "
                f"To do without it, delete {study.triage_labels} and any {study.triage.name}."
            )
        verdicts = candidates.assign(
            biased=model.biased[: len(candidates)], kept=model.kept[: len(candidates)]
        )
        kept = verdicts.loc[verdicts["kept"], "side"]
        result = Triage(
            candidates=len(candidates),
            kept=len(kept),
            kept_by_side={side: int((kept == side).sum()) for side in study.settings.scheme.sides},
            labelled_sentences=len(model.sentences),
            labelled_words=len(model.words),
            unused_words=unused,
        )
        write_labels(study.triage_labels, labels)
        inputs = [study.candidates, study.triage_labels]
        provenance = study.provenance(inputs=inputs, stage="triage", summary=asdict(result))
        write_parquet(study.triage, verdicts, VERDICTS, provenance)
    return result


def triage_in_browser(study: Study, *, port: int = 8001) -> TriagePage:
    """Start the triage page in the background, on this machine only. It stops at Finish."""
    candidates = read_output(study.require(study.candidates, "select CORPUS"))
    learner = ActiveLearner(candidates, study.settings.select.stop_words)
    token = secrets.token_urlsafe(16)

    def finish() -> Triage:
        page.result = triage(study)
        return page.result

    site = triage_site(
        learner, study.triage_labels, token, finish, leave=lambda: page.ask_to_stop()
    )
    listener = web.listen("127.0.0.1", port)
    page = TriagePage(site, listener, listener.close)
    page.url = f"{page.address}/?token={token}"
    return page
