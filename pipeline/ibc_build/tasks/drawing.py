"""Choosing which candidates become tasks."""

import numpy as np
import pandas as pd


def draw(
    candidates: pd.DataFrame,
    tasks: pd.DataFrame,
    count: int,
    sides: tuple[str, str],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """The candidates that bring `tasks` to `count`, half per side, or as near as balance allows."""
    spare = candidates[~candidates["id"].isin(tasks["id"])]
    pools = [spare[spare["side"] == side] for side in sides]
    have = [int((tasks["side"] == side).sum()) for side in sides]
    most = min(len(pool) + taken for pool, taken in zip(pools, have, strict=True))
    shares = [min(share, most) for share in (count - count // 2, count // 2)]
    drawn = [
        pool.sample(max(share - taken, 0), random_state=rng)
        for pool, share, taken in zip(pools, shares, have, strict=True)
    ]
    return pd.concat(drawn).sort_values("id")
