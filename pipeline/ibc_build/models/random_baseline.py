"""The random baseline (Iyyer et al. 2014, section 4.1)."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ibc_build.models.base import Arrays, Fit
from ibc_build.models.training_data import TrainingData
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats

_EVENNESS = 1e12


@dataclass(frozen=True)
class RandomBaseline:
    """Picks labels by tiny noise on equal probabilities. The same sentence gets the same label."""

    labels: list[str]
    vocabulary: list[str]
    seed: int
    dimensions = 0

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        predictions: list[dict[Span, Floats]] = []
        for tree in trees:
            rng = np.random.default_rng([self.seed, zlib.crc32(ascii(tree.words()).encode())])
            spans = tree.spans()
            draws = rng.dirichlet([_EVENNESS] * len(self.labels), len(spans))
            predictions.append(dict(zip(spans, draws, strict=True)))
        return predictions

    def arrays(self) -> Arrays:
        return {"seed": np.array(self.seed)}

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        return cls(labels, vocabulary, int(arrays["seed"]))

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        return Fit(cls(data.labels, [], int(data.rng.integers(2**32))), passes=0)
