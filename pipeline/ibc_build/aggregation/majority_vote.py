"""The paper's vote (Iyyer et al. 2014, section 3.2.1)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Flags, Floats, Integers

AGREED, TIE, SPLIT, CORRECTED = "agreed", "tie", "split", "corrected"


def majority(counts: pd.DataFrame, min_votes: int) -> pd.DataFrame:
    """For each row of vote counts, the answer that has `min_votes` and more than any other.

    left  right  neutral      label  outcome
    2     1      0            left   agreed
    1     1      1                   split
    2     2      0                   tie
    """
    table = np.asfortranarray(counts)
    top = table.max(axis=1)
    outcome = np.select([top < min_votes, (table == top[:, None]).sum(axis=1) > 1], [0, 1], 2)
    label = np.where(outcome == 2, table.argmax(axis=1), -1)
    columns = {
        "label": pd.array([*counts.columns, ""], "str")[label],
        "outcome": pd.array([SPLIT, TIE, AGREED], "str")[outcome],
    }
    return pd.DataFrame(columns | {"votes": top, "judgments": table.sum(axis=1)}, counts.index)


def plurality(task: Integers, label: Integers) -> tuple[Integers, Floats, Flags]:
    """For each task, its commonest label, that label's share, and whether another has as many.

    A tie goes to the label that is commoner over all tasks, and then to the lower number.

    >>> plurality(np.array([0, 0, 1]), np.array([0, 1, 1]))
    (array([1, 1]), array([0.5, 1. ]), array([ True, False]))
    """
    overall = np.bincount(label)
    pairs, votes = np.unique(task * len(overall) + label, return_counts=True)
    tasks, labels = np.divmod(pairs, len(overall))
    order = np.lexsort((-overall[labels], -votes, tasks))
    best = order[np.flatnonzero(np.diff(tasks, prepend=-1))]
    leaders = np.bincount(tasks, votes == votes[best][tasks])
    return labels[best], votes[best] / np.bincount(task), leaders > 1


def tally(answers: pd.DataFrame, node: Sequence[str], choices: Sequence[str]) -> pd.DataFrame:
    """A row for each node, with a column of vote counts for each choice."""
    counts = answers.groupby([*node, "answer"]).size().unstack(fill_value=0)
    return counts.reindex(columns=list(choices), fill_value=0).rename_axis(columns=None)
