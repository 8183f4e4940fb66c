"""From the probabilities of labels to a number on one line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ibc_build.study.scheme import Scheme
from ibc_build.util.arrays import Floats
from ibc_build.util.errors import InputError


@dataclass(frozen=True)
class Scale:
    """The value of each label that has one. "Unsure" and "not about this topic" have none."""

    values: dict[str, float]

    @classmethod
    def of(cls, codebook: Scheme, between: Sequence[str] = ()) -> Scale:
        """A codebook's own values. Without any, two positions are -1 and 1, and no side is 0.

        >>> Scale.of(Scheme()).values
        {'liberal': -1.0, 'neutral': 0.0, 'conservative': 1.0}
        """
        if codebook.is_scale:
            if between:
                raise InputError("these labels are a scale already. Leave out --between.")
            return cls(codebook.values)
        first, second = two_ends(codebook.positions, between)
        return cls({first: -1.0, **dict.fromkeys(codebook.no_side, 0.0), second: 1.0})

    @property
    def poles(self) -> tuple[str, str]:
        lowest, *_, highest = self.values
        return lowest, highest

    @property
    def limits(self) -> tuple[float, float]:
        return min(self.values.values()), max(self.values.values())

    def score(self, shares: Floats, labels: Sequence[str]) -> tuple[Floats, Floats]:
        """Each sentence's mean value, and its weight: the share of it that is on the scale.

        `shares` is [sentence, label], and holds a model's probabilities or workers' votes.

        >>> Scale({"l": -1, "r": 1}).score(np.array([[0.1, 0.3, 0.6]]), ["l", "r", "off-topic"])
        (array([0.5]), array([0.4]))
        """
        weight = shares @ [float(label in self.values) for label in labels]
        total = shares @ [self.values.get(label, 0.0) for label in labels]
        return (total / np.where(weight > 0, weight, 1)).round(12), weight


def two_ends(names: Sequence[str], between: Sequence[str]) -> tuple[str, str]:
    """The two of `names` that positions run between: those chosen, or else the only two."""
    ends = [name.strip().lower() for name in between] or list(names)
    if len(ends) != 2 or len(set(ends) & set(names)) != 2:
        raise InputError(
            f"a position lies between two ends, and there are {', '.join(names) or 'none'}. "
            "Name two of them with --between NEGATIVE POSITIVE."
        )
    return ends[0], ends[1]
