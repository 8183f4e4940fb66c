"""How each worker compares with the others."""

import numpy as np
import pandas as pd

from ibc_build.aggregation.categories import positions
from ibc_build.aggregation.labelling import Labelling
from ibc_build.aggregation.nodes import node_rows
from ibc_build.study.scheme import Scheme


def worker_stats(answers: pd.DataFrame, labelled: Labelling, scheme: Scheme) -> pd.DataFrame:
    """How each `worker` compares with the other, trusted workers on the same nodes.

    `accuracy` is the share of their answers that match, where two or more others all agree.
    `lean` is how much more often they choose the first side over the second than the others do:
    at 0.1, it is as if one in ten of their answers had gone from neutral to the first side. On a
    scale it is how much lower their values are. Three or more unordered positions have no lean.
    """
    slant = {name: scheme.midpoint - value for name, value in scheme.values.items()}
    if not slant and len(scheme.positions) == 2:
        slant = dict(zip(scheme.positions, (1, -1), strict=True))
    node, own = node_rows(answers, labelled.nodes), positions(answers["answer"], scheme.answers)
    is_compared = (node >= 0) & (own >= 0)
    node, own, counts = node[is_compared], own[is_compared], labelled.counts.to_numpy()
    is_vote = answers.index.isin(labelled.votes.index)[is_compared]
    others, alike = counts.sum(axis=1)[node] - is_vote, counts[node, own] - is_vote
    chosen = (counts > 0).sum(axis=1)[node] - (is_vote & (alike == 0))
    slants = np.array([slant.get(answer, 0 if slant else np.nan) for answer in scheme.answers])
    with np.errstate(invalid="ignore", divide="ignore"):
        figures = answers[["worker"]][is_compared].assign(
            accuracy=np.where((chosen == 1) & (others > 1), alike > 0, np.nan),
            lean=slants[own] - ((counts @ slants)[node] - is_vote * slants[own]) / others,
        )
    return figures.groupby("worker").mean().round(3).reset_index().astype({"worker": "str"})
