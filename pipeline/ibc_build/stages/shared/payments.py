"""What several commands must know about paying: the lock, the lists, and who is unchecked."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ibc_build.aggregation import judgments
from ibc_build.aggregation.judgments import VOID, Source, SubmissionStatus
from ibc_build.server.database import opened
from ibc_build.server.payments import LEDGER
from ibc_build.server.submissions import submissions
from ibc_build.stages.shared.database import check_database
from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError

_UNSETTLED = (SubmissionStatus.UNCHECKED, SubmissionStatus.ACTIVE, SubmissionStatus.UNKNOWN)


def ledger_file(study: Study) -> Path:
    return study.payments / LEDGER


def sole_payer(study: Study) -> AbstractContextManager[None]:
    """Let one command at a time spend money or move the ledger. Take it before the study's lock."""
    problem = "`pay`, `recruit` or `restore` is running on this study. Let it finish."
    return exclusive(study, ".paying", problem)


@contextmanager
def exclusive(study: Study, lock: str, problem: str) -> Iterator[None]:
    """Hold one of the study's lock files, or refuse at once if another command does."""
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(study.folder / lock, 0))
        except Timeout:
            raise InputError(problem, study.folder) from None
        yield


def require_checked(study: Study) -> None:
    """Refuse while stored answers are from Prolific submissions that may have been returned."""
    if not study.judgments.exists():
        return
    stored = judgments.read_judgments(study.judgments)
    is_counted = (stored["source"] == Source.SERVER) & ~stored["listing"].isin(VOID)
    if not (counted := set(stored.loc[is_counted, "judgment"])):
        return
    check_database(study)
    with opened(study.database) as database:
        rows = database.execute("SELECT CAST(id AS TEXT), submission FROM assignments")
        used = {submission for judgment, submission in rows if judgment in counted}
        doubtful = {
            each.worker: None
            for each in submissions(database)
            if each.id in used and each.via_prolific and each.listing in (*_UNSETTLED, *VOID)
        }
    if doubtful:
        raise InputError(
            f"{len(doubtful)} workers' submissions are not checked against Prolific, or were still "
            f"under way: {', '.join([*doubtful][:10])}. A returned one withdraws consent. Run "
            f"`{study.command('pay')}` with your token or a new export, and then aggregate.",
            study.judgments,
        )
