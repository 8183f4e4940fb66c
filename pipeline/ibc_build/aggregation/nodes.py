"""The table of nodes: a row for each step of each task, in the tasks' order."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ibc_build.aggregation.categories import positions
from ibc_build.treebank.tree_arrays import Spans
from ibc_build.util.arrays import Integers, ranges


def nodes_of(tasks: pd.DataFrame) -> pd.DataFrame:
    """Each node's `task`, `step`, `start` and `end`, and whether it is the `root`."""
    task, start, end = Spans.of(tasks["path"])
    steps = np.bincount(task, minlength=len(tasks))
    step = ranges(np.ones_like(steps), steps)
    columns = {"task": tasks["id"].array.take(task), "step": step, "start": start, "end": end}
    return pd.DataFrame(columns | {"root": step == steps[task]})


def node_rows(table: pd.DataFrame, nodes: pd.DataFrame) -> Integers:
    """The row of `nodes` that has each `task` and `step` of the table, or -1."""
    roots = np.flatnonzero(nodes["root"])
    task, step = positions(table["task"], pd.Index(nodes["task"].take(roots))), table["step"]
    root, steps = (np.append(each, 0)[task] for each in (roots, nodes["step"].to_numpy()[roots]))
    rows: Integers = np.where(step <= steps, root - steps + step, -1)
    return rows


def count_votes(votes: pd.DataFrame, nodes: pd.DataFrame, choices: Sequence[str]) -> pd.DataFrame:
    """A row for each of the `nodes`, with a column of vote counts for each choice."""
    row, answer = node_rows(votes, nodes), positions(votes["answer"], choices)
    cell, shape = (row * len(choices) + answer)[answer >= 0], (len(nodes), len(choices))
    counts = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    return pd.DataFrame(counts, nodes.index, list(choices))
