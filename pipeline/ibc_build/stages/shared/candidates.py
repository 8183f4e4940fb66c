"""Drawing a study's candidates, for `export-tasks` and for `gold`."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ibc_build.io.parquet import parquet_batches
from ibc_build.parsing.parser import Parser
from ibc_build.selection.active_learning.labels import study_labels
from ibc_build.selection.active_learning.scoring import score
from ibc_build.selection.ranker import Ranking
from ibc_build.stages.shared.screening import read_screening
from ibc_build.study.choices import Draw
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.tasks import drawing
from ibc_build.tasks.rows import task_rows
from ibc_build.treebank.columns import CONTEXT
from ibc_build.util.arrays import Integers
from ibc_build.util.errors import InputError


class Sample(NamedTuple):
    rows: pd.DataFrame
    """The candidates, with `sided` if a model scored them, and `inclusion` in a random draw."""
    draw: Draw
    pool: int
    """How many candidates they were chosen from."""
    screened_by: str | None = None
    """The language model whose labels ranked them, if any."""


def spare_candidates(study: Study, taken: Collection[str]) -> pd.DataFrame:
    """The `id`, `side` and `author` of those that triage kept, without the ids that are `taken`."""
    candidates = read_output(study.candidates, ["id", "side", "author"])
    if study.is_triaged:
        verdicts = read_output(study.require(study.triage, "triage --no-browser"))
        kept = candidates[candidates["id"].isin(verdicts.loc[verdicts["kept"], "id"])]
        if empty := sorted(set(candidates["side"]) - set(kept["side"])):
            sentence = f"{empty[0]} sentence".strip()
            problem = f"triage kept no {sentence}. Label more, or delete the triage files."
            raise InputError(problem, study.triage)
        candidates = kept
    return candidates[~candidates["id"].isin(taken)]


def draw_candidates(
    study: Study,
    spare: pd.DataFrame,
    wanted: drawing.Quotas,
    draw: Draw,
    rng: np.random.Generator,
    parser: Parser,
    partisan: Collection[str],
    smallest_pool: int = 0,
) -> Sample:
    """Draw the `wanted` number on each side. With no model to rank by, the draw is random."""
    settings, screening = study.settings, read_screening(study)
    if settings.tasks.context:
        _check_context(study)

    def scored_sample(
        among: pd.DataFrame, sizes: drawing.Quotas
    ) -> tuple[pd.DataFrame, Ranking | None]:
        sample = drawing.at_random(among, sizes, rng)[["id", "inclusion"]]
        rows = read_output(study.candidates, ids=sample["id"]).merge(sample)
        texts, language = rows["text"].tolist(), settings.select.language
        labels = study_labels(study.treebank, study.triage_labels, settings.scheme)
        ranking = score(
            texts,
            language,
            labels,
            study.rankings,
            parser.scheduler,
            settings.scheme,
            screening.sided,
        )
        return (rows.assign(sided=ranking.probability) if ranking else rows), ranking

    def count_steps(rows: pd.DataFrame) -> Integers:
        return np.array([len(task["path"]) for task in task_rows(rows, parser, partisan)], int)

    if draw == Draw.RANKED:
        times = max(settings.tasks.pool, smallest_pool / sum(wanted.values()))
        sizes = {side: round(times * n) for side, n in wanted.items()}
        pool, ranking = scored_sample(_screened_first(spare, screening.sided, sizes), sizes)
        if ranking:
            best = drawing.best_buys(pool, ranking.vectors, wanted, count_steps, rng)
            model = screening.model if pool["id"].isin(screening.sided).any() else None
            return Sample(best.drop(columns="inclusion"), Draw.RANKED, len(pool), model)
    return Sample(scored_sample(spare, wanted)[0], Draw.RANDOM, len(spare))


def _screened_first(
    spare: pd.DataFrame, screened: Collection[str], sizes: drawing.Quotas
) -> pd.DataFrame:
    """The candidates that a model has read, and as many others as fill a pool of these sizes."""
    if not screened:
        return spare
    rows = spare.assign(unread=~spare["id"].isin(screened)).sort_values(["unread", "id"])
    fits = rows.groupby("side").cumcount() < rows["side"].map(sizes)
    return rows[fits | ~rows["unread"]].drop(columns="unread")


def _check_context(study: Study) -> None:
    batches = parquet_batches(
        study.candidates, lambda names: [n for n, name in enumerate(names) if name in CONTEXT]
    )
    if not any(any(column.to_pylist()) for batch in batches for column in batch.columns):
        raise InputError(
            "tasks.context is on, but no candidate has a neighbour. Run select again. If the "
            "corpus has a sentence in each row, name its documents with --document-column.",
            study.candidates,
        )
