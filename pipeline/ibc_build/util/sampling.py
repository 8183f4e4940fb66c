"""Drawing equal numbers from each class."""

from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike, NDArray


def balance(
    labels: ArrayLike, classes: Collection[str] | Collection[int], rng: np.random.Generator
) -> NDArray[np.intp]:
    """The positions, in order, of a random sample in which the classes are equally common."""
    column = np.asarray(labels)
    members = [np.flatnonzero(column == name) for name in sorted(classes)]
    size = min(map(len, members))
    return np.sort(np.concatenate([rng.permutation(each)[:size] for each in members]))
