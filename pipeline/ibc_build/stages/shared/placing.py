"""The methods by which `estimate` places groups: sides, a model, and a model corrected."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from ibc_build.evaluation.positions.corrected import FEWEST_ANSWERED, corrected
from ibc_build.evaluation.positions.from_sides import from_sides, terms
from ibc_build.evaluation.positions.pooling import from_scores
from ibc_build.evaluation.protocol import Labels
from ibc_build.evaluation.scale import Scale
from ibc_build.io.files import AnyPath
from ibc_build.platforms.language_models.store import read_sentence_answers
from ibc_build.stages.shared.cross_fitting import SavedModel
from ibc_build.stages.shared.random_sample import peoples_answers
from ibc_build.study.folder import Study
from ibc_build.study.provenance import read_provenance
from ibc_build.tasks.table import read_tasks
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError

_SENTENCES_AT_ONCE = 20_000


class Method(StrEnum):
    MODEL = "model"
    SIDES = "sides"
    CORRECTED = "corrected"


@dataclass
class Placed:
    """What one method found."""

    table: pd.DataFrame
    """By group: `position`, `low`, `high`, `sentences`, `method`, `rests_on`, and how many more
    sentences were left out as `gold`."""
    poles: tuple[str, str]
    notes: list[str] = field(default_factory=list)
    labels: str = Labels.CROWD
    inputs: list[Path] = field(default_factory=list)


def find_scorer(
    study: Study, model: AnyPath, parser: str | None, scheduler: str | None
) -> SavedModel | pd.DataFrame:
    """A saved model, or else the answers of the language model with this name."""
    answers = read_sentence_answers(study.model_answers, str(model))
    if answers.empty or (study.models / model).exists():
        return SavedModel(study, model, parser, scheduler)
    return answers.set_index("id")


def place_by_sides(
    study: Study, rows: pd.DataFrame, ends: tuple[str, str], scheduler: str | None, seed: int
) -> Placed:
    """From the authors' sides, with `ends` as -1 and 1."""
    batches = in_chunks(rows["text"].tolist(), _SENTENCES_AT_ONCE)
    used = vstack(list(map_batches(terms, batches, scheduler)), format="csr")
    sign = (rows["side"] == ends[1]).astype(int) - (rows["side"] == ends[0])
    table, works = from_sides(rows.assign(sign=sign), used, np.random.default_rng(seed))
    governments = rows[rows["government"] != ""].groupby("side")["government"].nunique()
    years = rows["date"].str.extract(r"(\d{4})")[0].nunique()
    notes = []
    if not works:
        notes.append(
            "DO NOT RELY ON THESE POSITIONS: they tell the authors' sides no better than chance. "
            "There may be too few authors, or they may differ more by period or topic than by side."
        )
    if (governments > 1).any() or (governments.empty and years > 1):
        notes.append(
            f"The corpus {'may span' if governments.empty else 'spans'} a change of government, so "
            "its words may tell government from opposition more than one side from the other. Test "
            f"that with `{study.command('audit CORPUS')}`."
        )
    return Placed(_described(table, rows, Method.SIDES, ""), ends, notes, Labels.SIDE)


def place_by_labels(
    study: Study,
    rows: pd.DataFrame,
    scorer: SavedModel | pd.DataFrame | None,
    sample: pd.DataFrame | None,
    between: Sequence[str],
    treebank: Path | None,
    seed: int,
) -> Placed:
    """From a model, and then corrected wherever the `sample` has enough answers."""
    if scorer is None and sample is None:
        raise InputError(
            "give --model NAME or --labels side. People's answers alone can place the candidates "
            "only after `select --filter none`, `export-tasks --draw random` and `aggregate`."
        )
    scheme, notes, kind = study.settings.scheme, list[str](), Labels.CROWD.value
    if isinstance(scorer, SavedModel):
        codebook, labels, basis = scorer.codebook, scorer.model.labels, scorer.rests_on
        kind = scorer.made.summary.get("labels", kind)
        scale = Scale.of(codebook, between)
        shares, notes = scorer.cross_fitted(rows, seed, treebank, everything=sample is not None)
    else:
        scale, labels, basis = Scale.of(scheme, between), list(scheme.answers), "model"
        shares = _answered(rows, scorer, labels)
    score, weight = scale.score(np.nan_to_num(shares), labels)
    rows = rows.assign(score=score, weight=weight)
    scored = rows.iloc[np.flatnonzero(~np.isnan(shares).any(axis=1))]
    table = _described(from_scores(scored, scale.limits), scored, Method.MODEL, basis)
    placed = Placed(table, scale.poles, notes, kind)
    if sample is not None:
        _correct(study, placed, rows, sample, Scale.of(scheme, between))
    return placed


def _answered(rows: pd.DataFrame, answers: pd.DataFrame | None, labels: list[str]) -> Floats:
    """[sentence, answer]: a language model's probabilities, or NaN where it gave no answer."""
    if answers is None:
        return np.full((len(rows), len(labels)), np.nan)
    given = [p or {a: 1} for a, p in zip(answers["answer"], answers["probabilities"], strict=True)]
    table = pd.DataFrame(given, answers.index, labels, float).fillna(0)
    return table.reindex(list(map(sentence_id, rows["text"].tolist()))).to_numpy()


def _correct(
    study: Study, placed: Placed, rows: pd.DataFrame, sample: pd.DataFrame, scale: Scale
) -> None:
    """Replace the model's rows by corrected ones, for the groups that have enough answers."""
    gold = read_tasks(study.tasks).query("gold")["text"].map(sentence_id)
    is_gold = rows["id"].isin(gold) & ~rows["id"].isin(sample.index)  # The draw could not take it.
    gold, rows = is_gold.groupby(rows["group"]).sum(), rows[~is_gold].set_index("id")
    sample = sample[sample.index.isin(rows.index)].join(peoples_answers(study, scale))
    basis = "simulated" if read_provenance(study.judgments).simulated else "human"
    table = _described(corrected(rows, sample, scale.limits), rows, Method.CORRECTED, basis)
    if rest := rows["group"].nunique() - len(table):
        placed.notes.append(
            f"{rest:,} groups have under {FEWEST_ANSWERED} answered sentences in the random draw, "
            "so they have no corrected position. One from a model alone is on another scale."
        )
    if table.empty:
        return
    if unanswered := int(sample["answer"].isna().sum()):
        placed.notes.append(
            f"No trusted person has answered {unanswered:,} of the {len(sample):,} sampled tasks. "
            "The intervals allow for any answer to those, and will narrow once they are judged."
        )
    table = table.assign(gold=gold)
    placed.table = pd.concat([table, placed.table.drop(table.index, errors="ignore")])
    placed.poles, placed.labels = scale.poles, Labels.CROWD
    placed.inputs = [study.judgments, study.gold]


def _described(table: pd.DataFrame, rows: pd.DataFrame, method: Method, basis: str) -> pd.DataFrame:
    sentences = rows["group"].value_counts().reindex(table.index)
    return table.assign(sentences=sentences, method=method.value, rests_on=basis, gold=0)
