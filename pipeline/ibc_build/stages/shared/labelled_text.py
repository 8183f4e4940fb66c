"""A model's labels for a batch of sentences, in the words as the user wrote them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from ibc_build.models.base import Model, top_label
from ibc_build.models.whole_sentences import of_texts
from ibc_build.reporting.predictions import Predicted
from ibc_build.study.scheme import Scheme
from ibc_build.tasks.paths import OPEN_CLASS
from ibc_build.treebank.sentence import polarity_switches
from ibc_build.treebank.tokens import locate, visible
from ibc_build.treebank.trees import Span, Tree, read_tree
from ibc_build.util.arrays import Floats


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
    """Empty if the sentence was not parsed."""
    phrases: list[Phrase]
    """Its NP, VP and ADJP nodes: the kinds that workers judge."""
    switch: bool
    """Whether polarity switches at any of them."""
    probabilities: dict[str, float]


class LabelledBatch(NamedTuple):
    sentences: list[Prediction]
    drawings: list[Predicted]
    too_long: list[int]


def label_unparsed(model: Model, batch: Sequence[tuple[int, str, str]]) -> LabelledBatch:
    found, labels = LabelledBatch([], [], []), model.labels
    chances = of_texts(model, [visible(text) for _, text, _ in batch])
    tops, rows = chances.argmax(axis=1).tolist(), chances.round(4).tolist()
    for (line, text, _), top, row in zip(batch, tops, rows, strict=True):
        if isnan(row[top]):
            found.too_long.append(line)
        else:
            shares = dict(zip(labels, row, strict=True))
            found.sentences.append(
                Prediction(line, text, labels[top], row[top], "", [], False, shares)
            )
    return found


def label_parsed(
    model: Model, codebook: Scheme, draw: bool, batch: Sequence[tuple[int, str, str]]
) -> LabelledBatch:
    """`batch` has each sentence's line, text and brackets."""
    trees = [read_tree(brackets) if brackets else None for *_, brackets in batch]
    found, chances = (
        LabelledBatch([], [], []),
        iter(model.predict([tree for tree in trees if tree])),
    )
    for (line, text, _), tree in zip(batch, trees, strict=True):
        nodes = next(chances) if tree else {}
        if tree:
            found.sentences.append(_prediction(line, text, tree, nodes, model.labels, codebook))
        else:
            found.too_long.append(line)
        if draw:
            found.drawings.append(Predicted(visible(text), tree, nodes, line, ""))
    return found


def _prediction(
    line: int,
    text: str,
    tree: Tree,
    nodes: Mapping[Span, Floats],
    labels: Sequence[str],
    codebook: Scheme,
) -> Prediction:
    open_class = (node.span for node in tree.nodes() if node.category in OPEN_CLASS)
    spans = [span for span in dict.fromkeys(open_class) if span != tree.span]
    best = {span: top_label(nodes[span], labels) for span in [tree.span, *spans]}
    switches = polarity_switches({span: each.predicted for span, each in best.items()}, codebook)
    phrases = [
        Phrase(*span, phrase, *best[span], span in switches)
        for span, phrase in zip(spans, _cut(text, tree.words(), spans), strict=True)
    ]
    shares = by_label(nodes[tree.span], labels)
    return Prediction(line, text, *best[tree.span], str(tree), phrases, bool(switches), shares)


def _cut(text: str, words: Sequence[str], spans: Iterable[Span]) -> list[str]:
    """Each span's part of `text`, with any invisible characters that the parser was not given."""
    shown = visible(text)
    place = range(len(text)) if shown == text else [n for n, c in enumerate(text) if visible(c)]
    offsets = locate(words, shown)
    return [text[place[offsets[a][0]] : place[offsets[b - 1][1] - 1] + 1] for a, b in spans]


def by_label(probabilities: Floats, labels: Sequence[str]) -> dict[str, float]:
    return {label: round(float(p), 4) for label, p in zip(labels, probabilities, strict=True)}
