"""`report`: one HTML page on a study so far, or on a treebank from elsewhere."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from ibc_build.evaluation.protocol import Labels
from ibc_build.io.files import AnyPath, digest, write_text
from ibc_build.io.overwriting import check_overwrite
from ibc_build.io.rendering import render
from ibc_build.models.registry import MODELS
from ibc_build.reporting import charts, dataset_tables, drawings, model_tables, sources
from ibc_build.reporting.palette import colours
from ibc_build.reporting.treebank import Treebank
from ibc_build.stages.shared.report_sections import (
    ReportSection,
    labels_section,
    ngrams_section,
    own_sections,
)
from ibc_build.study.figures import Figures
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.provenance import read_provenance
from ibc_build.study.scheme import codebook_for
from ibc_build.study.summaries import (
    Summary,
    summarise,
)
from ibc_build.util.errors import InputError

CHARTS = ("positions", "audit", "funnel", "workers", "depth", "accuracy")


@dataclass(frozen=True)
class Report:
    file: str
    figures: list[str]
    """The charts' SVG files."""
    sections: list[str]
    """Those for which the study has something to show."""
    stale: list[str]
    simulated: bool


def report(
    study: Study,
    treebank: AnyPath | None = None,
    *,
    model: str | None = None,
    output: AnyPath | None = None,
    seed: int = 0,
) -> Report:
    """Write report.html and figures/. `model` is the one whose n-grams and mistakes are shown.

    A `treebank` from elsewhere gets a page of its own, which shows nothing of the study's data.
    """
    source, rng = Path(treebank or study.treebank), np.random.default_rng(seed)
    other = source if source.resolve() != study.treebank.resolve() else None
    if not other:
        study.require_existing()
    file = Path(output or (study.folder / f"report-{other.stem}.html" if other else study.report))
    if output:
        opening, _, _ = render("report/page.html.j2", data="").partition("<title>")
        check_overwrite(file, ".html", [opening], "reports")
    data = Treebank.read(source, study.settings.scheme) if treebank or source.exists() else None
    sections = {} if other else own_sections(study)

    evaluation = summarise(study, study.evaluation)
    if evaluation and not _is_of(study, other, study.evaluation):
        evaluation = None
    trained, evaluated = _models(study, other, evaluation, model)
    rows = _predictions(study, evaluated) if evaluated else []
    by_side = bool(evaluation and evaluation.figures["labels"] == Labels.SIDE)
    labelled = data.labels if data else []
    tested = sorted({row["label"] for row in rows})
    codebook = data.codebook if data else codebook_for(tested, study.settings.scheme)
    palette = colours(codebook, [*labelled, *tested])

    listed: list[drawings.Drawing] = []
    whole = Summary({}, False)
    if data and data.rows:
        whole = Summary({}, data.simulated, rests_on=data.rests_on)
        whole = whole if other else summarise(study, source) or whole
        sections["labels"] = labels_section(whole, data, palette)
        # An author's side is no prediction of the label that workers gave.
        listed = drawings.treebank_drawings(data, [] if by_side else rows)
    examples: list[drawings.Drawing] = []
    if evaluation:
        evaluation = replace(evaluation, rests_on=sources.SIDES) if by_side else evaluation
        plots = {"accuracy": partial(charts.accuracies, evaluation.figures)}
        shown = [model_tables.accuracies(evaluation.figures)]
        sections["accuracy"] = ReportSection(evaluation, shown, plots)
    if data and data.rows and trained:
        sections["ngrams"] = ngrams_section(study, trained, data, rng)
    if evaluation and rows:
        ids = [each.id for each in data.rows] if data else []
        drawn = {i: each for i, each in zip(ids, listed, strict=True) if drawings.is_tested(each)}
        line = sources.source_line(evaluation.rests_on, evaluation.simulated)
        examples = drawings.examples(rows, {} if evaluation.stale else drawn, line, rng)
        switches = any(row["switches"] for row in rows)
        sections["trees"] = ReportSection(evaluation, details={"switches": switches})
    if listed:
        sections["treebank"] = ReportSection(whole, details={"tested": bool(rows) and not by_side})

    images = {
        # In the audit, only a trained model can be simulated, and the chart does not show it.
        name: charts.svg(plot, it.summary.simulated and name != "audit", it.summary.rests_on)
        for it in sections.values()
        for name, plot in it.plots.items()
    }
    simulated = any(section.summary.simulated for section in sections.values())
    page = render(
        "report/report.html.j2",
        name=other.name if other else study.folder.resolve().name,
        date=_last_changed([other] if other else _outputs(study)),
        is_study=not other,
        treebank=data,
        model=evaluated,
        sections=sections,
        missing=_missing(study, other, model, sections),
        charts=images,
        sources=sources,
        dataset_tables=dataset_tables,
        model_tables=model_tables,
        simulated=simulated,
        data=drawings.payload(
            palette,
            sentences=listed,
            examples=examples,
            source=sources.source_line(whole.rests_on, whole.simulated),
            model=evaluated,
            tested=bool(rows) and not by_side,
        ),
    )
    return Report(
        file=str(file),
        figures=_write(study, file, page, images),
        sections=list(sections),
        stale=[name for name, section in sections.items() if section.summary.stale],
        simulated=simulated,
    )


