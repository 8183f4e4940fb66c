"""`backup`: one file that holds a study as it was at one moment."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ibc_build.io.files import AnyPath
from ibc_build.platforms.language_models.store import copy_store
from ibc_build.server.database import copy_database, opened, scalar
from ibc_build.server.progress import pages_answered
from ibc_build.stages.shared.database import check_database, database_problem
from ibc_build.study.archive import read_manifest, write_archive
from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Backup:
    file: str
    files: int
    bytes: int
    served_answers: int


def backup(study: Study, file: AnyPath) -> Backup:
    """Write all the study's files, but for its caches, to `file`. The server may be running."""
    file = Path(file)
    study.require_existing()
    if any(file.resolve().is_relative_to(own.resolve()) for own in study.contents):
        raise InputError("this name belongs to the study. Choose another.", file)
    file.parent.mkdir(parents=True, exist_ok=True)
    # The copy is made beside the backup, since the study's own disk may be full.
    with study.locked(), TemporaryDirectory(prefix=".backup-", dir=file.parent) as scratch:
        files, copy = _files(study), None
        if study.database.exists():
            files[study.database.name] = copy = Path(scratch, study.database.name)
            copy_database(study.database, copy)
        if study.model_answers.exists():
            files[study.model_answers.name] = Path(scratch, study.model_answers.name)
            copy_store(study.model_answers, files[study.model_answers.name])
        with opened(copy) as database:
            answers = scalar(database, "SELECT count(*) FROM answers")
            pages = pages_answered(database)
        if file.exists() and file.stat().st_size:
            _check_replaceable(study, file, pages, copy)
        write_archive(file, files, pages)
    return Backup(str(file), len(files), file.stat().st_size, answers)


def _files(study: Study) -> dict[str, Path]:
    """Each file by its name in the study. Hidden ones, such as unfinished writes, are left out."""
    found = (file for own in study.contents for file in (own, *sorted(own.rglob("*"))))
    named = {file.relative_to(study.folder).as_posix(): file for file in found if file.is_file()}
    return {name: file for name, file in named.items() if "/." not in name}


def _check_replaceable(study: Study, file: Path, pages: int, copy: Path | None) -> None:
    """Only an earlier backup is overwritten, and never by one of a study that has lost work."""
    if read_manifest(file).pages > pages:
        raise InputError("this backup has work that the study lacks. Choose another name.", file)
    # The copy can be read even if the study's disk is full, but a server may have passed it since.
    if database_problem(study, copy):
        check_database(study)
