"""The treebank that a study's labelled nodes make."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from ibc_build.aggregation.labelling import rests_on
from ibc_build.aggregation.statistics import TreebankFigures, depths
from ibc_build.study.settings import Settings
from ibc_build.treebank.columns import spans
from ibc_build.treebank.formats import bracketed
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import Span, read_tree

_FIELDS = ["start", "end", "label", "votes", "judgments", "rests_on", "mean", "median"]


class LabelledTrees(NamedTuple):
    table: pd.DataFrame
    """The tasks whose root has a label, each with its `labels`, the root's first."""
    brackets: str
    """The same, with a tree on each line."""
    nodes: pd.DataFrame
    """All the nodes, now with their `depth`."""
    labels_by_basis: dict[str, int]
    figures: TreebankFigures


def build_treebank(tasks: pd.DataFrame, nodes: pd.DataFrame, settings: Settings) -> LabelledTrees:
    """Put the labels on the trees. `nodes` has every step of the `tasks`, in their order."""
    scheme = settings.scheme
    is_label = nodes["label"].isin(scheme.labels)  # "Unsure" is not.
    is_kept = is_label & (is_label & nodes["root"]).groupby(nodes["task"]).transform("any")
    fields = [*_FIELDS, "probability"] if settings.vote.method == "bayes" else _FIELDS
    labels = _by_task(nodes[is_kept][::-1], fields)

    # One tree at a time: together they would take more memory than all the judgments.
    lines, levels, switches = [], list[int](), 0
    for task, brackets, path in tasks[["id", "tree", "path"]].to_numpy():
        tree = read_tree(brackets)
        levels += depths(tree, spans(path))
        if task in labels:
            by_span = {Span(each["start"], each["end"]): each["label"] for each in labels[task]}
            sentence = Sentence(task, tree, by_span, codebook=scheme)
            lines.append(f"{bracketed(sentence)}\n")
            switches += sentence.switches

    nodes = nodes.copy(deep=False)
    nodes.insert(list(nodes.columns).index("root") + 1, "depth", levels)
    table = tasks[[task in labels for task in tasks["id"].tolist()]]
    theirs = table["id"].map(labels).astype(object)
    bases = [rests_on(label["rests_on"] for label in each) for each in theirs]
    return LabelledTrees(
        table.assign(labels=theirs, rests_on=pd.array(bases, dtype="str")),
        "".join(lines),
        nodes,
        dict(Counter(nodes.loc[is_kept, "rests_on"].tolist())),
        TreebankFigures.of(nodes.loc[is_kept, ["depth", "label"]], switches, scheme.labels),
    )


def _by_task(nodes: pd.DataFrame, fields: list[str]) -> dict[str, list[dict[str, Any]]]:
    """Each task's cell of the column `labels`. A missing value is None."""
    rows = pa.Table.from_pandas(nodes.filter(fields), preserve_index=False).to_pylist()
    labels = defaultdict(list)
    for task, row in zip(nodes["task"].tolist(), rows, strict=True):
        labels[task].append(row)
    return labels
