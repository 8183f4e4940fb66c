"""`predict`: a trained model's labels for new sentences and their phrases."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.corpus.sentences import split_verbatim
from ibc_build.evaluation.positions.pooling import from_scores
from ibc_build.evaluation.scale import Scale
from ibc_build.io.files import AnyPath, write_text
from ibc_build.io.tables import text_column
from ibc_build.models.base import top_label
from ibc_build.reporting.predictions import Predicted, check_page, predictions_page
from ibc_build.stages.shared.cross_fitting import SavedModel
from ibc_build.stages.shared.labelled_text import Prediction, by_label, label_parsed, label_unparsed
from ibc_build.stages.shared.prediction_files import (
    AVERAGE_COLUMNS,
    COLUMNS,
    check_output,
    write_parts,
)
from ibc_build.stages.shared.texts import numbered_texts
from ibc_build.study.folder import Study
from ibc_build.treebank.tokens import visible
from ibc_build.util import progress
from ibc_build.util.batches import batched
from ibc_build.util.blas import one_blas_thread
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError

_BATCH_CHARACTERS = 50_000
_UNPARSED_BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Average:
    """A group's sentences together, each scored by a model that never learnt from its author."""

    group: str
    sentences: int
    label: str
    probability: float
    probabilities: dict[str, float]
    position: float | None = None
    """As `estimate` gives it. It is None if the labels do not lie on one line."""
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Predictions:
    simulated: bool
    sentences: list[Prediction]
    too_long: list[int]
    """The line of each sentence that was too long to label."""
    averages: list[Average] | None = None
    blank: list[int] = field(default_factory=list)
    """The lines that have no text. Every other line has a sentence or is `too_long`."""
    rests_on: str = ""
    """Who gave the labels that the model learnt: human, model, mixed or simulated, if known."""
    poles: tuple[str, str] | None = None
    """The low and the high end of the averages' positions."""
    notes: list[str] = field(default_factory=list)

    def without_phrases(self) -> Predictions:
        return replace(self, sentences=[replace(each, phrases=[]) for each in self.sentences])

    def table(self, phrases: bool = True) -> pd.DataFrame:
        """A row for each sentence, followed by a row for each of its phrases."""
        rows = [
            (each.line, n, kind, part.text, part.label, part.probability, False, part.switch)
            for n, each in enumerate(self.sentences, 1)
            for kind, parts in (("sentence", [each]), ("phrase", each.phrases if phrases else []))
            for part in parts
        ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        return table.assign(simulated=self.simulated, rests_on=self.rests_on)

    def average_table(self) -> pd.DataFrame:
        """A row for each group, which ends with the mean probability of each label."""
        averages, columns = self.averages or [], [*AVERAGE_COLUMNS, "position", "low", "high"]
        table = pd.DataFrame(list(map(vars, averages)), columns=columns)
        means = pd.DataFrame([each.probabilities for each in averages]).add_prefix("p_")
        return table.assign(simulated=self.simulated, rests_on=self.rests_on).join(means)

    def save(self, path: Path, phrases: bool = True) -> None:
        """Write the averages as CSV if there are any, or else the sentences."""
        check_output(path)
        write_parts(path, [self.table(phrases) if self.averages is None else self.average_table()])


@progress.contained()
def predict(
    study: Study,
    model: AnyPath,
    texts: str | Iterable[str] | Mapping[int, str],
    *,
    groups: Iterable[object] | None = None,
    authors: Iterable[object] | None = None,
    phrases: bool = True,
    trees: AnyPath | None = None,
    source: str = "",
    parser: str | None = None,
    scheduler: str | None = None,
) -> Predictions:
    """Label each sentence of each text. `model` is a name in the study, or a model's folder.

    `groups` names each text's party, author or document, to average by. `authors` are by default
    the groups. `trees` is an HTML file to draw the sentences in, which names their `source`.
    Without `phrases`, the text is parsed only if the model needs that.
    """
    if trees:
        check_page(Path(trees))
    saved, texts = SavedModel(study, model, parser, scheduler), numbered_texts(texts)
    group, author = _by_line(texts, groups, "groups"), _by_line(texts, authors, "authors")
    result, drawings = _predict(saved, texts, phrases, bool(trees))
    if trees:
        shown = (each._replace(author=(author or group).get(each.line, "")) for each in drawings)
        page = predictions_page(
            shown,
            saved.model.labels,
            saved.codebook,
            model=saved.folder.name,
            file=source,
            simulated=result.simulated,
            rests_on=result.rests_on,
        )
        write_text(Path(trees), page)
    return result if groups is None else _with_averages(result, saved, group, author or group)


def predict_parts(
    study: Study,
    model: AnyPath,
    parts: Iterable[pd.DataFrame],
    column: str,
    *,
    phrases: bool = True,
    parser: str | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Predictions, pd.DataFrame]]:
    """Label a `column` of a long table part by part. Each comes back with its predictions."""
    saved = SavedModel(study, model, parser, scheduler)
    for part in parts:
        yield _predict(saved, texts_of(part, column), phrases, draw=False)[0], part


