"""Mapping a function over batches: on this machine's cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import metadata
from typing import TypeVar

from ibc_build.core.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

WAIT_SECONDS = 20
# Python's lock leaves further threads little to do, and each holds a batch in memory.
_MAX_THREADS = 8


def map_batches(
    function: Callable[[Batch], Result], batches: Iterable[Batch], scheduler: str | None = None
) -> Iterator[Result]:
    """The results in order. Only a few batches are under way at once, so the input can stream.

    With a `scheduler`'s address, the function and each batch are pickled and sent to its workers,
    which need no access to the user's files. A lost worker's batches are sent to another.

    >>> list(map_batches(sum, [[1, 2], [3]]))
    [3, 3]
    """
    with _cluster(scheduler) if scheduler else _cores() as (executor, room):
        waiting: deque[Future[Result]] = deque()
        for batch in batches:
            waiting.append(executor.submit(function, batch))
            if len(waiting) > room:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


@contextmanager
def _cores() -> Iterator[tuple[Executor, int]]:
    threads = min(os.cpu_count() or 1, _MAX_THREADS)
    with ThreadPoolExecutor(threads) as executor:
        yield executor, threads


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. In a clone: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {address!r}. Give the address that `dask scheduler` "
            "prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"the cluster has no worker. Run `dask worker {address}`.") from None
        ours = metadata.version("ibc-build")
        for worker, theirs in client.run(metadata.version, "ibc-build", on_error="return").items():
            if theirs != ours:
                raise InputError(f"the worker {worker} needs ibc-build {ours}. Install it there.")
        yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
