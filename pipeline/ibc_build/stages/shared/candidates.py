"""Drawing a study's candidates, for `export-tasks` and for `gold`."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.study.choices import Draw
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks import drawing
from ibc_build.util.errors import InputError


class Sample(NamedTuple):
    rows: pd.DataFrame
    """The candidates, with `sided` if a model scored them, and `inclusion` in a random draw."""
    draw: Draw
    pool: int
    """How many candidates they were chosen from."""


def spare_candidates(study: Study, taken: Collection[str]) -> pd.DataFrame:
    """The `id`, `side` and `author` of those that triage kept, without the ids that are `taken`."""
    candidates = read_output(study.candidates, ["id", "side", "author"])
    if study.is_triaged:
        verdicts = read_output(study.require(study.triage, "triage --no-browser"))
        kept = candidates[candidates["id"].isin(verdicts.loc[verdicts["kept"], "id"])]
        if empty := sorted(set(candidates["side"]) - set(kept["side"])):
            problem = f"triage kept no {empty[0]} sentence. Label more, or delete the triage files."
            raise InputError(problem, study.triage)
        candidates = kept
    return candidates[~candidates["id"].isin(taken)]


def draw_candidates(
    study: Study,
    spare: pd.DataFrame,
    wanted: drawing.Quotas,
    draw: Draw,
    rng: np.random.Generator,
    scheduler: str | None = None,
    smallest_pool: int = 0,
) -> Sample:
    """Draw the `wanted` number on each side. With no model to rank by, the draw is random."""
    rows = drawing.at_random(spare, wanted, rng)[["id", "inclusion"]]
    return Sample(
        read_output(study.candidates, ids=rows["id"]).merge(rows), Draw.RANDOM, len(spare)
    )
