"""The paper's vote (Iyyer et al. 2014, section 3.2.1)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

AGREED, TIE, SPLIT = "agreed", "tie", "split"


def majority(counts: pd.DataFrame, min_votes: int) -> pd.DataFrame:
    """For each row of vote counts, the answer that has `min_votes` and more than any other.

    left  right  neutral      label  outcome
    2     1      0            left   agreed
    1     1      1                   split
    2     2      0                   tie
    """
    top = counts.max(axis=1)
    leaders = counts.eq(top, axis=0).sum(axis=1)
    outcome = np.select([top < min_votes, leaders > 1], [SPLIT, TIE], AGREED)
    label = counts.idxmax(axis=1).where(outcome == AGREED, "")
    return pd.DataFrame(
        {"label": label, "outcome": outcome, "votes": top, "judgments": counts.sum(axis=1)}
    )


def tally(answers: pd.DataFrame, node: Sequence[str], choices: Sequence[str]) -> pd.DataFrame:
    """A row for each node, with a column of vote counts for each choice."""
    counts = answers.groupby([*node, "answer"]).size().unstack(fill_value=0)
    return counts.reindex(columns=list(choices), fill_value=0).rename_axis(columns=None)
