"""`triage`: drop the candidates that take no side, before anyone is paid to read them."""

import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.special import expit

from ibc_build.corpus.words import stop_words
from ibc_build.io import web
from ibc_build.io.files import AnyPath
from ibc_build.io.parquet import parquet_batches
from ibc_build.selection.active_learning.dualist import ActiveLearner, Pool
from ibc_build.selection.active_learning.features import Featurizer
from ibc_build.selection.active_learning.labels import (
    SENTENCE,
    WORD,
    TriageLabel,
    judged_labels,
    latest,
    missing_class,
    read_labels,
    save_labels,
)
from ibc_build.selection.active_learning.page import TriageSite
from ibc_build.stages.shared.screening import read_screening
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track

VERDICTS = pa.schema([("id", pa.string()), ("biased", pa.float32()), ("kept", pa.bool_())])
SAMPLE = 60_000
"""The most candidates whose vectors are in memory, and so the most that the page asks about."""


@dataclass(frozen=True)
class Triage:
    candidates: int
    kept: int
    kept_by_side: dict[str, int]
    labelled_sentences: int
    labelled_words: int
    unused_words: list[str]
    """Stop words, and words that no candidate has."""
    judged_sentences: int = 0
    """How many sentences of the study's treebank it also learned from."""
    screened_by: str | None = None
    """The language model whose labels it started from, and for how many candidates."""
    screened_sentences: int = 0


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
    scheduler: str | None = None,
) -> Triage:
    """Add the files' labels to those that the study has, and decide which candidates to keep."""
    study.require(study.candidates, "select CORPUS")
    new = []
    for kind, file in (SENTENCE, sentences), (WORD, words):
        new += read_labels(Path(file), kind, encoding) if file else []
    with study.locked():
        given = read_labels(study.triage_labels) + new
        source = _Candidates(study, scheduler)
        learner = source.learner()
        if not source.featurizer.has_prior:
            _check_both_classes([*learner.judged, *given], learner.pool, study)
        save_labels(study.triage_labels, new)
        labels = read_labels(study.triage_labels)
        model = learner.fit(labels)
        parts, unused = [], set(model.words)
        for pool in source.pools(learner.pool):
            parts.append(model.logits(pool))
            unused = pool.unused(unused)
        logits = np.concatenate(parts)
        verdicts = source.table.assign(biased=expit(logits), kept=logits >= 0)
        kept = verdicts.loc[verdicts["kept"], "side"]
        screened = int(verdicts["id"].isin(source.screening.sided).sum())
        result = Triage(
            candidates=len(verdicts),
            kept=len(kept),
            kept_by_side={side: int((kept == side).sum()) for side in study.settings.scheme.groups},
            labelled_sentences=len(latest(labels, SENTENCE)),
            labelled_words=len(model.words),
            unused_words=sorted(unused),
            judged_sentences=len(learner.judged),
            screened_by=source.screening.model if screened else None,
            screened_sentences=screened,
        )
        # The treebank is not listed, or each new answer would make triage stale.
        inputs = [study.candidates, study.triage_labels]
        provenance = study.provenance(inputs=inputs, stage="triage", summary=asdict(result))
        write_parquet(study.triage, verdicts, VERDICTS, provenance)
    return result


def triage_in_browser(
    study: Study, *, port: int = 8001, scheduler: str | None = None
) -> TriagePage:
    """Start the triage page in the background, on this machine only. It stops at Finish."""
    study.require(study.candidates, "select CORPUS")
    source = _Candidates(study, scheduler)
    learner = source.learner()
    learner.fit(read_labels(study.triage_labels))  # Any wait or error comes before the link.

    def finish() -> Triage:
        page.result = triage(study, scheduler=scheduler)
        return page.result

    site = TriageSite(
        learner,
        candidates=len(source.table),
        file=study.triage_labels,
        token=secrets.token_urlsafe(16),
        locked=study.locked,
        finish=finish,
        leave=lambda: page.ask_to_stop(),
    )
    listener = web.listen("127.0.0.1", port)
    page = TriagePage(site.app(), listener, listener.close)
    page.url = f"{page.address}/?token={site.token}"
    return page


def _check_both_classes(labels: list[TriageLabel], pool: Pool, study: Study) -> None:
    unused = pool.unused(latest(labels, WORD))
    if missing := missing_class([each for each in labels if each.key not in unused]):
        raise InputError(
            f"nothing is labelled {missing}. The ranker is for English, and for asking which side "
            "an author is on, so here triage needs sentences or words of both kinds, "
            "or `annotate --screen`. "
            f"To do without it, delete any {study.triage_labels} and {study.triage.name}."
        )


class _Candidates:
    """The study's candidates, of which only the ids and sides are all in memory."""

    def __init__(self, study: Study, scheduler: str | None):
        settings = study.settings.select
        self._study, self._stop_words = study, stop_words(settings.language, settings.stop_words)
        self.screening = read_screening(study)
        self.featurizer = Featurizer(
            settings.language,
            study.rankings,
            scheduler,
            study.settings.scheme,
            self.screening.sided,
        )
        self.table = read_output(study.candidates, ["id", "side"])

    def learner(self) -> ActiveLearner:
        """Its pool is the candidates with the lowest ids: a random sample, since ids are hashes."""
        ids = self.table["id"].sort_values()[:SAMPLE]
        texts = read_output(self._study.candidates, ["id", "text"], ids)["text"].tolist()
        pool = Pool(texts, self.featurizer, self._stop_words)
        return ActiveLearner(
            pool, self.featurizer, judged_labels(self._study.treebank, self.featurizer.codebook)
        )

    def pools(self, sample: Pool) -> Iterator[Pool]:
        """All the candidates in order, a part at a time."""
        if len(self.table) <= SAMPLE:
            yield sample
            return
        batches = parquet_batches(self._study.candidates, lambda names: [names.index("text")])
        for batch in track(batches, "Scoring candidates", len(self.table), len):
            yield Pool(batch["text"].to_pylist(), self.featurizer, self._stop_words)
