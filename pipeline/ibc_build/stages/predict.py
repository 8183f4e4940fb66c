"""`predict`: a trained model's labels for new sentences and their phrases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ibc_build.corpus.sentences import split_verbatim
from ibc_build.io.files import AnyPath, kind, write_text
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.rows import column_name
from ibc_build.io.tables import TABLE_KINDS, read_table, text_column, write_csv
from ibc_build.models.base import Model, top_label
from ibc_build.models.origin import read_origin
from ibc_build.models.registry import load_model
from ibc_build.parsing.parser import Parser
from ibc_build.reporting.drawings import tree_page
from ibc_build.stages.shared.texts import numbered_texts
from ibc_build.study.folder import Study
from ibc_build.tasks.paths import OPEN_CLASS
from ibc_build.treebank.sentence import polarity_switches
from ibc_build.treebank.tokens import locate, visible
from ibc_build.treebank.trees import Span, Tree, read_tree
from ibc_build.util import progress
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import batched
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError

COLUMNS = ["line", "sentence", "kind", "text", "label", "probability", "simulated", "switch"]
AVERAGE_COLUMNS = ["group", "sentences", "label", "probability", "simulated"]
_BATCH_CHARACTERS = 50_000


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    text: str
    label: str
    probability: float
    switch: bool
    """Whether it is on another side than the closest phrase or sentence around it."""


@dataclass(frozen=True)
class Prediction:
    line: int
    """Which of the texts the sentence is from, counting from 1 unless they came numbered."""
    text: str
    label: str
    probability: float
    tree: str
    phrases: list[Phrase]
    """Its NP, VP and ADJP nodes: the kinds that workers judge."""
    switch: bool
    """Whether polarity switches at any of them."""
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Average:
    """The mean of the probabilities of a document's or an author's sentences."""

    group: str
    sentences: int
    label: str
    probability: float
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Predictions:
    simulated: bool
    sentences: list[Prediction]
    too_long: list[int]
    """The line of each sentence that was too long to parse."""
    averages: list[Average] | None = None
    blank: list[int] = field(default_factory=list)
    """The lines that have no text. Every other line has a sentence or is `too_long`."""

    def without_phrases(self) -> "Predictions":
        return replace(self, sentences=[replace(each, phrases=[]) for each in self.sentences])

    def table(self, phrases: bool = True) -> pd.DataFrame:
        """A row for each sentence, followed by a row for each of its phrases."""
        rows = [
            vars(part) | {"line": each.line, "sentence": number, "kind": level}
            for number, each in enumerate(self.sentences, 1)
            for level, parts in (("sentence", [each]), ("phrase", each.phrases if phrases else []))
            for part in parts
        ]
        return pd.DataFrame(rows, columns=COLUMNS).assign(simulated=self.simulated)

    def average_table(self) -> pd.DataFrame:
        """A row for each group, which ends with the mean probability of each label."""
        averages = self.averages or []
        table = pd.DataFrame(list(map(vars, averages)), columns=AVERAGE_COLUMNS)
        means = pd.DataFrame([each.probabilities for each in averages]).add_prefix("p_")
        return table.assign(simulated=self.simulated).join(means)

    def save(self, path: Path, phrases: bool = True, own: pd.DataFrame | None = None) -> None:
        """Write the averages as CSV if there are any, or else the sentences, each followed by the
        user's `own` columns for its line."""
        check_output(path)
        if self.averages is not None:
            table = self.average_table()
        else:
            table = self.table(phrases) if own is None else self.table(phrases).join(own, on="line")
        write_csv(path, table)


def check_output(path: Path) -> None:
    """Predictions replace earlier predictions, and no other file."""
    check_overwrite(path, ".csv", map(",".join, [COLUMNS[:6], AVERAGE_COLUMNS]), "predictions")


def read_texts(
    file: Path,
    column: str | None,
    by: str | None,
    encoding: str,
    lines: Callable[[Path, str], Iterable[str]],
) -> tuple[dict[int, str], list[str] | None, pd.DataFrame | None]:
    """A file's texts by line number, each one's group, and a table's other columns.

    `lines` reads a plain text file."""
    if column and kind(file) not in TABLE_KINDS:
        raise InputError(f"plain text has no column {column!r}. Leave out --text-column.", file)
    column, by = column_name(column or "text"), by and column_name(by)
    grouping = [by] if by and by != "line" else []
    if kind(file) in TABLE_KINDS:
        table = read_table(
            file, [column, *grouping], "Name yours with --text-column or --by.", encoding
        )
        texts = dict(
            zip(table.index, text_column(table, column, verbatim=True).tolist(), strict=True)
        )
        own = table.drop(columns=[column, *COLUMNS], errors="ignore")
        if grouping:
            return texts, text_column(table, grouping[0]).tolist(), own
    elif grouping:
        raise InputError(f"plain text has no column {by!r}. Give a table, or --by line.", file)
    else:
        texts, own = dict(enumerate(lines(file, encoding), 1)), None
    return texts, list(map(str, texts)) if by else None, own


