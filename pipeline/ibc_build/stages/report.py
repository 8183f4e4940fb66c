"""`report`: one HTML page on all that a study has so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import nth_tries, read_judgments
from ibc_build.io.files import AnyPath, kind, write_text
from ibc_build.io.rendering import render
from ibc_build.io.tables import TABLE_KINDS, read_table, text_column
from ibc_build.models.ngrams import partisan_ngrams
from ibc_build.models.registry import MODELS, load_model
from ibc_build.reporting import audit_tables, charts, tables
from ibc_build.reporting.drawings import payload, treebank_drawings
from ibc_build.reporting.palette import ordered
from ibc_build.reporting.tables import Table
from ibc_build.study.figures import Figures
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.summaries import (
    Summary,
    is_of_the_corpus,
    summarise,
    summarise_batches,
    summarise_selection,
)
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.formats import read_treebank
from ibc_build.treebank.sentence import Sentence
from ibc_build.util.errors import InputError

CHARTS = ("audit", "funnel", "workers", "depth", "accuracy")


@dataclass(frozen=True)
class Report:
    file: str
    figures: list[str]
    """The charts' SVG files."""
    sections: list[str]
    """Those for which the study has something to show."""
    stale: list[str]
    simulated: bool


@dataclass(frozen=True)
class ReportSection:
    summary: Summary
    tables: Sequence[Table] = ()
    plots: Mapping[str, charts.Plot] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """What else its part of the template needs."""


def report(
    study: Study, treebank: AnyPath | None = None, *, model: str | None = None, seed: int = 0
) -> Report:
    """Write report.html and figures/. `model` is the one whose n-grams and mistakes are shown."""
    if treebank is None:
        study.require_existing()
    source, sides = Path(treebank or study.treebank), study.settings.scheme.sides
    sentences = read_treebank(source) if treebank or source.exists() else []
    audit, aggregation, evaluation = (
        summarise(study, output) for output in (study.audit, study.treebank, study.evaluation)
    )
    if source.resolve() != study.treebank.resolve():
        aggregation = None
    trained, evaluated = _models(study, evaluation, model)
    rows = _predictions(study, evaluated) if evaluated else []

    sections = {}
    if audit:
        sections["audit"] = _audit(audit, is_of_the_corpus(study, audit))
    if selection := _selection(study):
        sections["selection"] = selection
    if aggregation and all(map(Path.exists, (study.workers, study.tasks, study.judgments))):
        sections["workers"] = _workers(study, aggregation)
    if aggregation:
        sections["agreement"] = ReportSection(aggregation, tables.agreement(aggregation.figures))
    if evaluation:
        plots = {"accuracy": partial(charts.accuracies, evaluation.figures)}
        shown = [tables.accuracies(evaluation.figures)]
        sections["accuracy"] = ReportSection(evaluation, shown, plots)
    if evaluation and rows:
        switches = any(row["switches"] for row in rows)
        sections["trees"] = ReportSection(
            evaluation, details={"model": evaluated, "switches": switches}
        )
    if sentences:
        whole = aggregation or Summary({}, simulated=any(each.simulated for each in sentences))
        sections["labels"] = _labels(whole, sentences, sides)
        sections["treebank"] = ReportSection(whole, details={"name": source.name})
    if sentences and trained:
        sections["ngrams"] = _ngrams(study, trained, sentences)

    simulated = any(section.summary.simulated for section in sections.values())
    # In the audit, only a trained model can be simulated, and the chart does not show it.
    drawn = {
        name: charts.svg(plot, section.summary.simulated and name != "audit")
        for section in sections.values()
        for name, plot in section.plots.items()
    }
    labels = ordered({*tables.labels_of(sentences, sides), *(row["label"] for row in rows)}, sides)
    drawings = treebank_drawings(
        sentences, _texts(source, sentences), rows, np.random.default_rng(seed)
    )
    page = render(
        "report/report.html.j2",
        sections=sections,
        charts=drawn,
        simulated=simulated,
        data=payload(labels, simulated, **drawings),
    )
    return Report(
        file=str(study.report),
        figures=_write(study, page, drawn),
        sections=list(sections),
        stale=[name for name, section in sections.items() if section.summary.stale],
        simulated=simulated,
    )


