"""The recursive neural network as a model that labels phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from ibc_build.models.base import Arrays, Fit, by_tree
from ibc_build.models.rnn.binary_trees import BinaryTrees
from ibc_build.models.rnn.network import Weights, forward, word_messages
from ibc_build.models.rnn.readout import PHRASE_WEIGHT, Pooling, ReadOut
from ibc_build.models.rnn.training import train
from ibc_build.models.rnn.tree_batch import TREES_AT_ONCE, TreeBatch
from ibc_build.models.training_data import TrainingData
from ibc_build.models.vectors import Vectors, numbered, vocabulary_of
from ibc_build.treebank.trees import Span, Tree
from ibc_build.util.arrays import Floats
from ibc_build.util.batches import in_chunks
from ibc_build.util.blas import one_blas_thread

VECTOR_LENGTH = 2
"""Pretrained vectors are scaled to this mean length, so that one set of rates suits them all."""


@dataclass(frozen=True)
class RecursiveNetwork:
    labels: list[str]
    vocabulary: list[str]
    weights: Weights
    read_out: ReadOut | None = None
    """If None, the network's own softmax labels each node."""

    @property
    def dimensions(self) -> int:
        return len(self.weights.compose_bias)

    def predict(self, trees: Sequence[Tree]) -> list[dict[Span, Floats]]:
        spans = [tree.spans() for tree in trees]
        scores = [
            self.read_out.scores(vectors, pooling)
            if self.read_out
            else self.weights.scores(vectors)[pooling.own]
            for vectors, pooling in self._node_vectors(trees, spans)
        ]
        return by_tree(spans, softmax(np.concatenate(scores), axis=1)) if trees else []

    def arrays(self) -> Arrays:
        read_out = self.read_out._asdict() if self.read_out else {}
        return self.weights._asdict() | read_out

    @classmethod
    def from_arrays(cls, labels: list[str], vocabulary: list[str], arrays: Arrays) -> Self:
        weights = Weights(*(arrays[name] for name in Weights._fields))
        read_out = ReadOut(*(arrays[name] for name in ReadOut._fields)) if "own" in arrays else None
        return cls(labels, vocabulary, weights, read_out)

    @classmethod
    def fit(cls, data: TrainingData) -> Fit[Self]:
        vocabulary = vocabulary_of(data.trees)
        if not data.vectors:
            # These vectors know only the training sentences, so a read-out would be far too sure.
            weights, passes = train(data, vocabulary, None)
            return Fit(cls(data.labels, vocabulary, weights), passes)
        vectors = data.vectors.scaled(VECTOR_LENGTH)
        weights, passes = train(data, vocabulary, vectors.of(vocabulary))
        vectors = vectors.updated(vocabulary, weights.words)
        network = cls(data.labels, vectors.words, weights._replace(words=vectors.matrix))
        batches = network._node_vectors(data.trees, data.spans)
        features = np.concatenate([pooling.features(nodes) for nodes, pooling in batches])
        read_out = ReadOut.fit(features, data.targets(PHRASE_WEIGHT))
        return Fit(replace(network, read_out=read_out), passes)

    def _node_vectors(
        self, trees: Sequence[Tree], spans: Sequence[Sequence[Span]]
    ) -> Iterator[tuple[Floats, Pooling]]:
        """For each batch of trees, all node vectors and the pooling that picks out `spans`."""
        known = Vectors(self.vocabulary, self.weights.words)
        chunks = in_chunks(trees, TREES_AT_ONCE), in_chunks(spans, TREES_AT_ONCE)
        with one_blas_thread():
            for chunk, wanted in zip(*chunks, strict=True):
                binary = BinaryTrees.of(chunk)
                words = sorted(set(binary.words))
                batch = TreeBatch.of(binary, numbered(words))
                weights = self.weights._replace(words=known.of(words))
                phrases = forward(batch, weights, word_messages(weights, batch.uses))
                yield np.concatenate([phrases, weights.words]), Pooling.of(batch, binary, wanted)
