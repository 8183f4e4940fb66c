"""The treebank that a study's labelled nodes make."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from ibc_build.aggregation.categories import positions
from ibc_build.aggregation.labelling import rests_on
from ibc_build.aggregation.statistics import TreebankFigures
from ibc_build.study.scheme import Scheme
from ibc_build.study.settings import Settings
from ibc_build.treebank.formats import TREEBANK
from ibc_build.treebank.sentence import polarity_switches
from ibc_build.treebank.tree_arrays import Spans, TreeArrays
from ibc_build.treebank.trees import Span
from ibc_build.util.arrays import Flags, Integers, offsets

_FIELDS = ["start", "end", "label", "votes", "judgments", "rests_on", "mean", "median"]
_ROWS_AT_ONCE = 10_000


class LabelledTrees(NamedTuple):
    tasks: pd.DataFrame
    nodes: pd.DataFrame
    """Every step of the `tasks`, now with its `depth`."""
    is_kept: Flags
    """Whether each node is in the treebank: it has a label, and so has its root."""
    fields: list[str]
    """The columns of `nodes` that the treebank gives for each label."""
    brackets: list[bytes]
    """The parts of a file that has a labelled tree on each line."""
    labels_by_basis: dict[str, int]
    figures: TreebankFigures

    @property
    def sentences(self) -> int:
        return int(self.nodes["root"][self.is_kept].sum())

    def table(self) -> Iterator[pd.DataFrame]:
        """The tasks whose root has a label, each with its `labels`, some at a time."""
        kept = np.flatnonzero(self.is_kept)
        task = self.nodes["root"].to_numpy().nonzero()[0].searchsorted(kept)
        for first in range(0, len(self.tasks), _ROWS_AT_ONCE):
            part = slice(*task.searchsorted([first, first + _ROWS_AT_ONCE]))
            if part.start == part.stop:
                continue
            tasks, sizes = np.unique(task[part], return_counts=True)
            root_first = kept[part][np.lexsort((-kept[part], task[part]))]
            labels, ends = self.nodes.filter(self.fields).take(root_first), offsets(sizes)
            bases = _bases(labels["rests_on"], ends)
            yield self.tasks.take(tasks).assign(labels=_cells(labels, ends), rests_on=bases)


def build_treebank(tasks: pd.DataFrame, nodes: pd.DataFrame, settings: Settings) -> LabelledTrees:
    """Put the labels on the trees. `nodes` has every step of the `tasks`, in their order."""
    scheme, tree = settings.scheme, (nodes["step"] == 1).to_numpy().cumsum() - 1
    label = positions(nodes["label"], scheme.labels)  # "Unsure" is not one.
    is_kept = (label >= 0) & (label[nodes["root"]] >= 0)[tree]
    every = Spans(tree, nodes["start"].to_numpy(), nodes["end"].to_numpy())
    labelled, label = Spans(*(each[is_kept] for each in every)), label[is_kept]

    brackets, depths = [], np.zeros(len(nodes), int)
    for part, trees in TreeArrays.in_parts(tasks["tree"]):
        rows, theirs = every.of_trees(part)
        depths[rows] = trees.depths(theirs)
        rows, theirs = labelled.of_trees(part)
        lines = trees.relabelled(theirs, scheme.labels, label[rows])
        brackets.append("\n".join([*lines, ""]).encode())

    nodes = nodes.copy(deep=False)
    nodes.insert(list(nodes.columns).index("root") + 1, "depth", depths)
    fields = [*_FIELDS, "probability"] if settings.vote.method == "bayes" else _FIELDS
    counts = nodes["rests_on"][is_kept].value_counts(sort=False)
    bases = {str(basis): count for basis, count in counts.items()}
    switches = _count_switches(labelled, label, scheme)
    figures = TreebankFigures.of(depths[is_kept], label, switches, scheme.labels)
    return LabelledTrees(tasks, nodes, is_kept, fields, brackets, bases, figures)


def _cells(labels: pd.DataFrame, ends: Integers) -> ExtensionArray:
    """Each task's cell of the column `labels`. Its rows lie between two of the `ends`."""
    schema = pa.schema(TREEBANK.field("labels").type.value_type)
    table = pa.Table.from_pandas(labels.reindex(columns=schema.names), schema, preserve_index=False)
    cells = pa.ListArray.from_arrays(
        ends.astype(np.int32), table.to_struct_array().combine_chunks()
    )
    return pd.arrays.ArrowExtensionArray(cells)


def _bases(of_labels: pd.Series[str], ends: Integers) -> ExtensionArray:
    """What each task rests on, given what its labels do. They lie between two of the `ends`."""
    codes, names = pd.factorize(of_labels)
    sets = np.bitwise_or.reduceat(1 << codes, ends[:-1])  # A bit for each of the few names
    words = (rests_on(names[n >> np.arange(len(names)) & 1 > 0]) for n in range(2 ** len(names)))
    return pd.array(list(words), "str")[sets]


def _count_switches(spans: Spans, label: Integers, scheme: Scheme) -> int:
    """How many sentences switch polarity. Only one with two different positions can."""
    names = scheme.labels
    has = np.zeros((spans.tree.max(initial=0) + 1, len(names)), bool)
    has[spans.tree, label] = np.isin(names, scheme.positions)[label]
    rows = has.sum(axis=1)[spans.tree] > 1
    by_tree = defaultdict[int, dict[Span, str]](dict)
    for tree, start, end, code in np.column_stack([*spans, label])[rows].tolist():
        by_tree[tree][Span(start, end)] = names[code]
    return sum(bool(polarity_switches(labels, scheme)) for labels in by_tree.values())