def _models(study: Study, evaluation: Summary | None, wanted: str | None) -> list[str | None]:
    """The trained model and the evaluated one to show. By default each is the last in Table 1's
    order, because to take the best would flatter. The encoder needs PyTorch, so it runs only
    if asked for."""
    trained = [name for name in MODELS if (study.models / name / "model.json").exists()]
    evaluated = list(evaluation.figures["models"]) if evaluation else []
    if wanted and wanted not in trained + evaluated:
        known = ", ".join(dict.fromkeys(trained + evaluated))
        remedy = f"Choose one of {known}" if known else f"Run `{study.command('train')}`"
        raise InputError(f"{wanted!r} has been neither trained nor evaluated. {remedy}.")
    trained = [name for name in trained if name != "encoder" or name == wanted]
    return [
        next((name for name in reversed(names) if wanted in (None, name)), None)
        for names in (trained, evaluated)
    ]


def _predictions(study: Study, model: str) -> list[Figures]:
    table = read_output(study.evaluation)
    return cast(list[Figures], table[table["model"] == model].to_dict("records"))


def _audit(summary: Summary, same_corpus: bool) -> ReportSection:
    audit, whole = summary.figures, summary.figures["corpus"]
    shown, plots, folded = [], {}, {}
    if whole["transfers"]:
        shown, plots = audit_tables.headline(whole), {"audit": partial(charts.transfers, whole)}
        folded["The other experiments"] = audit_tables.further(whole)
    for name, findings in audit["sections"].items():
        if findings["transfers"]:
            both = audit_tables.headline(findings) + audit_tables.further(findings)
            folded[f"Only {name}"] = both
    if audit["model_test"]:
        shown.append(audit_tables.model_test(audit))
    return ReportSection(summary, shown, plots, {"folded": folded, "same_corpus": same_corpus})


def _selection(study: Study) -> ReportSection | None:
    """How each batch was selected and drawn, or today's candidates if there is no batch yet. The
    chart is of the latest recorded funnel."""
    batches = summarise_batches(study)
    if not (summary := Summary({}, False) if batches else summarise_selection(study)):
        return None
    selections = [batch.selection for batch in batches] or [summary.figures]
    recorded = [each for each in selections if each]
    plots = {"funnel": partial(charts.funnel, recorded[-1])} if recorded else {}
    details = {"batches": batches, "selections": selections, "tables": tables}
    return ReportSection(summary, plots=dict(plots), details=details)


def _workers(study: Study, summary: Summary) -> ReportSection:
    """The section on workers. It names none of them, because reports get passed around."""
    workers = read_table(study.workers, ["status", "gold_seen", "gold_correct"])
    workers = workers.astype({"gold_seen": int, "gold_correct": int})
    plot = partial(charts.workers, workers, summary.settings["workers.gold_accuracy"])
    shown = [tables.workers(summary.figures), tables.hardest_gold(_gold_record(study))]
    return ReportSection(summary, shown, {"workers": plot})


def _gold_record(study: Study) -> pd.DataFrame:
    phrases = phrases_by_task(read_output(study.tasks).query("gold"))
    key = read_key(study.gold, study.settings.scheme.answers, phrases)
    key["phrase"] = [phrases[task][step - 1] for task, step in key[["task", "step"]].to_numpy()]
    marks = nth_tries(read_judgments(study.judgments), 1).merge(key)
    marks["right"] = marks["answer"] == marks["correct"]
    questions = marks.groupby(["task", "phrase", "correct"])["right"]
    return questions.agg(seen="size", right="mean").reset_index()


def _labels(summary: Summary, sentences: Sequence[Sentence], sides: Sequence[str]) -> ReportSection:
    counts = tables.depth_counts(sentences, sides)
    shown = [tables.depths(counts), tables.size(sentences, sides)]
    return ReportSection(summary, shown, {"depth": partial(charts.depths, counts)})


def _ngrams(study: Study, name: str, sentences: Sequence[Sentence]) -> ReportSection:
    model, made = load_model(study.models / name)
    found = partisan_ngrams(model, [sentence.tree for sentence in sentences])
    summary = Summary({}, made.simulated, study.changes(study.models / name / "model.json"))
    return ReportSection(summary, [tables.ngrams(name, found)])


def _texts(source: Path, sentences: Sequence[Sentence]) -> list[str]:
    """Each sentence's original text, where the treebank has it."""
    if sentences and kind(source) in TABLE_KINDS:
        return text_column(read_table(source, []), "text").tolist()
    return [""] * len(sentences)


def _write(study: Study, page: str, drawn: Mapping[str, str]) -> list[str]:
    files = {name: study.figures / f"{name}.svg" for name in CHARTS}
    study.folder.mkdir(parents=True, exist_ok=True)
    with study.locked():
        for name, file in files.items():
            if name in drawn:
                write_text(file, drawn[name])
            else:
                file.unlink(missing_ok=True)
        write_text(study.report, page)
    return [str(files[name]) for name in drawn]
