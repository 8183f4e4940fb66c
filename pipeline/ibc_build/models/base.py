"""What all models have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ibc_build.models.training_data import TrainingData
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Flags, Floats

type Arrays = dict[str, NDArray[Any]]


class Model(Protocol):
    """A trained model. Its labels, vocabulary and arrays are enough to save and rebuild it."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def vocabulary(self) -> list[str]: ...

    @property
    def dimensions(self) -> int: ...

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        """For each node of each tree, the probability of each label."""

    def arrays(self) -> Arrays: ...

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self: ...

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]: ...


@dataclass(frozen=True)
class Fit[Fitted: Model]:
    model: Fitted
    passes: int
    """Gradient passes over the data."""


class TopLabel(NamedTuple):
    predicted: str
    probability: float


def top_label(probabilities: Floats, labels: Sequence[str]) -> TopLabel:
    return TopLabel(labels[int(probabilities.argmax())], round(float(probabilities.max()), 4))


def by_tree(spans: Sequence[Sequence[Span]], rows: Floats) -> list[dict[Span, Floats]]:
    """Group `rows`, which has one row for each span of each tree, by tree and span."""
    remaining = iter(rows)
    return [{span: next(remaining) for span in each} for each in spans]


def contains(spans: Sequence[Span], starts: ArrayLike, ends: ArrayLike) -> Flags:
    """[span, item]: whether the item, from its start to its end, lies inside the span."""
    start, end = np.transpose(spans)[:, :, None]
    return np.asarray((start <= starts) & (ends <= end))
