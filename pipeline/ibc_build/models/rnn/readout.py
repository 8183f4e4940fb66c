"""Labelling a node from its own vector and from all the vectors beneath it.

Most words are far below the root, and little of them reaches it. So, as in the paper's
experiments, a logistic regression on both gives the label.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ibc_build.models.regression import regress
from ibc_build.models.rnn.binary_trees import BinaryTrees
from ibc_build.models.rnn.tree_batch import TreeBatch
from ibc_build.treebank.trees import Span
from ibc_build.util.arrays import Floats, Integers, offsets

PENALTY = 10
PHRASE_WEIGHT = 0.5


class Pooling(NamedTuple):
    """Picks out each span's vector and sums those beneath it. Rows are phrases, then words."""

    own: Integers
    beneath: csr_array
    """[span, row]. A sum of n nodes is divided by 2√n, so that its noise does not depend on n."""

    @classmethod
    def of(cls, batch: TreeBatch, trees: BinaryTrees, spans: Sequence[Sequence[Span]]) -> Pooling:
        nodes = trees.find(spans)
        beneath, sizes = trees.beneath(nodes)
        shares = np.repeat(0.5 / np.sqrt(sizes, dtype=np.float32), sizes)
        parts = shares, batch.row[beneath], offsets(sizes)
        return cls(batch.row[nodes], csr_array(parts, (len(nodes), batch.size)))

    def features(self, vectors: Floats) -> Floats:
        return np.hstack([vectors[self.own], self.beneath @ vectors])


class ReadOut(NamedTuple):
    own: Floats
    beneath: Floats
    """Both [dimension, label]."""
    bias: Floats

    @classmethod
    def fit(cls, features: Floats, targets: Floats) -> ReadOut:
        scale = float(features.std()) * (features.shape[1] / 2) ** 0.5
        weights, bias, _ = regress(features / scale, targets, PENALTY)
        own, beneath = np.split((weights / scale).astype(features.dtype), 2)
        return cls(own, beneath, bias)

    def scores(self, vectors: Floats, pooling: Pooling) -> Floats:
        """The logits. Equals `pooling.features(vectors)` times the weights, but is much cheaper."""
        beneath = pooling.beneath @ (vectors @ self.beneath)
        return np.asarray((vectors @ self.own)[pooling.own] + beneath + self.bias)
