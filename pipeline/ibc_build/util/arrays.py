"""Type aliases for NumPy arrays, and index arithmetic for ragged arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating]
type Integers = NDArray[np.integer]
type Flags = NDArray[np.bool_]


def offsets(sizes: Integers | Sequence[int]) -> Integers:
    """Where each of these runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def ranges(starts: Integers, sizes: Integers) -> Integers:
    """The numbers of all these ranges, one range after another.

    >>> ranges(np.array([7, 2]), np.array([2, 3])).tolist()
    [7, 8, 2, 3, 4]
    """
    firsts = offsets(sizes)
    return np.arange(firsts[-1]) + np.repeat(starts - firsts[:-1], sizes)
