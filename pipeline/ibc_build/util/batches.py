"""Working through more data than fits in memory."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO
from weakref import finalize

_ITEMS_IN_MEMORY = 8


def batched[Item](
    items: Iterable[Item], weight: Callable[[Item], int], most: int
) -> Iterator[list[Item]]:
    """Group items into lists that each weigh about `most`. No items give one empty list.

    >>> list(batched(["a", "bcd", "e", "f", "g"], len, 3))
    [['a', 'bcd'], ['e', 'f', 'g']]
    """
    batch: list[Item] = []
    total = 0
    for item in items:
        if total >= most:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += weight(item)
    yield batch


class Spool[Item]:
    """A list that is filled and then read, and spills to an unnamed temporary file."""

    def __init__(self) -> None:
        self._first: list[Item] = []
        self._starts: list[int] = []

    @cached_property
    def _file(self) -> IO[bytes]:
        file = TemporaryFile()  # noqa: SIM115
        finalize(self, file.close)
        return file

    def append(self, item: Item) -> None:
        if len(self._first) < _ITEMS_IN_MEMORY:
            self._first.append(item)
        else:
            self._starts.append(self._file.tell())
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    def __iter__(self) -> Iterator[Item]:
        yield from self._first
        for start in self._starts:
            self._file.seek(start)
            yield pickle.load(self._file)


def in_chunks[Item](items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
