"""The settings of training. docs/models.md says how the defaults were chosen."""

from dataclasses import dataclass
from enum import StrEnum
from os import PathLike

from ibc_build.util.errors import check_choice, check_range

ENCODER = "sentence-transformers/all-mpnet-base-v2"
BUILT_IN = "built-in"
"""As `vectors`, this asks for the English ones that ship with the package."""
HELD_OUT = 0.1


class Optimizer(StrEnum):
    LBFGS = "lbfgs"
    ADAM = "adam"


@dataclass(frozen=True)
class Hyperparameters:
    """Training options. None means the model's own default."""

    vectors: str | PathLike[str] | None = None
    encoder: str | PathLike[str] = ENCODER
    optimizer: str | None = None
    iterations: int | None = None
    dimensions: int = 300
    l2: float = 1e-4

    def __post_init__(self) -> None:
        if self.optimizer is not None:
            check_choice("optimizer", self.optimizer, Optimizer)
        check_range("dimensions", self.dimensions, 1, 2000)
        check_range("l2", self.l2, 0, 1)
        if self.iterations is not None:
            check_range("iterations", self.iterations, 1, 100_000)
