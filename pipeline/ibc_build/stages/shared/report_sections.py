"""The report's sections: the tables and charts for each of a study's outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import Kind, nth_tries, stream_judgments
from ibc_build.evaluation.protocol import Labels
from ibc_build.io.tables import read_table, text_column
from ibc_build.models.ngrams import partisan_ngrams
from ibc_build.models.registry import load_model
from ibc_build.reporting import audit_tables, charts, dataset_tables, model_tables, sources
from ibc_build.reporting.tables import Table
from ibc_build.reporting.treebank import Treebank
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.study.scheme import is_right
from ibc_build.study.summaries import (
    Summary,
    corpus_files,
    is_of_the_corpus,
    summarise,
    summarise_batches,
    summarise_selection,
)
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task
from ibc_build.treebank.trees import read_tree

MOST_NGRAM_SENTENCES = 5000


@dataclass(frozen=True)
class ReportSection:
    summary: Summary
    tables: Sequence[Table] = ()
    plots: Mapping[str, charts.Plot] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """What else its part of the template needs."""


def own_sections(study: Study) -> dict[str, ReportSection]:
    """The sections that only the study's own data can have."""
    sections = {}
    if estimate := summarise(study, study.positions):
        sections["positions"] = _positions(estimate)
    if audit := summarise(study, study.audit):
        sections["audit"] = _audit(replace(audit, rests_on=""), is_of_the_corpus(study, audit))
    if selection := _selection(study):
        sections["selection"] = selection
    if not (aggregation := summarise(study, study.treebank)):
        return sections
    figures, of_workers = aggregation.figures, replace(aggregation, rests_on=Kind.HUMAN)
    if figures["judgments"] and all(
        map(Path.exists, (study.workers, study.tasks, study.judgments))
    ):
        sections["workers"] = _workers(study, of_workers)
    if figures.get("models"):
        shown, both = dataset_tables.language_models(figures), replace(aggregation, rests_on="")
        sections["language-models"] = ReportSection(both, shown)
    details = {"aggregation": aggregation}
    summary = of_workers if figures["judgments"] else aggregation
    sections["agreement"] = ReportSection(
        summary, dataset_tables.agreement(figures), details=details
    )
    return sections


def _positions(summary: Summary) -> ReportSection:
    estimate = summary.figures
    if estimate["labels"] == Labels.SIDE:
        summary = replace(summary, rests_on=sources.SIDES)
    shown = [model_tables.positions(estimate)]
    shown += [model_tables.outside_scores(estimate["against"])] if estimate["against"] else []
    return ReportSection(summary, shown, {"positions": partial(charts.positions, estimate)})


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
    read = [batch.sources for batch in batches] or [list(summary.sources)]
    files = [[name for name, _ in corpus_files(each)] for each in read]
    details = {"batches": batches, "selections": selections, "files": files}
    return ReportSection(summary, plots=dict(plots), details=details)


def _workers(study: Study, summary: Summary) -> ReportSection:
    """The section on people. It names none of them, because reports get passed around."""
    workers = read_table(study.workers, ["status", "gold_seen", "gold_correct"])
    workers = workers[text_column(workers, "kind") != Kind.MODEL]
    workers = workers.astype({"gold_seen": int, "gold_correct": int})
    plot = partial(charts.workers, workers, summary.settings["workers.gold_accuracy"])
    shown = [
        dataset_tables.workers(summary.figures),
        dataset_tables.hardest_gold(_gold_record(study)),
    ]
    return ReportSection(summary, shown, {"workers": plot})


def _gold_record(study: Study) -> pd.DataFrame:
    phrases = phrases_by_task(read_output(study.tasks, lists_in_arrow=True).query("gold"))
    key = read_key(study.gold, study.settings.scheme.answers, phrases)
    key["phrase"] = [phrases[task][step - 1] for task, step in key[["task", "step"]].to_numpy()]
    answers = pd.concat(stream_judgments(study.judgments, list(phrases)), ignore_index=True)
    answers = answers[answers["kind"] != Kind.MODEL]
    marks = nth_tries(answers, 1).merge(key)
    marks["right"] = np.fromiter(
        map(is_right, marks["answer"], marks["correct"], strict=True), bool
    )
    questions = marks.groupby(["task", "phrase", "correct"])["right"]
    return questions.agg(seen="size", right="mean").reset_index()


def labels_section(
    summary: Summary, treebank: Treebank, palette: Mapping[str, str]
) -> ReportSection:
    counts = dataset_tables.depth_counts(treebank)
    shown = [dataset_tables.size(treebank, summary.figures), *dataset_tables.depths(counts)]
    plots = {"depth": partial(charts.depths, counts, palette)}
    return ReportSection(summary, shown, plots, {"sentences": counts.iloc[0].to_dict()})


def ngrams_section(
    study: Study, name: str, data: Treebank, rng: np.random.Generator
) -> ReportSection:
    model, made = load_model(study.models / name)
    sample = sorted(rng.permutation(len(data.rows))[:MOST_NGRAM_SENTENCES])
    found = partisan_ngrams(model, [read_tree(data.rows[index].tree) for index in sample])
    by_side = made.options.get("labels") == Labels.SIDE
    rests_on = sources.SIDES if by_side else made.summary.get("rests_on", "")
    stale = study.changes(study.models / name / "model.json")
    details = {"sample": len(sample) < len(data.rows) and len(sample)}
    summary = Summary({}, made.simulated, stale, rests_on=rests_on)
    return ReportSection(summary, [model_tables.ngrams(name, found)], details=details)
