"""How likely each task is to take a side, by the best evidence that a study has."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
from scipy.special import expit, logit

from ibc_build.io.spreadsheets import YES
from ibc_build.io.tables import read_table, text_column
from ibc_build.selection import ranker
from ibc_build.selection.active_learning.features import Featurizer
from ibc_build.study.folder import Study

ASSUMED_SHARE = 0.25
"""In four real corpora, 19% to 28% of unranked candidates took a side (model-labelled)."""
ENOUGH_SENTENCES = 30
"""This many judged sentences count for more than the ranker."""
MOST_RANKED = 1000
"""Of tasks that came with no probability. The rest get the mean of these."""

type Basis = Literal["judgments", "ranker", "assumption"]


@dataclass(frozen=True)
class SidedShare:
    share: float
    """The share of tasks that is expected to take a side."""
    basis: Basis
    judged: int
    """How many sentences real workers had judged by the last `aggregate`."""


def with_sided(study: Study, tasks: pd.DataFrame) -> tuple[pd.DataFrame, SidedShare]:
    """The tasks with a probability `sided` for each, and what that rests on."""
    ordinary = tasks[~tasks["gold"]].set_index("id")
    sided = ordinary["sided"].astype(float)
    if (
        sided.isna().any()
        and Featurizer(study.settings.language, codebook=study.settings.scheme).has_ranker
    ):
        texts = ordinary.loc[sided.isna(), "text"].sort_index()[:MOST_RANKED]  # Ids are hashes.
        ranked = pd.Series(ranker.rank(texts.tolist()).probability, texts.index)
        sided = sided.fillna(ranked).fillna(ranked.mean())
    basis: Basis = "assumption" if sided.isna().any() else "ranker"
    sided, judged = sided.fillna(ASSUMED_SHARE), _judged(study)
    judged = judged[judged.index.isin(sided.index)]
    if len(judged) >= ENOUGH_SENTENCES:
        sided, basis = _calibrated(sided, judged), "judgments"
    share = SidedShare(round(float(sided.mean()), 3), basis, len(judged))
    return tasks.assign(sided=tasks["id"].map(sided).fillna(ASSUMED_SHARE)), share


def _judged(study: Study) -> pd.Series[bool]:
    """Whether each sentence that real workers have judged took a side. A tie did not."""
    if not study.votes.exists():
        return pd.Series(dtype=bool)
    votes = read_table(study.votes, ["task", "root", "label", "judgments"], "Run aggregate again.")
    root, simulated = (text_column(votes, n).str.lower().isin(YES) for n in ("root", "simulated"))
    settings, counts = study.settings, pd.to_numeric(votes["judgments"], errors="coerce")
    roots = votes[root & ~simulated & (counts >= settings.vote.fewest_judgments)]
    return roots.set_index("task")["label"].isin(settings.scheme.positions)


def _calibrated(sided: pd.Series[float], judged: pd.Series[bool]) -> pd.Series[float]:
    """Shift all log-odds until they give the judged tasks the share that workers found.

    A pilot can so speak for a later batch that was drawn in another way.
    """
    from scipy.optimize import brentq

    odds = logit(sided.clip(0.001, 0.999))
    found = min(max(float(judged.mean()), 0.001), 0.999)
    shift = brentq(lambda by: expit(odds[judged.index] + by).mean() - found, -20, 20)
    return pd.Series(expit(odds + shift), sided.index)