@progress.contained()
def predict(
    study: Study,
    model: AnyPath,
    texts: str | Iterable[str] | Mapping[int, str],
    *,
    groups: Iterable[object] | None = None,
    trees: AnyPath | None = None,
    parser: str | None = None,
    scheduler: str | None = None,
) -> Predictions:
    """Label each sentence of each text. `model` is a name in the study, or a model's folder.

    `groups` names each text's document or author, to average by. `trees` is an HTML file to draw
    the sentences in. The text is parsed as the model's was, unless a `parser` is named.
    """
    page = Path(trees) if trees else None
    if page:
        opening, _, _ = tree_page([], []).partition("</title>")
        check_overwrite(page, ".html", [opening], "trees")
    folder = study.find_model(model)
    trained, provenance = load_model(folder)
    settings = read_origin(folder).parsing.applied_to(study.settings)
    texts = numbered_texts(texts)
    names = None if groups is None else _first_spellings(groups)
    if names is not None and len(names) != len(texts):
        raise InputError(f"there are {len(texts)} texts and {len(names)} groups. Give one each.")
    sentences = [
        (line, sentence)
        for line, text in texts.items()
        for sentence in split_verbatim(text, settings.select.language)
        if visible(sentence).strip()
    ]
    parses = Parser(settings, study.parses, parser, scheduler).brackets(
        [visible(text) for _, text in sentences]
    )
    parsed = ((*sentence, tree) for tree, sentence in zip(parses, sentences, strict=True))
    batches = batched(parsed, lambda sentence: len(sentence[1]), _BATCH_CHARACTERS)
    labelled, drawings, too_long = [], [], []
    with threadpool_limits(1, "blas"):  # The cores take a batch each.
        for batch in map_batches(partial(_label, trained, bool(page)), batches, scheduler):
            labelled += batch.sentences
            drawings += batch.drawings
            too_long += batch.too_long
    if page:
        write_text(page, tree_page(drawings, trained.labels, provenance.simulated))
    averages = None
    if names is not None:
        averages = _averages(labelled, dict(zip(texts, names, strict=True)), trained.labels)
    blank = sorted(texts.keys() - {line for line, _ in sentences})
    return Predictions(provenance.simulated, labelled, too_long, averages, blank)


def _first_spellings(groups: Iterable[object]) -> list[str]:
    """Names that differ only in case are one group, as authors are everywhere else.

    >>> _first_spellings(["Lee", "Kim", "LEE "])
    ['Lee', 'Kim', 'Lee']
    """
    first: dict[str, str] = {}
    return [first.setdefault(name.strip().casefold(), name) for name in map(str, groups)]


class _Labelled(NamedTuple):
    sentences: list[Prediction]
    drawings: list[tuple[str, Tree, dict[Span, Floats]]]
    too_long: list[int]


def _label(model: Model, draw: bool, batch: Sequence[tuple[int, str, str]]) -> _Labelled:
    """`batch` has each sentence's line, text and brackets."""
    parsed = [(line, text, read_tree(brackets)) for line, text, brackets in batch if brackets]
    pairs = list(zip(parsed, model.predict([tree for *_, tree in parsed]), strict=True))
    return _Labelled(
        [_prediction(*sentence, nodes, model.labels) for sentence, nodes in pairs],
        [(visible(text), tree, nodes) for (_, text, tree), nodes in pairs if draw],
        [line for line, _, brackets in batch if not brackets],
    )


def _prediction(
    line: int, text: str, tree: Tree, nodes: Mapping[Span, Floats], labels: Sequence[str]
) -> Prediction:
    open_class = (node.span for node in tree.nodes() if node.category in OPEN_CLASS)
    spans = [span for span in dict.fromkeys(open_class) if span != tree.span]
    best = {span: top_label(nodes[span], labels) for span in [tree.span, *spans]}
    switches = polarity_switches({span: each.predicted for span, each in best.items()})
    phrases = [
        Phrase(*span, phrase, *best[span], span in switches)
        for span, phrase in zip(spans, _cut(text, tree.words(), spans), strict=True)
    ]
    shares = _by_label(nodes[tree.span], labels)
    return Prediction(line, text, *best[tree.span], str(tree), phrases, bool(switches), shares)


def _cut(text: str, words: Sequence[str], spans: Iterable[Span]) -> list[str]:
    """Each span's part of `text`, with any invisible characters that the parser was not given."""
    shown = visible(text)
    place = range(len(text)) if shown == text else [n for n, c in enumerate(text) if visible(c)]
    offsets = locate(words, shown)
    return [text[place[offsets[a][0]] : place[offsets[b - 1][1] - 1] + 1] for a, b in spans]


def _averages(
    sentences: Sequence[Prediction], group_of_line: Mapping[int, str], labels: Sequence[str]
) -> list[Average]:
    members = defaultdict(list)
    for sentence in sentences:
        members[group_of_line[sentence.line]].append(list(sentence.probabilities.values()))
    means = {group: np.mean(rows, axis=0) for group, rows in members.items()}
    return [
        Average(group, len(members[group]), *top_label(mean, labels), _by_label(mean, labels))
        for group, mean in means.items()
    ]


def _by_label(probabilities: Floats, labels: Sequence[str]) -> dict[str, float]:
    return {label: round(float(p), 4) for label, p in zip(labels, probabilities, strict=True)}
