"""`estimate`: where each author, party or year stands, with a 95% interval."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import vstack

from ibc_build.corpus.readers import KEPT, Columns, Corpus, files_of
from ibc_build.corpus.sides import Sides, settings_for
from ibc_build.evaluation.positions.corrected import FEWEST_ANSWERED, corrected
from ibc_build.evaluation.positions.from_sides import from_sides, terms
from ibc_build.evaluation.positions.outside import Comparison, OutsideScores
from ibc_build.evaluation.positions.pooling import from_scores
from ibc_build.evaluation.protocol import Labels
from ibc_build.evaluation.scale import Scale, two_ends
from ibc_build.evaluation.tables import is_blind_pick
from ibc_build.io.files import AnyPath, digest, write_text
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.rows import column_name
from ibc_build.io.tables import write_csv
from ibc_build.platforms.language_models.store import read_sentence_answers
from ibc_build.reporting import charts
from ibc_build.reporting.sources import SIDES
from ibc_build.stages.shared.cross_fitting import SavedModel
from ibc_build.stages.shared.grouped_sentences import from_candidates, from_corpus
from ibc_build.stages.shared.random_sample import peoples_answers, random_sample
from ibc_build.study.folder import Study
from ibc_build.study.provenance import read_provenance
from ibc_build.tasks.table import read_tasks
from ibc_build.treebank.tokens import sentence_id
from ibc_build.util import progress
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks
from ibc_build.util.cluster import map_batches
from ibc_build.util.errors import InputError, check_choice

COLUMNS = ["position", "low", "high", "sentences", "method", "rests_on"]
_SENTENCES_AT_ONCE = 20_000


class Method(StrEnum):
    MODEL = "model"
    SIDES = "sides"
    CORRECTED = "corrected"


@dataclass(frozen=True)
class Position:
    group: list[str]
    """Its value in each of the columns that it was grouped by."""
    position: float
    low: float
    high: float
    sentences: int
    method: str
    rests_on: str
    """Who gave the labels behind it: human, model, mixed or simulated, if that is known."""
    side: str
    """The side of all its authors, if they have one."""


@dataclass(frozen=True)
class Estimate:
    by: list[str]
    source: str
    model: str | None
    labels: str
    rests_on: str
    simulated: bool
    poles: tuple[str, str]
    """The names of the low end and the high end."""
    sentences: int
    left_out: dict[str, int]
    notes: list[str]
    positions: list[Position]
    """From the lowest to the highest."""
    against: Comparison | None

    def table(self) -> pd.DataFrame:
        rows = [[*each.group, *(vars(each)[name] for name in COLUMNS)] for each in self.positions]
        return pd.DataFrame(rows, columns=[*self.by, *COLUMNS])


@dataclass
class _Placed:
    """What one method found."""

    table: pd.DataFrame
    """By group: all of `COLUMNS`."""
    poles: tuple[str, str]
    notes: list[str] = field(default_factory=list)
    labels: str = Labels.CROWD
    inputs: list[Path] = field(default_factory=list)


@progress.contained()
def estimate(
    study: Study,
    corpus: Corpus | None = None,
    *,
    by: str | Sequence[str],
    model: AnyPath | None = None,
    labels: str = Labels.CROWD,
    between: Sequence[str] = (),
    correct: bool = True,
    min_sentences: int = 1,
    against: AnyPath | None = None,
    against_column: str | None = None,
    output: AnyPath | None = None,
    plot: AnyPath | None = None,
    treebank: AnyPath | None = None,
    text_column: str = "text",
    side_column: str | None = None,
    author_column: str | None = None,
    government_column: str | None = None,
    document_column: str | None = None,
    date_column: str | None = None,
    sides: Mapping[str, str] | None = None,
    parser: str | None = None,
    encoding: str = "utf-8",
    scheduler: str | None = None,
    seed: int = 0,
) -> Estimate:
    """Place each group of the `corpus`, or of the study's candidates, and write positions.json.

    Positions come from a `model`, which is a saved one or one that `annotate` has asked, or with
    `labels="side"` from the authors' sides. Those of the candidates are corrected by people's
    answers, if the study has any on a random draw. A study's only saved model is the default.
    """
    by = list(dict.fromkeys(map(column_name, [by] if isinstance(by, str) else by)))
    _check(by, model, labels, output, plot)
    outside = OutsideScores.read(Path(against), by, against_column) if against else None
    settings = study.settings if study.toml.exists() else settings_for(sides or {})
    by_sides = labels == Labels.SIDE
    ends = two_ends(settings.scheme.sides, between) if by_sides else None
    saved = [record.parent.name for record in study.models.glob("*/model.json")]
    model = model or (saved[0] if len(saved) == 1 and not by_sides else None)
    scorer = _scorer(study, model, parser, scheduler) if model else None
    side_column = side_column or ("side" if by_sides or sides else "")
    columns = Columns(text_column, side_column, author_column, government_column)
    columns = columns._replace(document=document_column, date=date_column)
    if corpus is None:
        if sides or columns._replace(side=side_column or "side") != Columns():
            raise InputError("--side and the column options are for a CORPUS. Give one.")
        rows = from_candidates(study.require(study.candidates, "select CORPUS"), by)
    else:
        language = scorer.language if isinstance(scorer, SavedModel) else settings.language
        named = Sides(sides or {}, settings.scheme.sides)
        rows = from_corpus(corpus, columns, by, named, language, encoding, scheduler)
        if by_sides or sides:
            named.check()
    total, notes = len(rows), _caveats(rows, by)
    rows, left_out = _grouped(rows, by)
    if ends:
        placed = _by_sides(study, rows, ends, scheduler, seed)
    else:
        sample = random_sample(study) if correct and study.judgments.exists() else None
        if corpus is not None and sample is not None:
            notes.append("To correct the model by this study's random draw, leave out CORPUS.")
            sample = None
        given = Path(treebank) if treebank else None
        placed = _by_labels(study, rows, scorer, sample, between, given, seed)
    table = placed.table[placed.table["sentences"] >= min_sentences].sort_values("position")
    if table.empty:
        raise InputError(" ".join(["no group has enough text to be placed.", *placed.notes]))
    names = rows.groupby("group")[[KEPT + name for name in by]].first().loc[table.index]
    side = rows.groupby("group")["side"]
    table = table.assign(side=side.first().where(side.nunique() == 1, "")).round(4)
    # The methods' scales differ, so only rows of the best one are compared.
    alike = table["method"] == table["method"].min()
    left_out["not_placed"] = total - sum(left_out.values()) - int(table["sentences"].sum())
    files = [] if corpus is None else files_of(corpus)
    result = Estimate(
        by=by,
        source=study.candidates.name
        if corpus is None
        else ", ".join(file.name for file in files) or "a table",
        model=Path(model).name if model else None,
        labels=str(placed.labels),
        rests_on=table.loc[alike, "rests_on"].iloc[0],
        simulated=bool((table["rests_on"] == "simulated").any()),
        poles=placed.poles,
        sentences=int(table["sentences"].sum()),
        left_out=left_out,
        notes=notes + placed.notes,
        positions=[
            Position(group, *row)
            for group, row in zip(
                names.to_numpy().tolist(),
                table[[*COLUMNS, "side"]].to_numpy().tolist(),
                strict=True,
            )
        ],
        against=outside.compare(names[alike], table[alike]) if outside else None,
    )
    study.create(settings)
    made = study.provenance(
        inputs=placed.inputs + ([study.candidates] if corpus is None else []),
        sources=[(file.name, digest(file)) for file in files],
        seed=seed,
        simulated=result.simulated,
        stage="estimate",
        summary=asdict(result),
    )
    if output:
        write_csv(Path(output), result.table())
    basis = SIDES if result.labels == Labels.SIDE else result.rests_on
    chart = charts.svg(partial(charts.positions, made.summary), result.simulated, basis)
    with study.locked():
        write_text(study.positions, made.model_dump_json(indent=1) + "\n")
        write_text(Path(plot or study.figures / "positions.svg"), chart)
    return result


def _check(
    by: Sequence[str],
    model: AnyPath | None,
    labels: str,
    output: AnyPath | None,
    plot: AnyPath | None,
) -> None:
    """Refuse options that cannot work, before anything slow."""
    check_choice("labels", labels, Labels)
    if not by or {*by} & {*COLUMNS, "text", ""}:
        raise InputError(f"give --by a column to group by, other than text, {', '.join(COLUMNS)}.")
    if model and labels == Labels.SIDE:
        raise InputError("--model and --labels side are two methods. Give only one.")
    if output:
        check_overwrite(
            Path(output), ".csv", _own_opening(Path(output), ",".join(COLUMNS)), "positions"
        )
    if plot:
        check_overwrite(Path(plot), ".svg", _own_opening(Path(plot), "Matplotlib"), "plots")


def _own_opening(file: Path, mark: str) -> list[str]:
    """The start of the file up to a `mark` that shows it to be an earlier output, if it has one."""
    if not file.is_file():
        return []
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        before, found, _ = text.read(2000).partition(mark)
    return [before + found] if found else []


def _scorer(
    study: Study, model: AnyPath, parser: str | None, scheduler: str | None
) -> SavedModel | pd.DataFrame:
    """A saved model, or else the answers of the language model with this name."""
    answers = read_sentence_answers(study.model_answers, str(model))
    if answers.empty or (study.models / model).exists():
        return SavedModel(study, model, parser, scheduler)
    return answers.set_index("id")


def _caveats(rows: pd.DataFrame, by: Sequence[str]) -> list[str]:
    notes = []
    if "reasons" in rows:
        notes.append(
            "These are positions of the sentences that select picked for their partisan words. To "
            "place all of the text, give the corpus, or select with --filter none."
        )
    if not any(rows["author"]):
        notes.append(
            f"The text names no authors, so each {by[0]} was taken for one. If that is wrong, name "
            "the authors with --author-column."
        )
    return notes


def _grouped(rows: pd.DataFrame, by: Sequence[str]) -> tuple[pd.DataFrame, dict[str, int]]:
    """The sentences to place, each with the number of its `group`, and counts of the others."""
    keys = pd.DataFrame({name: rows[KEPT + name].str.casefold() for name in by})
    author = rows["author"].str.casefold() if any(rows["author"]) else keys[by[0]]
    named, blind = (keys != "").all(axis=1), np.array(is_blind_pick(rows), bool)
    if not (named & blind).any():
        raise InputError(f"no sentence has a value for {' and '.join(by)}. Choose another --by.")
    rows = rows.assign(group=keys.groupby(list(by)).ngroup(), author=author)
    left_out = {"in_no_group": int((~named).sum()), "picked_by_bigram": int((named & ~blind).sum())}
    return rows[named & blind], left_out


def _by_sides(
    study: Study, rows: pd.DataFrame, ends: tuple[str, str], scheduler: str | None, seed: int
) -> _Placed:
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
    return _Placed(_described(table, rows, Method.SIDES, ""), ends, notes, Labels.SIDE)


def _by_labels(
    study: Study,
    rows: pd.DataFrame,
    scorer: SavedModel | pd.DataFrame | None,
    sample: pd.DataFrame | None,
    between: Sequence[str],
    treebank: Path | None,
    seed: int,
) -> _Placed:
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
    placed = _Placed(table, scale.poles, notes, kind)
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
    study: Study, placed: _Placed, rows: pd.DataFrame, sample: pd.DataFrame, scale: Scale
) -> None:
    """Replace the model's rows by corrected ones, for the groups that have enough answers."""
    gold = read_tasks(study.tasks).query("gold")["text"].map(sentence_id)
    rows = rows[~rows["id"].isin(gold) | rows["id"].isin(sample.index)].set_index("id")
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
    placed.table = pd.concat([table, placed.table.drop(table.index, errors="ignore")])
    placed.poles, placed.labels = scale.poles, Labels.CROWD
    placed.inputs = [study.judgments, study.gold]


def _described(table: pd.DataFrame, rows: pd.DataFrame, method: Method, basis: str) -> pd.DataFrame:
    sentences = rows["group"].value_counts().reindex(table.index)
    return table.assign(sentences=sentences, method=method.value, rests_on=basis)
