"""Everything that a model is given to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ibc_build.models.hyperparameters import Hyperparameters
from ibc_build.models.vectors import Vectors
from ibc_build.treebank.sentence import Sentence
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats, Integers


@dataclass(frozen=True)
class TrainingData:
    sentences: Sequence[Sentence]
    labels: list[str]
    hyperparameters: Hyperparameters
    rng: np.random.Generator
    vectors: Vectors | None = None

    @property
    def iterations(self) -> int:
        assert self.hyperparameters.iterations, "the registry fills in each model's default"
        return self.hyperparameters.iterations

    @cached_property
    def trees(self) -> list[Tree]:
        return [sentence.tree for sentence in self.sentences]

    @cached_property
    def spans(self) -> list[list[Span]]:
        """Each sentence's spans whose label is one to learn. By default neutral is not."""
        return [
            [span for span, label in sentence.labels.items() if label in self.labels]
            for sentence in self.sentences
        ]

    @cached_property
    def roots(self) -> Integers:
        """Where each whole sentence is among all the `spans`."""
        is_root = [s == t.span for t, own in zip(self.trees, self.spans, strict=True) for s in own]
        return np.flatnonzero(is_root)

    def targets(self, phrase_weight: float = 1) -> Floats:
        """[span, label]: one-hot training targets for `spans`, scaled by each span's weight.

        Labels are reweighted to the shares that they have among whole sentences. Otherwise a label
        that is common among phrases would be predicted too often for sentences.
        """
        one_hot = dict(zip(self.labels, np.eye(len(self.labels), dtype=np.float32), strict=True))
        rows = [
            (one_hot[sentence.labels[span]] * sentence.weight(span), span == sentence.tree.span)
            for sentence, spans in zip(self.sentences, self.spans, strict=True)
            for span in spans
        ]
        targets, is_root = map(np.array, zip(*rows, strict=True))
        targets[~is_root] *= phrase_weight
        wanted, found = (targets[is_root] > 0).mean(axis=0), targets.sum(axis=0) / targets.sum()
        return np.asarray(targets * wanted / found, np.float32)
