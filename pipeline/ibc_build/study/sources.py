"""The file that a model learns from: one of the study's own, or one from outside."""

from pathlib import Path

from ibc_build.io.files import AnyPath, fingerprint
from ibc_build.study.folder import Study
from ibc_build.study.provenance import Provenance


def find_source(study: Study, given: AnyPath | None, candidates: bool) -> tuple[Path, Provenance]:
    """`given`, or else the study's `candidates` or its treebank, and a record of its content."""
    own, made_by = (
        (study.candidates, "select CORPUS") if candidates else (study.treebank, study.aggregate)
    )
    if given is None or Path(given).resolve() == own.resolve():
        return own, study.provenance(inputs=[study.require(own, made_by)])
    return Path(given), study.provenance(sources=[fingerprint(Path(given))])
