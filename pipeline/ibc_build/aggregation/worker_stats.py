"""How each worker compares with the others."""

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import NODE
from ibc_build.aggregation.majority_vote import tally
from ibc_build.study.scheme import Scheme


def worker_stats(answers: pd.DataFrame, votes: pd.DataFrame, scheme: Scheme) -> pd.DataFrame:
    """How each `worker` compares with the other, trusted workers on the same nodes.

    `accuracy` is the share of their answers that match, where two or more others all agree.
    `lean` is how much more often they choose the first side over the second than the others do:
    at 0.1, it is as if one in ten of their answers had gone from neutral to the first side. On a
    scale it is how much lower their values are. Three or more unordered positions have no lean.
    """
    slant = {name: scheme.midpoint - value for name, value in scheme.values.items()}
    if not slant and len(scheme.positions) == 2:
        slant = dict(zip(scheme.positions, (1, -1), strict=True))
    answers = answers[[*NODE, "worker", "answer"]][answers["answer"] != ""]
    counts = tally(votes, NODE, scheme.answers)
    others = counts.reindex(pd.MultiIndex.from_frame(answers[NODE]), fill_value=0).to_numpy()
    own = counts.columns.get_indexer(pd.Index(answers["answer"]))[:, None] == range(counts.shape[1])
    others = others - own * answers.index.isin(votes.index)[:, None]
    total = pd.Series(others.sum(axis=1), answers.index)
    agreed = (others.max(axis=1) == total) & (total > 1)
    slants = np.array([slant.get(answer, 0 if slant else np.nan) for answer in counts.columns])
    figures = answers[["worker"]].assign(
        accuracy=((others * own).sum(axis=1) / total).where(agreed),
        lean=own @ slants - others @ slants / total,
    )
    return figures.groupby("worker").mean().round(3).reset_index()
