"""What the stages have recorded about a study, for the pages that describe it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ibc_build.io.files import kind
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


def summarise(study: Study, output: Path) -> Summary | None:
    if not output.exists() or not (made := read_provenance(output)).summary:
        return None
    return Summary(
        made.summary, made.simulated, study.changes(output), list(made.inputs), made.sources
    )


def is_of_the_corpus(study: Study, audit: Summary) -> bool:
    """Whether the audit and `select` read the same corpus files. DataFrames are not compared."""
    if not (selection := summarise(study, study.candidates)):
        return True
    audited, selected = (
        {digest for name, digest in each.sources if kind(Path(name)) not in (".dic", ".dicx")}
        for each in (audit, selection)
    )
    return audited == selected


def summarise_selection(study: Study) -> Summary | None:
    """The summary of `select`, with triage as the funnel's last step if it is up to date."""
    selection, triage = summarise(study, study.candidates), summarise(study, study.triage)
    if selection and triage and not triage.stale:
        selection.figures["funnel"]["triaged"] = triage.figures["kept_by_side"]
    return selection
