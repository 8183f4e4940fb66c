"""The groups that candidates are balanced over: the sides, each split by status if it is known."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ibc_build.util.arrays import Flags, Integers
from ibc_build.util.errors import InputError
from ibc_build.util.sampling import balance

STATUSES = ("government", "opposition")


@dataclass(frozen=True)
class Strata:
    """Assigns stratum numbers: by side in alphabetical order, and within a side by status."""

    sides: tuple[str, ...]
    by_status: bool

    @cached_property
    def side(self) -> Integers:
        """For each stratum, the place of its side in `sides`."""
        return np.repeat(np.argsort(self.sides), 1 + self.by_status).astype(np.int8)

    def of(self, documents: pd.DataFrame) -> Integers:
        side = pd.Index(sorted(self.sides)).get_indexer(pd.Index(documents["side"])).astype(np.int8)
        if not self.by_status:
            return side
        return 2 * side + np.array(documents["government"] != documents["side"], np.int8)

    def governs(self, strata: Integers) -> Flags:
        return np.equal(strata % 2, 0)

    def count(self, strata: Integers) -> dict[str, int]:
        """How many are on each side."""
        sides = self.side[strata]
        return {name: int(np.count_nonzero(sides == n)) for n, name in enumerate(self.sides)}

    def balance(self, strata: Integers, rng: np.random.Generator) -> Integers:
        """The positions of a sample with equally many from each stratum."""
        self.require_each(strata)
        return balance(strata, range(len(self.side)), rng)

    def require_each(self, strata: Integers) -> None:
        """Refuse sentences in which a side has only one status."""
        if empty := [number for number in range(len(self.side)) if number not in strata]:
            side, status = self.sides[self.side[empty[0]]], STATUSES[empty[0] % 2]
            raise InputError(
                f"there is no {side} sentence from {status}, so side and status cannot be "
                f"balanced. Add text from a time when {side} was in {status}, "
                f"{'leave that side out, ' if len(self.sides) > 2 else ''}"
                "or leave out --government-column and --governed."
            )
