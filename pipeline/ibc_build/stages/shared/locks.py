"""The commands of which only one may run on a study at a time.

Take these locks before the study's own. Each refuses at once if another command holds it.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from filelock import FileLock, Timeout

from ibc_build.study.folder import Study
from ibc_build.util.errors import InputError


def sole_server(study: Study) -> AbstractContextManager[None]:
    return _exclusive(study, ".serving", "a server is running on this study. Stop it first.")


def sole_payer(study: Study) -> AbstractContextManager[None]:
    problem = "`pay`, `recruit` or `restore` is running on this study. Let it finish."
    return _exclusive(study, ".paying", problem)


def sole_annotator(study: Study) -> AbstractContextManager[None]:
    return _exclusive(study, ".annotating", "`annotate` is already running here. Wait, or stop it.")


@contextmanager
def _exclusive(study: Study, lock: str, problem: str) -> Iterator[None]:
    with ExitStack() as held:
        try:  # A server may be stopped by another thread than the one that started it.
            held.enter_context(FileLock(study.folder / lock, 0, thread_local=False))
        except Timeout:
            raise InputError(problem, study.folder) from None
        yield
