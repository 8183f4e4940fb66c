"""What the stages have recorded about a study, for the pages that describe it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ibc_build.io.files import digest, kind
from ibc_build.study.batches import BatchRecord, read_batches
from ibc_build.study.figures import Figures
from ibc_build.study.folder import Study
from ibc_build.study.provenance import read_provenance


@dataclass(frozen=True)
class Summary:
    figures: Figures
    simulated: bool
    stale: Sequence[str] = ()
    """The settings and files that have changed since."""
    inputs: Collection[str] = ()
    """The names of the study's files that it was made from."""
    sources: Collection[tuple[str, str]] = ()
    """The name and hash of each file from outside."""
    settings: Figures = field(default_factory=dict)
    """Those that it was made with, by dotted name."""
    rests_on: str = ""
    """Who gave the labels behind it: human, model, mixed or simulated, or "" if that is unknown."""


def summarise(study: Study, output: Path) -> Summary | None:
    if not output.exists() or not (made := read_provenance(output)).summary:
        return None
    return Summary(
        made.summary,
        made.simulated,
        study.changes(output),
        list(made.inputs),
        made.sources,
        made.settings,
        made.summary.get("rests_on", ""),
    )


def corpus_files(sources: Collection[tuple[str, str]]) -> list[tuple[str, str]]:
    """The names and hashes of the files that a stage read, less its lexicons."""
    return [source for source in sources if kind(Path(source[0])) not in (".dic", ".dicx")]


def is_of_the_corpus(study: Study, audit: Summary) -> bool:
    """Whether the audit read the corpus files that every batch came from, or those of `select` if
    there is no batch yet. DataFrames are not compared."""

    def corpus(sources: Collection[tuple[str, str]]) -> set[str]:
        return {content for _, content in corpus_files(sources)}

    if batches := summarise_batches(study):
        return all(b.selection and corpus(b.sources) == corpus(audit.sources) for b in batches)
    selection = summarise(study, study.candidates)
    return not selection or corpus(selection.sources) == corpus(audit.sources)


def summarise_batches(study: Study) -> list[BatchRecord]:
    """The batches' records. One that lacks its selection gets today's, if the hashes of its inputs
    prove that it was drawn from today's candidates."""

    def is_unchanged(file: Path, batch: BatchRecord) -> bool:
        return file.exists() and batch.inputs.get(file.name) == digest(file)

    batches = read_batches(study.tasks)
    for batch in batches:
        if not batch.selection and is_unchanged(study.candidates, batch):
            triaged = is_unchanged(study.triage, batch)
            if (
                today := summarise_selection(study)
                if triaged
                else summarise(study, study.candidates)
            ):
                batch.selection, batch.sources = today.figures, list(today.sources)
                batch.settings = today.settings | batch.settings
    return batches


def summarise_selection(study: Study) -> Summary | None:
    """The summary of `select`, with triage as the funnel's last step if it is up to date."""
    selection, triage = summarise(study, study.candidates), summarise(study, study.triage)
    if selection and triage and not triage.stale:
        selection.figures["funnel"]["triaged"] = triage.figures["kept_by_side"]
    return selection
