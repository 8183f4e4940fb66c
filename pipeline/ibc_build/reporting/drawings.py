"""Sentences as templates/report/trees.js draws them (Iyyer et al. 2014, Figure 5)."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from ibc_build.corpus.sentences import detokenize
from ibc_build.reporting.sources import givers, source_line
from ibc_build.reporting.treebank import Treebank
from ibc_build.study.figures import Figures
from ibc_build.treebank.columns import spans
from ibc_build.treebank.tokens import locate
from ibc_build.treebank.trees import Span, Tree, read_tree
from ibc_build.util.errors import InputError

EXAMPLES = 4

Drawing = dict[str, Any]


class Mark(NamedTuple):
    """What is known of one node."""

    label: str | None = None
    predicted: str | None = None
    probability: float | None = None
    giver: str | None = None
    """Who gave the label, in a treebank whose labels do not all have the same source."""


def drawing(tree: Tree, marks: Mapping[Span, Mark], text: str = "", author: str = "") -> Drawing:
    """The `marks` start with the sentence's own. `lengths` cut the text into words, and `parse` has
    each node's span and category, parents first. A sentence without phrases has neither.

    >>> tree = read_tree("(S (NP (PRP I)) (VP (VB do) (RB n't)))")
    >>> for item in drawing(tree, {Span(0, 3): Mark("left")}, author="Lee").items():
    ...     print(*item)
    text I don't
    author Lee
    marks [[0, 3, 'left']]
    lengths 2 2 3
    parse 0 3 S 0 1 NP 1 3 VP
    """
    categories: dict[Span, str] = {}
    words = []
    for node in tree.nodes():
        if not node.children:
            words.append(node.word)
        # Of the nodes over the same words, the top one below ROOT gives the name.
        if (node.children or node.span in marks) and categories.get(node.span, "ROOT") == "ROOT":
            categories[node.span] = node.category
    text = text or _written_out(words)
    shown = [[*span, *_trimmed(marks[span])] for span in categories if span in marks]
    drawn = {"text": text, "author": author, "marks": shown}
    if len(categories) > 1:
        starts = [0, *(start for start, _ in locate(words, text)[1:]), len(text)]
        drawn["lengths"] = " ".join([str(end - start) for start, end in pairwise(starts)])
        drawn["parse"] = " ".join([f"{a} {b} {name}" for (a, b), name in categories.items()])
    return drawn


def _trimmed(mark: Mark) -> Sequence[object]:
    return mark if mark.giver else mark[:3] if mark.predicted else mark[:1]


def _written_out(words: Sequence[str]) -> str:
    """The words as their author wrote them, unless they could then not be found again."""
    try:
        locate(words, text := detokenize(" ".join(words)))
    except InputError:
        return " ".join(words)
    return text


def treebank_drawings(treebank: Treebank, rows: Sequence[Figures]) -> list[Drawing]:
    """Every sentence, with the predictions for it in one model's `rows` of evaluation.parquet."""
    tested, drawings = {row["id"]: row for row in rows}, []
    for each, text, basis in zip(treebank.sentences, treebank.texts, treebank.bases, strict=True):
        row = tested.get(each.id)
        predicted = _tested(row, each.tree) if row and row["tree"] == str(each.tree) else {}
        marks = {
            span: Mark(
                label,
                *predicted.get(span, Mark())[1:3],
                givers(basis[span], each.simulated) if basis else None,
            )
            for span, label in each.labels.items()
        }
        drawings.append(drawn := drawing(each.tree, marks, text, each.author))
        if each.switches:
            drawn["switches"] = True
        if basis:
            drawn["source"] = source_line(each.rests_on, each.simulated)
    return drawings


def is_tested(drawn: Drawing) -> bool:
    return bool(Mark(*drawn["marks"][0][2:]).predicted)


def examples(
    rows: Sequence[Figures], drawn: Mapping[str, Drawing], source: str, rng: np.random.Generator
) -> list[Drawing]:
    """A few tested sentences, if possible of those that switch polarity. One that is `drawn`
    already has its own text there, and the labels that were not tested."""
    pool, found = [row for row in rows if row["switches"]] or rows, []
    for row in (pool[index] for index in rng.permutation(len(pool))[:EXAMPLES]):
        tree = read_tree(row["tree"])
        alone = drawing(tree, _tested(row, tree), author=row["author"]) | {"source": source}
        found.append(drawn.get(row["id"], alone))
    return found


def _tested(row: Figures, tree: Tree) -> dict[Span, Mark]:
    """The given and the predicted labels in a row of evaluation.parquet."""
    nodes = {tree.span: row, **dict(zip(spans(row["phrases"]), row["phrases"], strict=True))}
    return {
        s: Mark(n["label"], n["predicted"], round(n["probability"], 2)) for s, n in nodes.items()
    }


def payload(palette: Mapping[str, str], **data: object) -> str:
    """JSON that is safe inside a script element. The scripts read `sentences`, `examples`, the
    `source` line of a tree that has none of its own, the name of the evaluated `model`, and whether
    it was `tested` on the labels of the `sentences`."""
    data["colours"] = list(palette.items())
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"))


def tree_page(sentences: Any, labels: Sequence[str], simulated: bool = False) -> str:
    from ibc_build.reporting.predictions import Predicted, predictions_page

    rows = (Predicted(*each, 0) for each in sentences)
    return predictions_page(rows, labels, None, model="the model", simulated=simulated)
