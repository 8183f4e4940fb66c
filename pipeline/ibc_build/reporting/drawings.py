"""Sentences as templates/report/trees.js draws them (Iyyer et al. 2014, Figure 5)."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from ibc_build.io.rendering import render
from ibc_build.models.base import TopLabel, top_label
from ibc_build.reporting.palette import colours
from ibc_build.study.figures import Figures
from ibc_build.tasks.paths import OPEN_CLASS
from ibc_build.treebank.columns import spans
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import locate
from ibc_build.treebank.trees import Span, Tree, read_tree
from ibc_build.util.arrays import Floats

EXAMPLES = 4

Drawing = dict[str, Any]


def drawing(
    tree: Tree,
    labels: Mapping[Span, str],
    predictions: Mapping[Span, TopLabel],
    text: str = "",
    author: str = "",
) -> Drawing:
    """The `words`, each with the space after it, and the `nodes`, parents first. A node is
    [start, end, category, label, predicted, probability], as far as it has them.

    >>> drawing(read_tree("(VP (VB do) (RB n't))"), {Span(0, 2): "left"}, {}, "don't")
    {'words': ['do', "n't"], 'author': '', 'nodes': [[0, 2, 'VP', 'left']]}
    """
    text = text or " ".join(tree.words())
    starts = [start for start, _ in locate(tree.words(), text)]
    categories: dict[Span, str] = {}
    for node in tree.nodes():
        is_drawn = node.children or node.span in labels or node.span in predictions
        # Of the nodes over the same words, the top one below ROOT gives the name.
        if is_drawn and categories.get(node.span, "ROOT") == "ROOT":
            categories[node.span] = node.category
    nodes = []
    for span, category in categories.items():
        marks: list[object] = [labels.get(span), *predictions.get(span, ())]
        nodes.append([*span, category, *(marks if any(marks) else [])])
    words = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    return {"words": words, "author": author, "nodes": nodes}


def treebank_drawings(
    sentences: Sequence[Sentence],
    texts: Sequence[str],
    rows: Sequence[Figures],
    rng: np.random.Generator,
) -> dict[str, list[Drawing]]:
    """Every sentence, with its out-of-fold predictions if it has any, and a few examples.

    `rows` are one model's in evaluation.parquet, which may be of another treebank.
    """
    tested = {(row["id"], row["tree"], row["label"]): row for row in rows}
    drawings, by_id = [], {}
    for each, text in zip(sentences, texts, strict=True):
        row = tested.get((each.id, str(each.tree), each.label)) if tested else None
        predicted = _judged(row, each.tree.span)[1] if row else {}
        drawings.append(drawing(each.tree, each.labels, predicted, text, each.author))
        if row:
            by_id[each.id] = drawings[-1]

    pool = [row for row in rows if row["switches"]] or rows
    examples = []
    for row in (pool[index] for index in rng.permutation(len(pool))[:EXAMPLES]):
        tree = read_tree(row["tree"])
        examples.append(by_id.get(row["id"]) or drawing(tree, *_judged(row, tree.span)))
    return {"sentences": drawings, "examples": examples}


def _judged(row: Figures, root: Span) -> tuple[dict[Span, str], dict[Span, TopLabel]]:
    """The true and the predicted labels in a row of evaluation.parquet."""
    nodes = {root: row, **dict(zip(spans(row["phrases"]), row["phrases"], strict=True))}
    predicted = {s: TopLabel(n["predicted"], round(n["probability"], 2)) for s, n in nodes.items()}
    return {span: node["label"] for span, node in nodes.items()}, predicted


def payload(labels: Sequence[str], simulated: bool, **drawings: Sequence[Drawing]) -> str:
    """JSON that is safe inside a script element."""
    data = {"colours": list(colours(labels).items()), "simulated": simulated, **drawings}
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))


def tree_page(
    sentences: Iterable[tuple[str, Tree, Mapping[Span, Floats]]],
    labels: Sequence[str],
    simulated: bool = False,
) -> str:
    """A standalone page of a model's labels. Each sentence comes as its text, its tree, and each
    span's probabilities in the order of `labels`. The kinds of phrase that workers judge are
    coloured."""
    drawings = []
    for text, tree, probabilities in sentences:
        shown = [tree.span, *(node.span for node in tree.nodes() if node.category in OPEN_CLASS)]
        predictions = {span: top_label(probabilities[span], labels) for span in shown}
        drawings.append(drawing(tree, {}, predictions, text))
    data = payload(labels, simulated, sentences=drawings)
    return render("report/predictions.html.j2", data=data, simulated=simulated)