def texts_of(part: pd.DataFrame, column: str) -> dict[int, str]:
    texts = text_column(part, column, verbatim=True).tolist()
    return dict(zip(part.index.tolist(), texts, strict=True))


def joined(
    parts: Iterable[tuple[Predictions, pd.DataFrame]], column: str
) -> Iterator[pd.DataFrame]:
    """The tables of predictions, with the number of the input's `row` and its other columns."""
    rows = sentences = 0
    for result, part in parts:
        table = result.table()
        table["sentence"] += sentences
        taken = {name: f"input_{name}" for name in (*table.columns, "row")}
        own = part.drop(columns=column).rename(columns=taken)
        own = own.loc[:, ~own.columns.duplicated()]
        own.insert(0, "row", range(rows + 1, rows + len(part) + 1))
        yield table.join(own, on="line")
        rows, sentences = rows + len(part), sentences + len(result.sentences)


def _predict(
    saved: SavedModel, texts: Mapping[int, str], phrases: bool, draw: bool
) -> tuple[Predictions, list[Predicted]]:
    sentences = [
        (line, sentence)
        for line, text in texts.items()
        for sentence in split_verbatim(text, saved.language)
        if visible(sentence).strip()
    ]
    parser = saved.parser
    if is_parsed := draw or saved.needs_trees or (phrases and parser.suits_language):
        parses = parser.brackets([visible(text) for _, text in sentences])
        work, size = partial(label_parsed, saved.model, saved.codebook, draw), _BATCH_CHARACTERS
    else:
        parses = ("" for _ in sentences)
        work, size = partial(label_unparsed, saved.model), _UNPARSED_BATCH_CHARACTERS
    parsed = ((*sentence, tree) for tree, sentence in zip(parses, sentences, strict=True))
    batches = batched(parsed, lambda sentence: len(sentence[1]), size)
    labelled, drawings, too_long = [], [], []
    with one_blas_thread():  # The cores take a batch each.
        for batch in map_batches(work, batches, parser.scheduler):
            labelled += batch.sentences
            drawings += batch.drawings
            too_long += batch.too_long
    blank = sorted(texts.keys() - {line for line, _ in sentences})
    result = Predictions(saved.made.simulated, labelled, too_long, None, blank, saved.rests_on)
    return result.without_phrases() if is_parsed and not phrases else result, drawings


def _by_line(texts: Mapping[int, str], names: Iterable[object] | None, noun: str) -> dict[int, str]:
    spelled = _first_spellings([] if names is None else names)
    if names is not None and len(spelled) != len(texts):
        raise InputError(f"there are {len(texts)} texts and {len(spelled)} {noun}. Give one each.")
    return dict(zip(texts, spelled, strict=False))


def _first_spellings(groups: Iterable[object]) -> list[str]:
    """Names that differ only in case are one group, as authors are everywhere else.

    >>> _first_spellings(["Lee", "Kim", "LEE "])
    ['Lee', 'Kim', 'Lee']
    """
    first: dict[str, str] = {}
    return [first.setdefault(name.strip().casefold(), name) for name in map(str, groups)]


def _with_averages(
    result: Predictions, saved: SavedModel, group: Mapping[int, str], author: Mapping[int, str]
) -> Predictions:
    """The same scores and positions as those of `estimate`, with each text as a document."""
    rows = pd.DataFrame(
        [(visible(s.text), group[s.line], author[s.line], s.line) for s in result.sentences],
        columns=["text", "group", "author", "document"],
    )
    if rows.empty:
        return replace(result, averages=[])
    labels, codebook = saved.model.labels, saved.codebook
    shares, notes = saved.cross_fitted(rows, seed=0)
    is_scored = ~np.isnan(shares).any(axis=1)
    rows, shares = rows.iloc[np.flatnonzero(is_scored)], shares[is_scored]
    positions, poles = {}, None
    if codebook.is_scale or len(codebook.positions) == 2:
        scale = Scale.of(codebook)
        score, weight = scale.score(shares, labels)
        table = from_scores(rows.assign(score=score, weight=weight), scale.limits).round(4)
        positions = dict(zip(table.index, table.to_numpy().tolist(), strict=True))
        poles = scale.poles
    averages = []
    for name, members in rows.groupby("group", sort=False).indices.items():
        mean = shares[members].mean(axis=0)
        figures = *top_label(mean, labels), by_label(mean, labels)
        averages.append(Average(str(name), len(members), *figures, *positions.get(name, ())))
    return replace(result, averages=averages, poles=poles, notes=notes)
