"""Mapping a function over batches: on this machine's cores, or on a Dask cluster.

joblib's Dask backend reads on however far behind its caller is, so results could fill memory.
"""

import operator
import os
import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib import metadata
from typing import Any

from ibc_build.util.errors import InputError

SCHEDULER_SECONDS = 10
WORKER_SECONDS = 60
"""How long a cluster may be without any worker."""
# Python's lock leaves further threads little to do, and each holds a batch in memory.
_MAX_THREADS = 8


def map_batches[Batch, Result](
    function: Callable[[Batch], Result],
    batches: Iterable[Batch],
    scheduler: str | None = None,
    most_threads: int = _MAX_THREADS,
) -> Iterator[Result]:
    """The results in order. Only a few batches are under way at once, so the input can stream.

    With a `scheduler`'s address, the function and each batch are pickled and sent to its workers,
    which need no access to the user's files. A lost worker's batches are sent to another.

    >>> list(map_batches(sum, [[1, 2], [3]]))
    [3, 3]
    """
    if scheduler:
        yield from _on_cluster(function, batches, scheduler)
        return
    threads = min(os.process_cpu_count() or 1, most_threads)
    with ThreadPoolExecutor(threads) as executor:
        yield from executor.map(function, batches, buffersize=threads)


def _ahead[Result](futures: Iterable[Result], count: int) -> Iterator[Result]:
    """Each future, once `count` later ones have been started."""
    waiting: deque[Result] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > count:
            yield waiting.popleft()
    yield from waiting


def _on_cluster[Batch, Result](
    function: Callable[[Batch], Result], batches: Iterable[Batch], address: str
) -> Iterator[Result]:
    with _connect(address) as client:
        _wait_for_a_worker(client, address)
        ours = metadata.version("ibc-build")
        for worker, theirs in client.run(metadata.version, "ibc-build", on_error="return").items():
            if theirs != ours:
                raise InputError(f"the worker {worker} needs ibc-build {ours}. Install it there.")
        # It may hold a large model, so it is sent once, as a task that any worker can redo.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sent = client.submit(pickle.loads, pickle.dumps(function), pure=False)
        futures = map(partial(client.submit, operator.call, sent, pure=False), batches)
        for future in _ahead(futures, 2 * sum(client.nthreads().values())):
            yield _result(future, address)


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    """A Dask client. If the cluster fails while it is in use, that is an `InputError`."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("--scheduler needs Dask. In a clone: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=SCHEDULER_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"no Dask scheduler answers at {address!r}. Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        ) from None
    try:
        yield client
    except KilledWorker:
        raise InputError("several workers died on one batch. Give them more memory.") from None
    except Exception as error:
        cut_off = isinstance(error, CancelledError | CommClosedError | ConnectionError)
        if cut_off or client.status != "running":
            raise InputError(f"the scheduler at {address} is gone. Start it again.") from None
        raise
    finally:
        _close(client)


def _close(client: Any) -> None:
    """Let any attempt to reconnect end first. Closing in the middle of one prints tracebacks."""
    deadline = time.monotonic() + 2 * SCHEDULER_SECONDS
    while client.status in ("connecting", "closing") and time.monotonic() < deadline:
        time.sleep(0.1)
    with suppress(AssertionError, OSError):  # The scheduler can still go at this very moment.
        client.close()


def _result(future: Any, address: str) -> Any:
    """Dask itself would wait for ever for a scheduler or workers that are gone."""
    from asyncio import run_coroutine_threadsafe

    client = future.client
    # Fetch once, and watch the cluster meanwhile. A fetch that times out leaves stray tasks.
    fetch = client.gather(future, asynchronous=True)
    fetched = run_coroutine_threadsafe(fetch, client.loop.asyncio_loop)
    while not wait([fetched], timeout=1).done:
        if client.status != "running":
            raise CancelledError
        _wait_for_a_worker(client, address)
    return fetched.result()


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(f"the cluster has no worker. Run `dask worker {address}`.") from None