def _is_of(study: Study, other: Path | None, output: Path) -> bool:
    """Whether a model or an evaluation was made from the dataset on this page. A study with no
    sentences of its own has no other dataset to mix it up with."""
    made = read_provenance(output)
    if other:
        return digest(other) in {content for _, content in made.sources}
    return bool(made.inputs) or not any(map(Path.exists, (study.candidates, study.treebank)))


def _models(
    study: Study, other: Path | None, evaluation: Summary | None, wanted: str | None
) -> list[str | None]:
    """The trained model and the evaluated one to show. By default each is the last in Table 1's
    order, because to take the best would flatter. The encoder needs PyTorch, so it runs only
    if asked for, and so does a model of another dataset."""
    records = {name: study.models / name / "model.json" for name in MODELS}
    trained = [name for name, record in records.items() if record.exists()]
    evaluated = list(evaluation.figures["models"]) if evaluation else []
    if wanted and wanted not in trained + evaluated:
        known = ", ".join(dict.fromkeys(trained + evaluated))
        remedy = f"Choose one of {known}" if known else f"Run `{study.command('train')}`"
        raise InputError(f"{wanted!r} has been neither trained nor evaluated. {remedy}.")
    if not wanted:
        trained = [n for n in trained if n != "encoder" and _is_of(study, other, records[n])]
    return [
        next((name for name in reversed(names) if wanted in (None, name)), None)
        for names in (trained, evaluated)
    ]


def _missing(
    study: Study, other: Path | None, model: str | None, present: Collection[str]
) -> dict[str, list[str]]:
    """The commands that would fill the empty sections, in the order in which they can be run."""
    given = f" {shlex.quote(str(other))}" if other else ""
    given += f" --model {model}" if model else ""
    steps = {f"evaluate{given}": ["accuracy", "trees"], f"train{given}": ["ngrams"]}
    if not other:
        saved = [name for name in MODELS if (study.models / name / "model.json").exists()]
        scorer = f" --model {model or saved[-1]}" if saved else ""
        steps = {
            "select CORPUS": ["selection"],
            **({} if study.tasks.exists() else {"export-tasks": ["tasks"]}),
            study.aggregate: ["agreement", "labels", "treebank"],
            **steps,
            f"estimate --by author{scorer}": ["positions"],
        }
        if study.settings.scheme.sides:
            steps["audit CORPUS --government-column NAME"] = ["audit"]
    empty = {step: [n for n in names if n not in present] for step, names in steps.items()}
    return {study.command(step): names for step, names in empty.items() if names}


def _outputs(study: Study) -> list[Path]:
    made = study.audit, study.candidates, study.tasks, study.treebank, study.evaluation
    return [study.toml, *made, study.positions, *study.models.glob("*/model.json")]


def _last_changed(files: Sequence[Path]) -> str:
    """The date of the newest file. With the clock's, the same study would give different pages."""
    day = datetime.fromtimestamp(max(f.stat().st_mtime for f in files if f.exists()), UTC)
    return f"{day.day} {day:%B %Y}"


def _predictions(study: Study, model: str) -> list[Figures]:
    table = read_output(study.evaluation)
    return cast(list[Figures], table[table["model"] == model].to_dict("records"))


def _write(study: Study, file: Path, page: str, images: Mapping[str, str]) -> list[str]:
    """Each page has a folder of charts to itself."""
    is_own = file.resolve() == study.report.resolve()
    folder = study.figures if is_own else file.with_name(f"{file.stem}-figures")
    with study.locked() if is_own and study.folder.exists() else nullcontext():
        for name in CHARTS:
            if name in images:
                write_text(folder / f"{name}.svg", images[name])
            else:
                (folder / f"{name}.svg").unlink(missing_ok=True)
        write_text(file, page)
    return [str(folder / f"{name}.svg") for name in images]
