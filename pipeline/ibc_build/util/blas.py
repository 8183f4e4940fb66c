"""Keeping BLAS, which multiplies matrices, to one thread.

Our matrices are small, so the cores gain more from taking a batch or a fold each. It also keeps
results from depending on the number of cores.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be found.)
from threadpoolctl import ThreadpoolController

_LIBRARIES = ThreadpoolController()  # Finding them is slow, and not safe once other threads run.
_lock, _limit, _users = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is on the whole process, so it lasts until the last thread leaves this block."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_LIBRARIES.limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
