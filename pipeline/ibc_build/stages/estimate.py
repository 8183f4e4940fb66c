"""`estimate`: where each author, party or year stands, with a 95% interval."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.corpus.readers import KEPT, Columns, Corpus, files_of
from ibc_build.corpus.sides import Sides, settings_for
from ibc_build.evaluation.positions.outside import Comparison, OutsideScores
from ibc_build.evaluation.protocol import Labels
from ibc_build.evaluation.scale import two_ends
from ibc_build.evaluation.tables import is_blind_pick
from ibc_build.io.files import AnyPath, digest, write_text
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.rows import column_name
from ibc_build.io.tables import write_csv
from ibc_build.reporting import charts
from ibc_build.reporting.sources import SIDES
from ibc_build.stages.shared.cross_fitting import SavedModel
from ibc_build.stages.shared.grouped_sentences import from_candidates, from_corpus
from ibc_build.stages.shared.placing import find_scorer, place_by_labels, place_by_sides
from ibc_build.stages.shared.random_sample import random_sample
from ibc_build.study.folder import Study
from ibc_build.util import progress
from ibc_build.util.errors import InputError, check_choice

COLUMNS = ["position", "low", "high", "sentences", "method", "rests_on"]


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
    scorer = find_scorer(study, model, parser, scheduler) if model else None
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
        placed = place_by_sides(study, rows, ends, scheduler, seed)
    else:
        sample = random_sample(study) if correct and study.judgments.exists() else None
        if corpus is not None and sample is not None:
            notes.append("To correct the model by this study's random draw, leave out CORPUS.")
            sample = None
        given = Path(treebank) if treebank else None
        placed = place_by_labels(study, rows, scorer, sample, between, given, seed)
    table = placed.table[placed.table["sentences"] >= min_sentences].sort_values("position")
    if table.empty:
        raise InputError(" ".join(["no group has enough text to be placed.", *placed.notes]))
    names = rows.groupby("group")[[KEPT + name for name in by]].first().loc[table.index]
    side = rows.groupby("group")["side"]
    table = table.assign(side=side.first().where(side.nunique() == 1, "")).round(4)
    # The methods' scales differ, so only rows of the best one are compared.
    alike = table["method"] == table["method"].min()
    left_out["used_as_gold"] = int(table["gold"].sum())
    left_out["in_small_groups"] = int(placed.table["sentences"].sum() - table["sentences"].sum())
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
