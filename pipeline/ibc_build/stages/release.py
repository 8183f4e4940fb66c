"""`release`: the treebank and its judgments, as a dataset to publish."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ibc_build.aggregation.judgments import (
    MODEL_PREFIX,
    VOID,
    Kind,
    count_judgments,
    nth_tries,
    read_judgments,
    without,
)
from ibc_build.aggregation.worker_scores import WorkerStatus, counted_votes
from ibc_build.io.files import read_text, write_text
from ibc_build.io.folders import replacing_folder
from ibc_build.io.rendering import render
from ibc_build.io.spreadsheets import as_text
from ibc_build.io.tables import read_table, text_column
from ibc_build.platforms.language_models.store import read_runs
from ibc_build.reporting import dataset, dataset_tables, model_tables
from ibc_build.reporting.sources import givers
from ibc_build.reporting.treebank import Treebank
from ibc_build.stages.shared.payments import require_checked
from ibc_build.study.choices import LabelsFrom
from ibc_build.study.figures import Figures
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output, write_parquet
from ibc_build.study.provenance import Provenance
from ibc_build.study.scheme import Scheme
from ibc_build.study.summaries import Summary, is_of_the_corpus, summarise, summarise_batches
from ibc_build.treebank.columns import metadata_columns, with_metadata
from ibc_build.treebank.formats import TREEBANK, bracketed, sentences
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.tokens import content_id
from ibc_build.util.errors import InputError

_SEAL = re.compile(r"\n<!-- ibc-build (\w+) -->\n\Z")


@dataclass(frozen=True)
class Release:
    folder: str
    simulated: bool
    rests_on: str
    """Who gave the labels: human, model, mixed or simulated."""
    splits: dict[str, int]
    """How many sentences each has. One for which there were too few authors is missing."""
    by_author: bool
    """Whether all authors are known. If not, the same one may be in two splits."""
    judgments: int
    """By workers. Those of language models are counted apart."""
    workers: int
    model_judgments: dict[str, int]


def release(study: Study, *, seed: int = 0) -> Release:
    """Write release/. Nothing in it names a worker, a platform's job or a time."""
    study.require(study.treebank, study.aggregate)
    folder = study.release
    with study.locked():
        aggregation, table = summarise(study, study.treebank), read_output(study.treebank)
        if not aggregation or table.empty:
            problem = f"this has no sentences from `{study.command('aggregate')}` to release."
            raise InputError(f"{problem} Collect more judgments.", study.treebank)
        require_checked(study)
        _check_unedited(folder / "README.md")
        authors, sides = (text_column(table, name).tolist() for name in ("author", "side"))
        split = np.array(dataset.assign_splits(authors, sides, np.random.default_rng(seed)))
        members = {name: split == name for name in dataset.SHARES if name in split}
        treebank = Treebank.read(study.treebank, study.settings.scheme)
        labelled = sentences(table)
        parts = {name: list(compress(labelled, kept)) for name, kept in members.items()}
        judgments = _judgments(study, aggregation, table)
        tasks = judgments[judgments["step"] == 1]
        by_models, by_workers = (tasks[(tasks["kind"] == Kind.MODEL) == it] for it in (True, False))
        summary = Release(
            folder=str(folder),
            simulated=aggregation.simulated,
            rests_on=aggregation.rests_on,
            splits={name: len(part) for name, part in parts.items()},
            by_author=all(authors),
            judgments=len(by_workers),
            workers=by_workers["worker"].nunique(),
            model_judgments=dict(Counter(sorted(by_models["worker"]))),
        )
        schema = with_metadata(TREEBANK, table.columns)
        card = _card(study, summary, aggregation, treebank, parts, metadata_columns(table.columns))

        bare = Provenance(seed=seed, simulated=summary.simulated, codebook=treebank.codebook)
        mark = "-simulated" if summary.simulated else ""
        with replacing_folder(folder) as draft:
            _clear(draft)
            for name, kept in members.items():
                write_parquet(draft / f"treebank/{name}.parquet", table[kept], schema, bare)
                brackets = "".join(f"{bracketed(sentence)}\n" for sentence in parts[name])
                write_text(draft / f"brackets/{name}{mark}.txt", brackets)
            write_parquet(draft / "judgments.parquet", judgments, dataset.PUBLIC_JUDGMENTS, bare)
            write_text(draft / "README.md", f"{card}\n<!-- ibc-build {content_id(card)} -->\n")
    return summary


