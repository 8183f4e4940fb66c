"""What all models have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from numpy import floating
from numpy.typing import NDArray

from ibc_build.core.trees import Span, Tree

Floats = NDArray[floating]


class Model(Protocol):
    """A trained model. It is whole in its labels, its vocabulary and its arrays."""

    @property
    def labels(self) -> list[str]: ...

    @property
    def vocabulary(self) -> list[str]: ...

    @property
    def dimensions(self) -> int: ...

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        """For each node of each tree, the probability of each label."""

    def arrays(self) -> dict[str, Floats]: ...

    @classmethod
    def from_arrays(
        cls, labels: list[str], vocabulary: list[str], arrays: dict[str, Floats]
    ) -> Self: ...


@dataclass(frozen=True)
class Fit:
    model: Model
    passes: int
    """Gradient passes over the data."""
