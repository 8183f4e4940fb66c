"""The settings of training. docs/method.md says how the defaults were chosen."""

from dataclasses import dataclass
from enum import StrEnum

from ibc_build.core.errors import InputError


class Optimizer(StrEnum):
    LBFGS = "lbfgs"


@dataclass(frozen=True)
class Training:
    dimensions: int = 300
    iterations: int = 40
    l2: float = 1e-4
    held_out: float = 0.1

    def __post_init__(self) -> None:
        for name, low, high in (
            ("dimensions", 1, 2000),
            ("iterations", 1, 100_000),
            ("l2", 0, 1),
            ("held_out", 0, 0.9),
        ):
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"{name} is {value}. Give a number from {low} to {high}.")
