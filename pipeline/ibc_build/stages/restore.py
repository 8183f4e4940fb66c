"""`restore`: put a backup or a snapshot back, and set aside what it replaces."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from ibc_build.io.files import PRIVATE, AnyPath, write_text
from ibc_build.io.swap import Swap
from ibc_build.platforms.language_models.store import store_logs
from ibc_build.server.database import copy_database, opened, scalar, transaction
from ibc_build.server.payments import Record, server_id
from ibc_build.server.progress import is_behind, pages_answered
from ibc_build.server.snapshots import snapshots, timestamp
from ibc_build.stages.shared.database import (
    AnswerKey,
    served_answers,
    stored_answers,
    without_withdrawn,
)
from ibc_build.stages.shared.erasure import erase_workers
from ibc_build.stages.shared.locks import sole_annotator, sole_payer, sole_server
from ibc_build.stages.shared.payments import (
    doubt_file,
    has_lost_ledger,
    ledger_file,
    predates_ledger,
)
from ibc_build.study.archive import read_manifest, unpack_archive
from ibc_build.study.folder import Study
from ibc_build.study.outputs import read_output
from ibc_build.util.errors import InputError

_SQLITE_HEADER = b"SQLite format 3\0"


@dataclass(frozen=True)
class Restoration:
    study: str
    database_only: bool
    served_answers: int
    newer_answers: int
    """How many of the server's answers the study had, and the restored database lacks."""
    set_aside: str | None
    """The folder with the files that were replaced, if there were any."""


def restore(study: Study, file: AnyPath) -> Restoration:
    """Restore the study from a `backup`, or only its database from a snapshot or other copy.

    Nothing is deleted. Workers who have withdrawn since stay withdrawn, and payments stay paid.
    """
    file, swap = Path(file), Swap(study.folder)
    database_only = _is_database(file)
    if database_only:
        study.require(study.tasks, "restore BACKUP")
    elif study.toml.name not in read_manifest(file).files:
        raise InputError("this backup has no study.toml. Choose another file.", file)
    with (
        sole_server(study),
        sole_payer(study),
        sole_annotator(study),
        study.locked(),
        swap.staging() as folder,
    ):
        new = Study(folder)
        outgoing = (_stage_database if database_only else _stage_backup)(file, study, new)
        erase_workers(new, study.withdrawals())
        restored = _served(new)
        newer = without_withdrawn(study, _readable_answers(study) - restored)
        outgoing = [path for path in outgoing if os.path.lexists(path)]
        now = timestamp()
        names = (study.set_aside / f"{now}-{number}" for number in count(1))
        aside = next(name for name in names if not name.exists())
        if predates_ledger(study) or not (database_only or _knows_payments(study, new)):
            write_text(doubt_file(study), "")
        swap.commit(outgoing, aside)
    kept = str(aside) if outgoing else None
    return Restoration(str(study.folder), database_only, len(restored), len(newer), kept)


def _is_database(file: Path) -> bool:
    if not file.is_file():
        raise InputError("No such file. Check the path.", file)
    with file.open("rb") as opening:
        return opening.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER


def _stage_backup(file: Path, study: Study, new: Study) -> list[Path]:
    """Unpack and check the backup in `new`, and return the files that must make way."""
    unpack_archive(file, new.folder, {path.name for path in new.contents})
    for path in filter(Path.exists, new.contents):
        if path.is_dir() == bool(path.suffix):
            raise InputError(f"{path.name} is not as a study has it. Choose another file.", file)
        if path in (new.database, new.judgments, new.workers, new.pay, new.allowed, new.withdrawn):
            path.chmod(PRIVATE)
    if new.database.exists():
        copy_database(new.database, new.database)  # This checks it.
        _keep_later_records(study, new)
    logs = *study.database_logs, *store_logs(study.model_answers)
    return [*study.contents, *logs, study.snapshots]


def _keep_later_records(study: Study, new: Study) -> None:
    """What has been paid or published since the backup stays on record, so none is paid twice."""
    with opened(new.database) as database:
        server = server_id(database)

    def is_later(ours: Path, theirs: Path) -> bool:
        try:
            record = Record.read(ours)
        except InputError:
            return False
        return record.server == server and record.revision > Record.read(theirs).revision

    if is_later(ledger_file(study), ledger_file(new)):
        shutil.rmtree(new.payments, ignore_errors=True)
        shutil.copytree(study.payments, new.payments)
    if is_later(study.prolific, new.prolific):
        shutil.copy(study.prolific, new.prolific)


def _knows_payments(study: Study, new: Study) -> bool:
    """Whether nothing can have been paid since the backup that `study` has no record of."""
    if not new.database.exists():
        return True
    with opened(new.database) as database:
        server = server_id(database)
        if not scalar(database, "SELECT 1 FROM workers"):
            return True
    with suppress(InputError):
        if ledger_file(study).exists():
            return Record.read(ledger_file(study)).server == server
        if study.database.exists() and not (ledger_file(new).exists() or has_lost_ledger(study)):
            with opened(study.database) as database:
                return server_id(database) == server
    return False


def _stage_database(file: Path, study: Study, new: Study) -> list[Path]:
    """Copy the database to `new`, and return the files that must make way.

    judgments.parquet stays, so that the newer answers in it still count.
    """
    copy_database(file, new.database)
    with opened(new.database) as database:
        tasks = {task for (task,) in database.execute("SELECT task FROM assignments")}
        if not tasks <= set(read_output(study.tasks, ["id"])["id"]):
            raise InputError("this has tasks that the study lacks. Choose another file.", file)
        lost = {key[0] for key in stored_answers(study) - served_answers(database)}
        with transaction(database):
            database.executemany("INSERT OR IGNORE INTO lost VALUES (?)", zip(sorted(lost)))
        pages = pages_answered(database)
        newer = [copy for copy, theirs in snapshots(study.snapshots).items() if theirs > pages]
        newer += [study.progress] if is_behind(database, study.progress) else []
    return [study.database, *study.database_logs, study.pay, *newer]


def _served(study: Study) -> set[AnswerKey]:
    with opened(study.database if study.database.exists() else None) as database:
        return served_answers(database)


def _readable_answers(study: Study) -> set[AnswerKey]:
    """The server's answers in a study that may be damaged."""
    answers: set[AnswerKey] = set()
    for read in _served, stored_answers:
        with suppress(ValueError, OSError):
            answers |= read(study)
    return answers