def _judgments(study: Study, aggregation: Summary, treebank: pd.DataFrame) -> pd.DataFrame:
    """Each worker's first judgment of each task, unless withdrawn. Gold stays private for reuse."""
    tasks = read_output(study.tasks).query("not gold")
    answers = without(read_judgments(study.judgments), study.withdrawals())
    workers = read_table(study.require(study.workers, "aggregate"), ["worker", "status"])
    workers["worker"] = workers["worker"].map({as_text(w): w for w in answers["worker"].unique()})
    votes = counted_votes(answers, workers, tasks)
    if count_judgments(votes) != aggregation.figures["counted_judgments"]:
        problem = f"this does not fit the treebank. Run `{study.command('aggregate')}` again."
        raise InputError(problem, study.workers)
    first = nth_tries(answers, 1)
    first = first[~first["listing"].isin(VOID)]
    rows = dataset.public_judgments(first.assign(counted=first.index.isin(votes.index)), tasks)
    figures, trusted = aggregation.figures, workers[workers["status"] == WorkerStatus.TRUSTED]
    voters = [MODEL_PREFIX + figures["partner"]] if figures.get("partner") else trusted["worker"]
    rows["counted"] &= figures.get("labels_from") != LabelsFrom.MODELS
    rows["counted"] |= rows["worker"].isin(voters) & dataset.behind_labels(rows, treebank)
    return rows


def _card(
    study: Study,
    summary: Release,
    aggregation: Summary,
    treebank: Treebank,
    parts: Mapping[str, Sequence[Sentence]],
    own_columns: Sequence[str],
) -> str:
    """The dataset card. It describes what was sent out and voted on, and never today's settings.
    It omits figures that are stale or from another treebank or corpus."""
    found = (summarise(study, file) for file in (study.audit, study.evaluation))
    audit, evaluation = (each if each and not each.stale else None for each in found)
    codebooks = list(map(Scheme.model_validate, aggregation.figures.get("codebooks", ())))
    batches = summarise_batches(study)
    if evaluation and study.treebank.name not in evaluation.inputs:
        evaluation = None
    if audit and not is_of_the_corpus(study, audit):
        audit = None
    return render(
        "release/card.md",
        **vars(summary),
        givers=givers,
        languages=sorted({batch.settings.get("select.language", "") for batch in batches} - {""}),
        batches=batches,
        codebooks=codebooks,
        rules=aggregation.settings,
        runs=_model_runs(study),
        own_columns=own_columns,
        dataset_tables=dataset_tables,
        model_tables=model_tables,
        treebank=treebank,
        parts=parts,
        aggregation=aggregation.figures,
        audit=audit and audit.figures,
        evaluation=evaluation and evaluation.figures,
    )


def _model_runs(study: Study) -> list[Figures]:
    """Each way in which a language model was asked. Its endpoint may be private, so stays out."""
    runs = read_runs(study.model_answers) if study.model_answers.exists() else []
    keys = "model", "prompt", "settings"
    public = [{key: run[key] for key in keys} for run in runs if run["question"] == "path"]
    return [run for number, run in enumerate(public) if run not in public[:number]]


def _check_unedited(card: Path) -> None:
    """Refuse to overwrite a card that was edited, which the hash at its end reveals."""
    if card.exists():
        text = read_text(card)
        if not (seal := _SEAL.search(text)) or seal[1] != content_id(text[: seal.start()]):
            raise InputError(
                "this has been edited. Move it aside, release again, and carry your edits over.",
                card,
            )


def _clear(folder: Path) -> None:
    """Delete the files that `release` writes. Others, such as a licence, stay."""
    patterns = ("treebank/{}.parquet", "brackets/{}.txt", "brackets/{}-simulated.txt")
    names = (pattern.format(split) for split in dataset.SHARES for pattern in patterns)
    for name in "README.md", "judgments.parquet", *names:
        (folder / name).unlink(missing_ok=True)
